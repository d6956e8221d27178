import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { argumentsOf, callsOf, textOf } from '../../src/protocol/messages.ts';
import { withoutLeaks } from '../../src/providers/leaks/filter.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { ask, assistant, connect } from './conversation.ts';

const TOOLS = [
  {
    name: 'write_file',
    description: '',
    parameters: { type: 'object', properties: { text: { type: 'string' }, count: { type: 'number' } } },
  },
];
const JSON_CALL = '{"name": "write_file", "arguments": {"text": "a"}}';
const CALLED = [['write_file', { text: 'a' }]];

/** A model that says each reply in the given chunks. `log` shows when each went in and came out. */
function filtered(...replies: string[][]) {
  const log: string[] = [];
  const provider = withoutLeaks(async function* () {
    const chunks = replies.shift();

    for (const text of chunks) {
      log.push(`in ${text}`);
      yield { type: 'text_delta', text };
    }

    yield { type: 'finish', message: assistant({ type: 'text', text: chunks.join('') }) };
  });

  return async () => {
    let shown = '';

    for await (const event of provider(
      { system: '', tools: TOOLS, messages: [] },
      new AbortController().signal,
    )) {
      if (event.type === 'text_delta') {
        log.push(`out ${event.text}`);
        shown += event.text;
      } else if (event.type === 'finish') {
        const { message } = event;
        const reasoning = message.content.find((part) => part.type === 'reasoning')?.text ?? '';
        const calls = callsOf(message).map((call) => [call.name, argumentsOf(call)]);

        return { text: textOf(message), reasoning, calls, shown, log };
      }
    }
  };
}

/** Checks the reply whole, character by character, and cut at random. */
async function expectHoweverSplit(whole: string, expected: object, before: string[][] = []) {
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: whole.length - 1 }), { maxLength: 6 });
  const everywhere = Array.from({ length: whole.length - 1 }, (_, index) => index + 1);

  await fc.assert(
    fc.asyncProperty(cuts, async (positions) => {
      const starts = [0, ...positions.toSorted((first, second) => first - second)];
      const next = filtered(
        ...before,
        starts.map((start, index) => whole.slice(start, starts[index + 1])),
      );

      for (const _ of before) {
        await next();
      }

      expect(await next()).toMatchObject(expected);
    }),
    { seed: 3, numRuns: 30, examples: [[[]], [everywhere]] },
  );
}

describe('think tags', () => {
  test.each([
    ['<think>Plan</think>Answer', 'Plan', 'Answer'],
    ['\n<think>\nPlan a < b\n</think>\n\n  Answer', 'Plan a < b', '  Answer'],
    ['<think>\n\n</think>\n\nAnswer', '', 'Answer'],
    ['<think>Write `</think>` here</think>Answer', 'Write `</think>` here', 'Answer'],
    ['<think>Open ```js\nx</think>Use `</think>`', 'Open ```js\nx', 'Use `</think>`'],
    ['<think>Never closed </thi', 'Never closed </thi', ''],
    ['</think>\nAnswer', '', 'Answer'],
  ])('%j is reasoning and then an answer', (whole, reasoning, text) =>
    expectHoweverSplit(whole, { reasoning, text, shown: text }),
  );

  test.each(['Plan\n</think>\n\nAnswer', 'Plan</think>Answer', 'Plan </think>\nAnswer'])(
    '%j has only the closing tag, and from the second such reply its reasoning is not even shown',
    async (whole) => {
      await expectHoweverSplit(whole, { reasoning: 'Plan', text: 'Answer' });
      await expectHoweverSplit(whole, { reasoning: 'Plan', text: 'Answer', shown: 'Answer' }, [[whole]]);
    },
  );

  test.each([
    'Strip `<think>` and `</think>` first.',
    'Like so:\n```\nx\n</think>\n```\nDone',
    '```html\n<think>a</think>\n```',
    'Code:\n\n    a</think>\n',
    'The </think> tag ends it.',
    'It writes <think>this</think>\nfirst.',
    '{"end": "a</think>"}',
    '<thinker> is a tag, a < b, and so is </thin',
    ' \n Plain',
  ])('%j is left alone', async (whole) => {
    const expected = { text: whole, shown: whole, reasoning: '', calls: [] };

    await expectHoweverSplit(whole, expected);
    await expectHoweverSplit(whole, expected, [['Plan</think>Answer']]);
  });
});

describe('calls in text', () => {
  const markup = (text: string) =>
    `<function=write_file>\n<parameter=text>\n${text}\n</parameter>\n</function>`;

  test.each([
    [JSON_CALL, CALLED],
    [`\`\`\`json\n${JSON_CALL}\n\`\`\`\n`, CALLED],
    [`<tool_call>\n${JSON_CALL}\n</tool_call>`, CALLED],
    [`<tool_call>${JSON_CALL}`, CALLED],
    [`<tool_call>${JSON_CALL}</tool_call>\n<tool_call>${JSON_CALL}</tool_call>`, [...CALLED, ...CALLED]],
    [`${JSON_CALL}\n${JSON_CALL}`, [...CALLED, ...CALLED]],
    [`[TOOL_CALLS][${JSON_CALL}]`, CALLED],
    ['{"name": "write_file", "parameters": {"text": "a"}}', CALLED],
    ['{"type":"function","function":{"name":"write_file","arguments":"{\\"text\\":\\"a\\"}"}}', CALLED],
    [`<think>Plan</think>\n\n${JSON_CALL}`, CALLED],
    [`<think>I will write.\n<tool_call>${JSON_CALL}</tool_call>`, CALLED],
    [`<tool_call>\n${markup('a')}\n</tool_call>`, CALLED],
    [markup('  12 </parameter> </think>\n'), [['write_file', { text: '  12 </parameter> </think>\n' }]]],
    [
      '<function=write_file><parameter=text>7</parameter><parameter=count>7</parameter></function>',
      [['write_file', { text: '7', count: 7 }]],
    ],
    ['<tool_call>{"name": "write_file", "arguments": {"text": }</tool_call>', [['write_file', undefined]]],
    [
      '<tool_call>[{"name": "write_file", "arguments": {"text": "a"}}}]</tool_call>',
      [['write_file', undefined]],
    ],
  ])('%j is recovered and never shown', (whole, calls) =>
    expectHoweverSplit(whole, { calls, text: '', shown: '' }),
  );

  test.each([
    `You could send ${JSON_CALL}`,
    `For example:\n<tool_call>${JSON_CALL}</tool_call>`,
    `${JSON_CALL}\nis how a call looks.`,
    `<tool_call>${JSON_CALL}</tool_call> is how a call looks.`,
    `<tool_call>${JSON_CALL} is how a call begins.`,
    `\`\`\`json\n${JSON_CALL}\n\`\`\`\nLike that.`,
    `${markup('a')}\nor\n${markup('b')}`,
    '{"name": "unknown_tool", "arguments": {}}',
    '{"name": "write_file", "description": "A schema", "parameters": {"type": "object"}}',
    '{"name": "write_file"}',
    '{"tool_calls": []}',
  ])('%j is not run', (whole) => expectHoweverSplit(whole, { calls: [], text: whole, shown: whole }));

  test.each(['Hello', '```ts', '{"name": "banana"', '<div>', '[link]'])(
    'an answer that begins %j is passed on before its next chunk',
    async (opening) => {
      expect((await filtered([opening, ' more'])()).log).toEqual([
        `in ${opening}`,
        `out ${opening}`,
        'in  more',
        'out  more',
      ]);
    },
  );
});

describe('through a server', () => {
  const text = '<think>Plan</think>{"name":"read_file","arguments":{"path":"a"}}';

  test.each(['llm-server', 'lmstudio', 'ollama', 'openrouter'])('%s has its text mended', async (vendor) => {
    const { message, events } = await ask(connect(vendor, (await modelServer([{ text }])).url));

    expect(message.content).toMatchObject([
      { type: 'reasoning', text: 'Plan' },
      { type: 'tool_call', id: events.at(-2).callId, name: 'read_file', arguments: '{"path":"a"}' },
    ]);
  });

  test.each(['claude', 'openai', 'gemini', 'mistral'])('%s is taken at its word', async (vendor) => {
    expect(textOf((await ask(connect(vendor, (await modelServer([{ text }])).url))).message)).toBe(text);
  });

  test.each([
    ['was cut by the output limit', { stop: 'length' }, 0],
    ['has real calls', { calls: [{ name: 'read_file' }] }, 1],
  ])('nothing is recovered from a reply that %s', async (_, more, count) => {
    const { message } = await ask(connect('llm-server', (await modelServer([{ text, ...more }])).url));

    expect(callsOf(message)).toHaveLength(count);
    expect(textOf(message)).toContain('"read_file"');
  });

  test('where the server sends reasoning apart, a closing tag does not swallow the answer', async () => {
    const server = await modelServer([{ reasoning: 'Plan', text: 'It ends with\n</think>\nalways.' }]);

    expect(textOf((await ask(connect('llm-server', server.url))).message)).toBe(
      'It ends with\n</think>\nalways.',
    );
  });
});
