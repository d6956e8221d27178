import { createHash, randomUUID } from 'node:crypto';
import type {
  ResponseCreateParamsStreaming,
  ResponseInputItem,
  ResponseOutputItem,
} from 'openai/resources/responses/responses';
import type { SeenMessage } from './script.ts';
import {
  type Context,
  checkPairing,
  demand,
  type Frame,
  type FullReply,
  openAiError,
  parseArguments,
  pieces,
  type ScriptedWire,
} from './wire.ts';

type Body = Omit<ResponseCreateParamsStreaming, 'input'> & { input: ResponseInputItem[] };

/** An id tells which reply its item came from, where in it, and whether that reply had reasoning. */
const ITEM_ID = /^(?:rs|msg|fc|ctc)_(reasoned|plain)(\w{8})_(\d+)$/;

function sealed(model: unknown, id: string) {
  return createHash('sha256').update(`${model} ${id}`).digest('base64');
}

function textsOf(content: unknown): string[] {
  return Array.isArray(content) ? content.flatMap((part) => part.text ?? []) : [String(content)];
}

function see(items: ResponseInputItem[]): SeenMessage[] {
  const seen: SeenMessage[] = [];

  function currentReply() {
    if (seen.at(-1)?.role !== 'assistant') {
      seen.push({ role: 'assistant', text: '' });
    }

    return seen.at(-1) as SeenMessage;
  }

  for (const item of items) {
    if (item.type === 'function_call' || item.type === 'custom_tool_call') {
      const reply = currentReply();
      const args = 'input' in item ? { input: item.input } : parseArguments(item.arguments);

      reply.calls = [...(reply.calls ?? []), { id: item.call_id, name: item.name, args }];
    } else if (item.type === 'function_call_output' || item.type === 'custom_tool_call_output') {
      seen.push({ role: 'tool', text: textsOf(item.output).join(''), callId: item.call_id ?? '' });
    } else if ('content' in item && 'role' in item && item.role === 'assistant') {
      currentReply().text += textsOf(item.content).join('');
    } else if ('content' in item && 'role' in item && item.role === 'user') {
      seen.push(...textsOf(item.content).map((text): SeenMessage => ({ role: 'user', text })));
    }
  }

  return seen;
}

function checkItem(item: ResponseInputItem, index: number, body: Body) {
  const ids = body.input.map((one) => ('id' in one ? one.id : undefined));
  const id = ids[index];

  if (item.type === 'function_call_output' || item.type === 'custom_tool_call_output') {
    demand(
      body.input.some((call) => `${call.type}_output` === item.type && Object(call).call_id === item.call_id),
      `No tool call found for ${item.type.replaceAll('_', ' ')} with call_id ${item.call_id}`,
    );
  }

  if (item.type === 'function_call' || item.type === 'custom_tool_call') {
    const [prefix, field, foreign] =
      item.type === 'function_call' ? ['fc', 'arguments', 'input'] : ['ctc', 'input', 'arguments'];

    demand(typeof Object(item)[field] === 'string', `Missing required parameter: 'input[${index}].${field}'`);
    demand(!(foreign in item), `Unknown parameter: 'input[${index}].${foreign}'`);
    demand(
      !id || id.startsWith(prefix),
      `Invalid 'input[${index}].id': '${id}'. Expected an ID that begins with '${prefix}'.`,
    );
    demand(/^[\w-]{1,64}$/.test(item.call_id), `Invalid call_id: ${item.call_id}`);
    demand(/^[\w-]+$/.test(item.name), `Invalid name: ${item.name}`);
  }

  // Codex gives ids of its own to what it writes.
  if (!id || item.type?.endsWith('_call_output') || ('role' in item && item.role !== 'assistant')) {
    demand(item.type !== 'reasoning', 'a reasoning item needs an id');

    return;
  }

  const [, kind, reply, position] = ITEM_ID.exec(id) ?? [];

  demand(reply, `Item with id '${id}' not found`);

  if (item.type === 'reasoning') {
    demand(
      item.encrypted_content === sealed(body.model, id),
      `The encrypted content for item ${id} could not be verified`,
    );
    demand(
      ids[index + 1]?.endsWith(`${reply}_${Number(position) + 1}`),
      `Item '${id}' of type 'reasoning' was provided without its required following item`,
    );
  } else if (kind === 'reasoned') {
    demand(
      ids.includes(`rs_reasoned${reply}_0`),
      `Item '${id}' was provided without its required 'reasoning' item`,
    );
  }
}

function checkCustomTools({ tools = [], model = '' }: Body) {
  for (const [index, tool] of tools.entries()) {
    if (tool.type === 'custom') {
      const unknown = ['parameters', 'strict'].find((field) => field in tool);

      demand(!/^(gpt-[34]|o\d|grok)|gpt-oss/.test(model), "Invalid value: 'custom'");
      demand(!unknown, `Unknown parameter: 'tools[${index}].${unknown}'`);
    }
  }
}

function checkChatGpt(body: Body, { headers }: Context) {
  demand(headers['chatgpt-account-id'], 'The account id is missing');
  demand(body.store === false, 'Store must be set to false');
  demand(typeof body.instructions === 'string', 'Instructions are required');
  demand(body.max_output_tokens === undefined, 'Unsupported parameter: max_output_tokens');
  demand(
    !body.input.some((item) => 'role' in item && item.role === 'system'),
    'System messages are not allowed',
  );
}

interface Streamed {
  first: ResponseOutputItem;
  last: ResponseOutputItem;
  /** Events between the two, each with its phase. */
  middle: [Frame['phase'], object][];
}

function itemsOf(reply: FullReply, body: Body): Streamed[] {
  const tag = `${reply.reasoning ? 'reasoned' : 'plain'}${randomUUID().slice(0, 8)}`;
  const items: Streamed[] = [];
  const deltas = (phase: Frame['phase'], name: string, text: string, more = {}) =>
    pieces(text).map((delta): Streamed['middle'][number] => [
      phase,
      { type: `response.${name}.delta`, delta, ...more },
    ]);

  if (reply.reasoning) {
    const first = {
      type: 'reasoning' as const,
      id: `rs_${tag}_0`,
      summary: [],
      encrypted_content: 'partial',
    };
    const part = { type: 'summary_text' as const, text: '' };
    const isAsked = body.include?.includes('reasoning.encrypted_content');

    items.push({
      first,
      middle: [
        ['lead', { type: 'response.reasoning_summary_part.added', summary_index: 0, part }],
        ...deltas('lead', 'reasoning_summary_text', reply.reasoning, { summary_index: 0 }),
      ],
      last: {
        ...first,
        summary: [{ ...part, text: reply.reasoning }],
        encrypted_content: isAsked ? sealed(body.model, first.id) : null,
      },
    });
  }

  if (reply.text) {
    const message = {
      type: 'message' as const,
      id: `msg_${tag}_${items.length}`,
      role: 'assistant' as const,
    };
    const part = { type: 'output_text' as const, text: '', annotations: [] };

    items.push({
      first: { ...message, status: 'in_progress', content: [] },
      middle: [
        ['lead', { type: 'response.content_part.added', content_index: 0, part }],
        ...deltas('text', 'output_text', reply.text, { content_index: 0 }),
      ],
      last: { ...message, status: 'completed', content: [{ ...part, text: reply.text }] },
    });
  }

  for (const { id, name, arguments: text } of reply.calls) {
    if (body.tools?.some((tool) => tool.type === 'custom' && tool.name === name)) {
      const call = { type: 'custom_tool_call' as const, id: `ctc_${tag}_${items.length}`, call_id: id, name };
      const { input = text } = Object(parseArguments(text));

      items.push({
        first: { ...call, input: '' },
        middle: deltas('arguments', 'custom_tool_call_input', input),
        last: { ...call, input },
      });
      continue;
    }

    const call = { type: 'function_call' as const, id: `fc_${tag}_${items.length}`, call_id: id, name };

    items.push({
      first: { ...call, status: 'in_progress', arguments: '' },
      middle: deltas('arguments', 'function_call_arguments', text),
      last: { ...call, status: 'completed', arguments: text },
    });
  }

  return items;
}

function frame(phase: Frame['phase'], event: { type?: string; [field: string]: unknown }): Frame {
  return { phase, data: `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n` };
}

export const responses: ScriptedWire<Body> = {
  contentType: 'text/event-stream',
  listName: 'input',
  errorBody: openAiError,
  errorFrame: (failure) => frame('finish', { type: 'error', ...openAiError(failure) }).data,

  view: (body) => ({
    system:
      (body.instructions ?? '') +
      body.input
        .flatMap((item) =>
          'content' in item && 'role' in item && item.role === 'developer' ? textsOf(item.content) : [],
        )
        .join(''),
    toolNames: body.tools?.flatMap((tool) => ('name' in tool ? tool.name : [])) ?? [],
    messages: see(body.input),
  }),

  check(body, context) {
    if (context.dialect === 'chatgpt') {
      checkChatGpt(body, context);
    }

    demand((body.prompt_cache_key?.length ?? 0) <= 64, 'prompt_cache_key is too long');
    demand(
      body.tools?.every((tool) => 'name' in tool) ?? true,
      "Missing required parameter: 'tools[0].name'",
    );

    checkCustomTools(body);

    for (const [index, item] of body.input.entries()) {
      checkItem(item, index, body);
    }

    checkPairing(see(body.input));
  },

  frames(reply, body, { dialect }) {
    const items = itemsOf(reply, body);
    const { input, cacheRead, cacheWrite, output } = reply.usage;
    const prompt = input + cacheRead + cacheWrite;
    const started = {
      id: 'resp_scripted',
      object: 'response',
      model: body.model,
      status: 'in_progress',
      output: [],
    };
    const status = reply.stop ? 'incomplete' : 'completed';
    const finished = {
      ...started,
      status,
      error: null,
      incomplete_details: reply.stop
        ? { reason: reply.stop === 'length' ? 'max_output_tokens' : 'content_filter' }
        : null,
      output: dialect === 'chatgpt' ? [] : items.map(({ last }) => last),
      usage: {
        input_tokens: prompt,
        input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
        output_tokens: output,
        total_tokens: prompt + output,
      },
    };

    return [
      frame('lead', { type: 'response.created', response: started }),
      ...items.flatMap(({ first, middle, last }, output_index) => {
        const edge = 'call_id' in first ? 'call' : 'lead';

        return [
          frame(edge, { type: 'response.output_item.added', output_index, item: first }),
          ...middle.map(([phase, event]) => frame(phase, { ...event, output_index, item_id: first.id })),
          frame(first.type === 'message' ? 'call' : edge, {
            type: 'response.output_item.done',
            output_index,
            item: last,
          }),
        ];
      }),
      frame('finish', { type: `response.${status}`, response: finished }),
    ];
  },
};
