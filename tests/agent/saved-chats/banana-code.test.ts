import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deleteChat, readChatMessages } from '../../../src/agent/saved-chats/by-id.ts';
import { listChats } from '../../../src/agent/saved-chats/list.ts';
import { searchChats } from '../../../src/features/chats/pick-chat.ts';
import { type Message, textOf } from '../../../src/protocol/messages.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { signatureFor } from '../../support/model-server/signatures.ts';

const ID = '3f2b8c1e-7a4d-4e6f-9b0a-1c2d3e4f5a6b';
const JPEG = '/9j/4AAQ';
const CACHED = { cache_control: { type: 'ephemeral' } };
const GEMINI = 'gemini-3-flash-preview';
const SYSTEM = { role: 'system', content: 'The old system prompt.' };
const [FIRST, SECOND] = [{ filepath: 'a.txt' }, { command: 'ls' }];

const openAiCalls = [
  {
    id: 'functions.read_file:0',
    type: 'function',
    function: { name: 'read_file', arguments: JSON.stringify(FIRST) },
  },
  {
    id: 'functions.run_command:1',
    type: 'function',
    function: { name: 'run_command', arguments: JSON.stringify(SECOND) },
  },
];

const openAiStyle = (user: object) => [
  SYSTEM,
  { role: 'user', ...user },
  { role: 'assistant', content: 'Looking.' },
  { role: 'assistant', content: 'Looking.', reasoning_content: 'Hm.', tool_calls: openAiCalls },
  { role: 'tool', tool_call_id: 'functions.run_command:1', content: 'beta' },
  { role: 'tool', tool_call_id: 'functions.read_file:0', content: 'alpha' },
  { role: 'output_text', content: 'Done.' },
];

const withImage = (key: string) => ({
  content: [
    { type: 'text', text: 'look', ...CACHED },
    { type: 'image_url', [key]: { url: `data:image/jpeg;base64,${JPEG}` } },
  ],
});

/** One conversation, as each family saved it. */
const SHAPES = {
  openai: openAiStyle(withImage('image_url')),
  openrouter: openAiStyle(withImage('imageUrl')),
  oauth: openAiStyle({
    content: 'look',
    attachedImages: [{ base64: JPEG, mimeType: 'image/jpeg', path: 'a.jpg' }],
  }),
  ollama: [
    SYSTEM,
    { role: 'user', content: 'look', images: [JPEG] },
    {
      role: 'assistant',
      content: 'Looking.',
      tool_calls: [
        { function: { name: 'read_file', arguments: FIRST } },
        { function: { name: 'run_command', arguments: SECOND } },
      ],
    },
    { role: 'tool', tool_call_id: 'mcp_call', content: 'alpha' },
    { role: 'tool', content: 'beta' },
    { role: 'assistant', content: 'Done.' },
  ],
  claude: [
    {
      role: 'user',
      content: [
        { type: 'text', text: 'look' },
        { type: 'image', source: { type: 'base64', media_type: 'image/jpeg', data: JPEG }, ...CACHED },
      ],
    },
    SYSTEM,
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: 'Hm.', signature: 'from-another-prefix' },
        { type: 'text', text: 'Looking.' },
        { type: 'tool_use', id: 'toolu_1', name: 'read_file', input: FIRST },
        { type: 'tool_use', id: 'toolu_2', name: 'run_command', input: SECOND },
      ],
    },
    {
      role: 'user',
      content: [
        { type: 'tool_result', tool_use_id: 'toolu_1', content: 'alpha' },
        { type: 'tool_result', tool_use_id: 'toolu_2', content: [{ type: 'text', text: 'beta' }], ...CACHED },
      ],
    },
    { role: 'assistant', content: 'Done.' },
  ],
  gemini: [
    { role: 'user', parts: [{ text: 'look' }, { inlineData: { mimeType: 'image/jpeg', data: JPEG } }] },
    {
      role: 'model',
      parts: [
        { text: 'Looking.' },
        { functionCall: { name: 'read_file', args: FIRST }, thoughtSignature: signatureFor(GEMINI) },
        { functionCall: { name: 'run_command', args: SECOND } },
      ],
    },
    {
      role: 'user',
      parts: [
        { functionResponse: { name: 'read_file', response: { result: 'alpha' } } },
        { functionResponse: { name: 'run_command', response: { result: 'beta' } } },
      ],
    },
    { role: 'model', parts: [{ text: 'Done.' }] },
  ],
};

const UNANSWERED = [
  { role: 'user', content: 'again' },
  { role: 'assistant', content: null, tool_calls: openAiCalls },
];

function outline(messages: readonly Message[]) {
  return messages.map(({ role, content }) => [
    role,
    ...content.flatMap((part) => {
      switch (part.type) {
        case 'image':
          return `${part.mimeType} ${part.base64}`;
        case 'tool_call':
          return `${part.name} ${part.arguments}`;
        default:
          return part.type === 'text' ? part.text : [];
      }
    }),
  ]);
}

async function setUp(messages: unknown[], fields = {}) {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Hello.' }));
  const directory = join(machine.configDirectory, 'chats');
  const updatedAt = '2025-03-01T10:00:00.000Z';
  const file = { uuid: ID, title: null, updatedAt, provider: 'gemini', model: GEMINI, messages, ...fields };
  const text = `\uFEFF${JSON.stringify(file, null, 2).replaceAll('\n', '\r\n')}`;

  writeFiles(directory, { [`${ID}.json`]: text });

  return {
    machine,
    server,
    directory,
    isUntouched: () => readFileSync(join(directory, `${ID}.json`), 'utf8') === text,
    open: (options = {}) => openChat(machine, server, { resume: ID, ...options }),
  };
}

test.each(Object.entries(SHAPES))(
  'a chat in the %s shape is read whole, whatever its provider says',
  async (_, messages) => {
    const chat = await (await setUp(messages)).open();

    expect(outline(chat.messages)).toEqual([
      ['user', 'look', `image/jpeg ${JPEG}`],
      ['assistant', 'Looking.', 'read_file {"filepath":"a.txt"}', 'run_command {"command":"ls"}'],
      ['tool', 'alpha'],
      ['tool', 'beta'],
      ['assistant', 'Done.'],
    ]);
    expect(chat.notices).toEqual([]);
  },
);

test.each([
  ['claude', 'claude-opus-4-7', 'plain'],
  ['openai', 'gpt-5.4', 'plain'],
  ['gemini', GEMINI, 'plain'],
  ['gemini-compat', 'gemini-3.8-flash', 'gemini-compat'],
  ['mistral', 'mistral-large-latest', 'mistral'],
  ['deepseek', 'deepseek-v4-pro', 'deepseek'],
  ['kimi', 'kimi-k2.6', 'kimi'],
  ['openrouter', 'maker/model', 'openrouter'],
  ['ollama', 'scripted', 'plain'],
] as const)(
  '%s accepts every shape, with repeated ids and calls that have no result',
  async (provider, model, dialect) => {
    const server = await modelServer(() => ({ text: 'Hello.' }), { dialect });
    const greeting = { role: 'assistant', content: 'Hi.' };
    const history = [greeting, ...UNANSWERED, ...Object.values(SHAPES).flat(), ...UNANSWERED];

    for (const origin of [{ provider, model }, {}]) {
      const chat = await (await setUp(history, origin)).open({
        choice: { provider, model, baseUrl: server.url },
      });

      expect(await chat.send('go on')).toEqual({ outcome: 'done', text: 'Hello.' });
      expect(server.requests.at(-1)?.messages.filter(({ role }) => role === 'tool')).toHaveLength(16);
      expect(server.requests.at(-1)?.raw).not.toMatch(/The old system prompt|from-another-prefix/);
      expect(server.requests.at(-1)?.raw.includes(signatureFor(GEMINI))).toBe(provider === 'gemini');
    }

    expect(server.refusals).toEqual([]);
  },
);

test('it keeps its id, title and file, and is listed once before and after it is continued', async () => {
  const { directory, open, isUntouched } = await setUp(SHAPES.claude, { title: 'Old work' });
  const listed = { id: ID, title: 'Old work', preview: 'look' };
  const before = [{ ...listed, updatedAt: '2025-03-01T10:00:00.000Z', provider: 'gemini', messageCount: 5 }];
  const looked = await open({ resume: ID.slice(0, 8) });

  await looked.client.close();

  expect(listChats(directory)).toMatchObject(before);
  expect(searchChats(directory, 'looking')).toMatchObject(before);
  expect(readdirSync(directory).filter((name) => name.startsWith(ID))).toEqual([`${ID}.json`]);

  const chat = await open();

  await chat.send('go on');
  await chat.client.close();

  expect(chat.status).toMatchObject({ id: ID, title: 'Old work' });
  expect(listChats(directory)).toMatchObject([{ ...listed, provider: 'llm-server', messageCount: 7 }]);
  expect(readChatMessages(directory, ID).map(textOf).slice(-3)).toEqual(['Done.', 'go on', 'Hello.']);

  expect(await deleteChat(directory, ID)).toBe(join(directory, `${ID}.json`));

  expect(listChats(directory)).toEqual([]);
  expect(isUntouched()).toBe(true);
});

test("it is no folder's latest chat until it is continued, and one that is open is copied", async () => {
  const { directory, open } = await setUp(SHAPES.ollama);

  writeFiles(directory, { 'older.json': '{"updatedAt": "2020-01-01", "messages": []}', 'broken.json': '{' });

  expect((await open({ resume: true })).messages).toEqual([]);
  expect((await open()).id).toBe(ID);

  const copy = await open();

  expect(copy.id).not.toBe(ID);
  expect(copy.messages).toHaveLength(5);

  await copy.send('newest');
  await copy.client.close();

  expect((await open({ resume: true })).id).toBe(copy.id);
});

test.each([
  [{ provider: 'claude', model: 'claude-opus-4-7' }, 'claude-opus-4-7', undefined],
  [{ provider: 'ollama', model: 'scripted' }, 'scripted', undefined],
  [{ provider: 'ollama', model: 'gone' }, 'usual', 'Ollama no longer has that model.'],
  [{ provider: 'mistral', model: 'mistral-small-latest' }, 'usual', 'There is no key for Mistral.'],
  [{ provider: 'acme', model: 'acme-1' }, 'usual', undefined],
])('a chat that used %j goes on with %s', async (origin, model, cause) => {
  const { machine, server, open } = await setUp(SHAPES.openai, origin);
  const moved = ['claude', 'ollama', 'mistral', 'lmstudio'].map((id) => [id, { baseUrl: server.url }]);

  machine.configure({ provider: 'lmstudio', model: 'usual', providers: Object.fromEntries(moved) });

  const chat = await open({ choice: {}, env: { ANTHROPIC_API_KEY: 'sk-test' } });

  await chat.send('go on');

  expect(server.requests[0]?.body.model).toBe(model);
  expect(chat.notices.find((text) => text.startsWith('This chat used'))?.split('. ')[1]).toBe(cause);
});

test.each([
  ['{"messages": [{"role": "us', 'not valid JSON'],
  ['{"messages": {}}', 'no list of "messages"'],
  ['null', 'no list of "messages"'],
])(
  'the file %s names its fault when picked, and spoils neither the list nor the open chat',
  async (text, cause) => {
    const { directory, open } = await setUp(SHAPES.gemini);

    writeFiles(directory, { 'broken.json': text });

    const chat = await open({ resume: undefined, answer: () => 'broken' });

    await expect(chat.command('/chats')).rejects.toThrow(new RegExp(`broken\\.json: it (is|has) ${cause}`));
    expect(chat.questions[0]).toMatchObject({
      options: [{ hint: expect.stringContaining('cannot be read') }, { label: 'look' }],
    });
    expect((await chat.send('still here')).outcome).toBe('done');
  },
);

test('messages of no known shape and results with no call are left out, and counted', async () => {
  const stray = { role: 'tool', tool_call_id: 'call_9', content: 'stray' };
  const chat = await (await setUp([null, { role: 'user', content: 'hi' }, stray, 7])).open();

  expect(outline(chat.messages)).toEqual([['user', 'hi']]);
  expect(chat.notices).toEqual([expect.stringContaining('3 messages')]);
});
