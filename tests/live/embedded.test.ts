/** The real runtime and a real model. It is too small to call a tool unprompted, so it is shown two examples. */
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { callsOf, textOf } from '../../src/protocol/messages.ts';
import { contextWindowOf } from '../../src/providers/embedded/adapter.ts';
import { toGrammarSchema } from '../../src/providers/embedded/grammar-schema.ts';
import { runtimeEntryOf } from '../../src/providers/embedded/runtime.ts';
import { fetchSupplies, missingSupplies } from '../../src/providers/embedded/supplies.ts';
import { withTaggedCalls } from '../../src/providers/embedded/tagged-calls.ts';
import { EMBEDDED } from '../../src/providers/embedded/vendor.ts';
import { createProvider } from '../../src/providers/vendors/connect.ts';
import { assistant, call, result, user } from '../providers/conversation.ts';
import { REPOSITORY, startHub } from '../providers/embedded/hub.ts';
import { parseLines } from '../support/calls.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { isRunning, processesIn } from '../support/processes.ts';
import { SOURCE_REPOSITORY, smallModelFile } from './embedded-model.ts';
import { Unobtainable } from './supplies.ts';

const NEVER = new AbortController().signal;
const PATIENCE = { timeout: 30_000 };

const READ_FILE = {
  name: 'read_file',
  description: 'Read a file',
  parameters: {
    type: 'object',
    properties: {
      path: { type: 'string' },
      startLine: { type: 'integer' },
      mode: { enum: ['text', 'bytes'] },
    },
    required: ['path', 'mode'],
  },
};

const example = (path: string, content: string) => [
  user(`Read ${path}.`),
  assistant(call(content, JSON.stringify({ path, mode: 'text' }))),
  result(content, content),
  assistant({ type: 'text', text: `It says ${content}.` }),
];

const CHAT = [...example('a.txt', 'apple'), ...example('b.txt', 'pear'), user('Read notes.txt.')];
const QUESTION = [user('What is the capital of France?')];

const home = realpathSync(mkdtempSync(join(tmpdir(), 'banana live-')));
const dataDirectory = join(home, 'data');

/** The real environment, for npm's registry and the hub's address. */
const installer = { home, dataDirectory, env: process.env, lifetime: NEVER };
const quietly = { signal: NEVER, onProgress() {} };
const runtimeFolder = dirname(runtimeEntryOf(installer));
let preparing: Promise<void> | undefined;

async function prepare() {
  const hub = await startHub({ 'small-Q8_0.gguf': readFileSync(await smallModelFile()) });
  const env = { ...process.env, HF_ENDPOINT: hub.url, HF_TOKEN: '' };

  await fetchSupplies(REPOSITORY, { ...installer, env }, quietly).catch((error) => {
    throw error.message.startsWith('npm ') ? new Unobtainable(error.message) : error;
  });
}

beforeEach(async ({ skip }) => {
  preparing ??= prepare();

  await preparing.catch((error) => {
    skip(error instanceof Unobtainable && process.env.BANANA_REQUIRE_LIVE !== '1', error.message);
    throw error;
  });
});

afterAll(() => rmSync(home, { recursive: true, force: true }));

/** The model's process runs from the sources here, so it needs a TypeScript loader. */
function open({ model = REPOSITORY, contextWindow = 2048, data = dataDirectory, effort = undefined } = {}) {
  const loader = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
  const life = new AbortController();
  const env = { NODE_OPTIONS: `--import ${loader}` };
  const providerHost = { home, dataDirectory: data, env, lifetime: life.signal };
  const connection = { vendor: EMBEDDED, baseUrl: '', model, contextWindow, effort, providerHost };
  const provider = createProvider(connection);
  const stream = (messages, tools = [], signal = NEVER) =>
    provider({ system: 'Be brief.', tools, messages }, signal);

  onTestFinished(() => life.abort());

  async function ask(messages, tools = [], signal = NEVER) {
    const events = [];

    for await (const event of stream(messages, tools, signal)) {
      events.push(event);
    }

    return { ...events.at(-1), events };
  }

  return { connection, life, stream, ask };
}

const workers = () => processesIn(runtimeFolder).filter(isRunning);

test('the runtime and the weights are in place, and the real hub is understood', async () => {
  expect(await missingSupplies(REPOSITORY, installer)).toEqual({ runtime: false, weights: false });
  await expect(fetchSupplies(SOURCE_REPOSITORY, installer, quietly)).rejects.toThrow('has no GGUF model');
});

test('the model calls a tool, and the next step reuses the prefix although a side request came between', async () => {
  const { ask } = open();
  const first = await ask(CHAT, [READ_FILE]);
  const [made] = callsOf(first.message);
  const aside = await ask(QUESTION);
  const second = await ask([...CHAT, first.message, result(made.id, 'banana')], [READ_FILE]);
  const streamed = first.events.map((event) => event.argumentsDelta ?? '').join('');

  console.info(JSON.stringify({ first: first.usage, second: second.usage }));

  expect(made.name).toBe('read_file');
  expect(JSON.parse(made.arguments)).toEqual({ path: 'notes.txt', mode: 'text' });
  expect(streamed).toBe(made.arguments);
  expect(textOf(aside.message)).toContain('Paris');
  expect(textOf(second.message)).toContain('banana');
  expect(first.usage).toMatchObject({ cacheRead: 0, reportedCost: 0 });
  expect(second.usage.cacheRead).toBeGreaterThan(first.usage.input);
  expect(second.usage.input).toBeLessThan(45);
});

test('the grammar overrules examples that break the schema', async () => {
  const properties = { filename: { type: 'string' }, mode: { enum: ['utf8'] } };
  const parameters = { type: 'object', properties, required: ['filename', 'mode'] };
  const { message } = await open().ask(CHAT, [{ ...READ_FILE, parameters }]);

  expect(JSON.parse(callsOf(message)[0].arguments)).toEqual({ filename: expect.any(String), mode: 'utf8' });
});

test('grammars allow what schemas allow, and refuse the wrong shape', async () => {
  const { getLlama } = await import(pathToFileURL(runtimeEntryOf(installer)).href);
  const llama = await getLlama({ build: 'never' });
  const object = (properties, required = [], more = {}) => ({
    type: 'object',
    properties,
    required,
    ...more,
  });
  const text = { type: 'string' };
  const edit = object({ old: text, occurrence: { type: 'integer' } }, ['old']);
  const tree = object({ children: { type: 'array', items: { $ref: '#/definitions/tree' } } });
  const many = Object.fromEntries([...'abcdefghijklmnopqrstuvwxyz'].map((name) => [name, text]));
  const cases = [
    [object({}), [{}], [{ a: 1 }]],
    [{ type: 'object' }, [{}, { a: [1, { b: null }] }], [[]]],
    [
      READ_FILE.parameters,
      [
        { path: 'a\n"é\\', mode: 'text' },
        { path: 'a', startLine: 3, mode: 'bytes' },
      ],
      [{ path: 'a' }, { path: 'a', mode: 'other' }, { path: 'a', startLine: 1.5, mode: 'text' }],
    ],
    [
      object({ edits: { type: 'array', items: edit, minItems: 1 } }, ['edits']),
      [{ edits: [{ old: 'a' }, { old: 'b', occurrence: 2 }] }],
      [{ edits: [] }, { edits: [{}] }],
    ],
    [
      object({ a: { anyOf: [text, { type: 'null' }] }, b: {}, c: { type: ['boolean', 'array'] } }),
      [{ a: null }, { a: 'x', b: { k: [1] } }, { b: 2, c: [1] }],
      [{ a: 1 }, { c: 'x' }],
    ],
    [
      object({ root: { $ref: '#/definitions/tree' } }, ['root'], { definitions: { tree } }),
      [{ root: { children: [{ children: [{}] }] } }],
      [{ root: { children: [1] } }],
    ],
    [object(many, ['a']), [{ a: '' }, { a: '', z: '', m: '' }], [{ z: '' }]],
  ];

  onTestFinished(() => llama.dispose());

  for (const [schema, allowed, refused] of cases) {
    const grammar = await llama.createGrammarForJsonSchema(toGrammarSchema(schema));
    const passes = (value) => grammar._testText(`${JSON.stringify(value)}\n\n\n\n`);

    expect([...allowed, ...refused].filter(passes)).toEqual(allowed);
    expect(allowed.map((value) => grammar.parse(JSON.stringify(value)))).toEqual(allowed);
  }
});

/** Like SmolLM3's, it asks for calls in tags, prints each tool with `string`, and leaves earlier calls out. */
const LISTS_TOOLS = `{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content }}{% if loop.first and xml_tools %}
Own words: {% for tool in xml_tools %}{{ tool | string }}{% endfor %} <tool_call>{"name": …}</tool_call>{% endif %}<|im_end|>
{% endfor %}`;

async function rendered(wrapperOf) {
  const library = await import(pathToFileURL(runtimeEntryOf(installer)).href);
  const read = {
    type: 'functionCall',
    name: 'read_file',
    params: { path: 'a' },
    result: '1\tsay "hi"\n2\tend',
  };
  const chatHistory = [
    { type: 'system', text: 'Be brief.' },
    { type: 'user', text: 'Read a.' },
    { type: 'model', response: [read] },
  ];

  return withTaggedCalls(library, wrapperOf(library), [READ_FILE])
    .generateContextState({
      chatHistory,
      availableFunctions: { read_file: { params: READ_FILE.parameters } },
    })
    .contextText.toString();
}

test.each([
  [
    'lists tools',
    (library) => new library.JinjaTemplateChatWrapper({ template: LISTS_TOOLS }),
    'Own words: ',
  ],
  ['knows nothing of tools', (library) => new library.ChatMLChatWrapper(), '<tools>\n'],
])(
  'with a template that %s, a call stays in the history, and its result comes as plain text',
  async (_, wrapperOf, lead) => {
    const text = await rendered(wrapperOf);

    expect(text).toContain(lead + JSON.stringify(READ_FILE));
    expect(text).not.toContain('||call');
    expect(text.match(/You have not seen any file yet/g)).toHaveLength(1);
    expect(text.slice(text.indexOf('<|im_start|>assistant')).replaceAll('<|im_end|>\n', '<|im_end|>')).toBe(
      '<|im_start|>assistant\n<tool_call>\n{"name": "read_file", "arguments": {"path":"a"}}\n</tool_call><|im_end|>' +
        '<|im_start|>user\n<tool_response>\n1\tsay "hi"\n2\tend\n</tool_response><|im_end|><|im_start|>assistant\n',
    );
  },
);

test('a family whose syntax the runtime knows keeps it', async () => {
  const text = await rendered((library) => new library.QwenChatWrapper({ variation: '3.5' }));

  expect(text).toContain('<function=read_file>');
  expect(text).not.toContain('You have not seen');
});

test('a reply can be cancelled while it is written and while its prompt is read', async () => {
  const { stream, ask } = open({ contextWindow: 768 });
  const writing = new AbortController();
  const reading = new AbortController();
  const long = [user(`${'word '.repeat(500)}\nWhat is the capital of France?`)];
  const reply = stream([user('Write a long story.')], [], writing.signal)[Symbol.asyncIterator]();

  expect((await reply.next()).value.type).toBe('text_delta');
  writing.abort('stopped');
  await expect(reply.next()).rejects.toBe('stopped');

  setTimeout(() => reading.abort('stopped'), 20);
  await expect(ask(long, [], reading.signal)).rejects.toBe('stopped');

  // Had the work carried on unseen, only the last token would be left to evaluate.
  expect((await ask(long)).usage.input).toBeGreaterThan(100);
});

test('a prompt past the window is refused, and a reply stops at its edge', async () => {
  const { ask, connection } = open({ contextWindow: 256 });

  expect(await contextWindowOf(connection)).toBe(256);
  await expect(ask([user('word '.repeat(300))])).rejects.toMatchObject({ code: 'context_overflow' });

  const { message, usage } = await ask([user('Write a very long story about a dragon.')]);

  expect(message.stop).toBe('length');
  expect(usage.input + usage.cacheRead + usage.output).toBeLessThan(256);
});

test.each([
  ['high', 'reasoning_delta'],
  ['low', 'text_delta'],
])("in Qwen's prompt format, a reply at effort %s begins with a %s", async (effort, first) => {
  const data = temporaryDirectory();
  const entry = JSON.stringify(pathToFileURL(runtimeEntryOf(installer)).href);

  writeFiles(dirname(runtimeEntryOf({ ...installer, dataDirectory: data })), {
    'entry.mjs': `export * from ${entry};
      import { QwenChatWrapper } from ${entry};
      export const resolveChatWrapper = (_, options) =>
        new QwenChatWrapper({ variation: '3.5', ...options?.customWrapperSettings.qwen });`,
  });

  const reply = open({ data, effort, model: await smallModelFile() })
    .stream(QUESTION)
    [Symbol.asyncIterator]();

  expect((await reply.next()).value.type).toBe(first);
});

test('a damaged file gets one line', async () => {
  writeFiles(home, { 'cut.gguf': readFileSync(await smallModelFile()).subarray(0, 20_000_000) });

  await expect(open({ model: '~/cut.gguf' }).ask(QUESTION)).rejects.toThrow(
    /^[^\n]*cut\.gguf could not be loaded [^\n]* fetch it again/,
  );
});

test.runIf(process.platform === 'linux')(
  'a crash fails one reply, and the process ends with the connection',
  async () => {
    await expect.poll(workers, PATIENCE).toEqual([]);

    const { stream, ask, life } = open();
    const reply = stream([user('Write a long story.')]);

    await expect(async () => {
      for await (const _ of reply) {
        for (const pid of workers()) {
          process.kill(pid, 'SIGKILL');
        }
      }
    }).rejects.toThrow("The local model's process ended (SIGKILL");
    expect(textOf((await ask(QUESTION)).message)).toContain('Paris');
    expect(workers()).not.toEqual([]);

    life.abort();
    await expect.poll(workers, PATIENCE).toEqual([]);
  },
);

function startProgram(model: string, env = {}) {
  const machine = createMachine();
  const flags = ['--provider', 'local', '--model', model, '--idle-abort', '0'];

  machine.configure({ providers: { local: { contextWindow: 4096 } } });

  return machine.start(['run', ...flags, '--prompt', textOf(QUESTION[0])], {
    env: { BANANA_DATA_DIR: dataDirectory, ...env },
  });
}

// The prompt holds the date and a folder's name, so the words of the answer may vary.
test('the built program downloads a model and takes a turn with it', async () => {
  const hub = await startHub({ 'other-Q8_0.gguf': readFileSync(await smallModelFile()) });
  const { finished } = startProgram(`${REPOSITORY}/other-Q8_0.gguf`, { HF_ENDPOINT: hub.url });
  const { code, stdout } = await finished;
  const words = parseLines(stdout).flatMap(({ type, data }) =>
    type === 'content_delta' ? data.content : [],
  );

  console.info(words.join(''));

  expect(code).toBe(0);
  expect(hub.downloads).toHaveLength(1);
  expect(words.join('')).toMatch(/\w/);
});

test.runIf(process.platform === 'linux')(
  "the model's process does not outlive a killed program",
  async () => {
    await expect.poll(workers, PATIENCE).toEqual([]);

    const { child } = startProgram(REPOSITORY);
    const holdsModel = (pid: number) => readFileSync(`/proc/${pid}/maps`, 'utf8').includes('.gguf');

    await expect.poll(() => workers().some(holdsModel), PATIENCE).toBe(true);
    child.kill('SIGKILL');
    await expect.poll(workers, { timeout: 10_000 }).toEqual([]);
  },
);
