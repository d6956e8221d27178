/**
 * Calls in `<tool_call>` tags, for a model whose template does not say how an earlier call is written. The library
 * would give it a syntax of its own invention, with the results inside the model's turn, which no model has learned.
 */
import type { ToolSpec } from '../../protocol/messages.ts';
import type { ChatWrapper, FunctionCall, HistoryItem, Library, RenderedTemplate } from './library.ts';

const OPEN = '<tool_call>';
const CALL = {
  optionalPrefixSpace: true,
  prefix: `${OPEN}\n{"name": "`,
  paramsPrefix: '", "arguments": ',
  suffix: '}\n</tool_call>',
  emptyCallParamsPlaceholder: {},
};
const INSTRUCTIONS = `# Calling tools

To use one of the tools below, write a call in this form and stop. Its result comes back in <tool_response> tags.

<tool_call>
{"name": "the tool's name", "arguments": {"parameter": "value"}}
</tool_call>`;
const REMINDER =
  '<note>You have not seen any file yet. To work on one, start with read_file, list_directory or search_files.</note>';
/** Without it, a small model prints the changed file and says that it has saved it. */
const EDIT_REMINDER =
  '\nCode in a reply is not saved. If the user asked for a change, make it with a call to patch_file.';
const SAMPLE: ToolSpec = {
  name: 'sample_tool',
  description: '',
  parameters: { type: 'object', properties: {} },
};

function textOfCall(library: Library, { name, params, rawCall }: FunctionCall): string {
  return rawCall
    ? library.LlamaText.fromJSON(rawCall).toString()
    : CALL.prefix + name + CALL.paramsPrefix + JSON.stringify(params) + CALL.suffix;
}

/** A call ends the model's turn, and its result comes in the user's, as plain text that an edit can copy. */
function withResultsApart(
  library: Library,
  history: readonly HistoryItem[],
  tools: readonly ToolSpec[],
): HistoryItem[] {
  const items: HistoryItem[] = [];
  let needsReminder = tools.some(({ name }) => name === 'patch_file');

  for (const item of history) {
    const last = items.at(-1);

    if (item.type !== 'model') {
      if (last?.type === 'model' && last.response.length === 0) {
        items.pop();
      }

      items.push(item);
      continue;
    }

    let response: typeof item.response = [];

    items.push({ type: 'model', response });

    for (const part of item.response) {
      if (typeof part === 'string' || part.type === 'segment') {
        response.push(part);
        continue;
      }

      needsReminder &&= part.name !== 'patch_file' && part.name !== 'write_file';
      response.push(textOfCall(library, part));
      response = [];
      items.push(
        {
          type: 'user',
          text: `<tool_response>\n${part.result}\n</tool_response>${needsReminder ? EDIT_REMINDER : ''}`,
        },
        { type: 'model', response },
      );
    }
  }

  return items;
}

/** A small model forgets the system prompt over the list of tools, and patches files that it has only imagined. */
function withReminder(history: HistoryItem[], tools: readonly ToolSpec[]): HistoryItem[] {
  const first = tools.some(({ name }) => name === 'read_file') && history.find(({ type }) => type === 'user');

  return history.map((item) =>
    item === first && item.type === 'user' ? { ...item, text: `${item.text}\n\n${REMINDER}` } : item,
  );
}

function withInstructions(history: HistoryItem[], tools: readonly ToolSpec[]): HistoryItem[] {
  const [first, ...rest] = history;
  const text = `${INSTRUCTIONS}\n\n<tools>\n${tools.map((tool) => JSON.stringify(tool)).join('\n')}\n</tools>`;

  return first?.type === 'system'
    ? [{ type: 'system', text: `${first.text}\n\n${text}` }, ...rest]
    : [{ type: 'system', text }, ...history];
}

/** Templates take the list under either name. */
function listing(wrapper: ChatWrapper, tools: unknown[]): ChatWrapper {
  return Object.create(wrapper, { additionalRenderParameters: { value: { tools, xml_tools: tools } } });
}

function explainsTags(wrapper: ChatWrapper, sample: unknown): boolean {
  const chatHistory: HistoryItem[] = [
    { type: 'user', text: 'Hello' },
    { type: 'model', response: [] },
  ];

  try {
    const text = listing(wrapper, [sample]).generateContextState({ chatHistory }).contextText.toString();

    return text.includes(`"${SAMPLE.name}"`) && /<tool_call>\s*\{/.test(text);
  } catch {
    return false;
  }
}

/**
 * A template that itself lists tools and asks for this syntax does so in the words that its model was trained on.
 * Some print each tool with the filter `string`, which the library's Jinja applies only to text.
 */
function listedByTemplate(wrapper: ChatWrapper, tools: readonly ToolSpec[]): ChatWrapper | undefined {
  const forms = [(tool: ToolSpec): unknown => tool, (tool: ToolSpec): unknown => JSON.stringify(tool)];
  const form = tools.length > 0 ? forms.find((each) => explainsTags(wrapper, each(SAMPLE))) : undefined;

  return form && listing(wrapper, tools.map(form));
}

/** Other ways to begin a call. The library puts the right one in their place, and the grammar takes over. */
function openingsOf(tools: readonly ToolSpec[]): string[] {
  const starts = ['{"name": "', '{"name":"', '{\n  "name": "'];
  const bare = starts.flatMap((start) =>
    tools.flatMap(({ name }) => ['', ' ', '\n  '].map((gap) => `${start}${name}",${gap}"arguments`)),
  );

  return [`${OPEN}\n`, `${OPEN}{`, '<tools>\n', ...bare];
}

/** Leaves a wrapper that knows its model's own syntax as it is. */
export function withTaggedCalls(
  library: Library,
  wrapper: ChatWrapper,
  tools: readonly ToolSpec[],
): ChatWrapper {
  if (wrapper.settings.functions.call.prefix !== library.ChatWrapper.defaultSettings.functions.call.prefix) {
    return wrapper;
  }

  const listed = listedByTemplate(wrapper, tools);
  const call = { ...CALL, prefixAlternateMatches: openingsOf(tools) };
  const tagged: ChatWrapper = Object.create(wrapper);

  tagged.settings = { ...wrapper.settings, functions: { call, result: { prefix: '', suffix: '' } } };
  tagged.generateContextState = (
    rendering: RenderedTemplate,
  ): ReturnType<ChatWrapper['generateContextState']> => {
    const chatHistory = withResultsApart(library, withReminder(rendering.chatHistory, tools), tools);

    if (listed) {
      return listed.generateContextState({ chatHistory });
    }

    return wrapper.generateContextState({
      chatHistory: tools.length > 0 ? withInstructions(chatHistory, tools) : chatHistory,
    });
  };

  return tagged;
}
