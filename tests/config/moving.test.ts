/** What users of Banana Code and banya have saved, exported and learnt to type. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, resultsSent } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const HI = { text: 'Hi.' };
const FROM_FILES = { choice: {}, interactive: false };

const memories = (...facts: string[]) =>
  JSON.stringify(
    facts.map((fact, index) => ({ id: `0000000${index}`, fact, createdAt: '2026-05-01T00:00:00.000Z' })),
  );

test.each(['BANYA_LANGUAGE', 'BANANA_LANGUAGE'])('%s beats the settings, until /language', async (name) => {
  const machine = createMachine();
  const server = await modelServer([HI, HI]);

  machine.configure({ language: 'French' });

  const chat = await openChat(machine, server, { env: { [name]: 'ko' }, interactive: false });

  await chat.send('hi');
  expect(server.requests[0]?.system).toContain('Reply in Korean');
  expect((await chat.client.start())?.language).toBe('ko');
  expect(await chat.command('/language en')).toEqual({ text: 'Language: en.' });
  await chat.send('hi');
  expect(server.requests[1]?.raw).toContain('Reply in English');
});

test.each([
  ['alone', {}],
  ['beside our own variable', { BANANA_CONFIG_DIR: 'ours' }],
])("Banya's files in BANYA_CONFIG_DIR are used, and protected: %s", async (_name, env) => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [read('moved/keys.json')] }, HI]);

  writeFiles(machine.project, {
    'moved/config.yaml': `llm_server:\n  url: ${server.url}\n`,
    'moved/keys.json': '{"qwen": "sk-moved", "note": "private"}',
  });

  const chat = await openChat(machine, server, {
    ...FROM_FILES,
    env: { ...env, BANYA_CONFIG_DIR: 'moved' },
    answer: () => ({ decision: 'deny' }),
  });

  await chat.send('hi');
  expect(server.requests[0]?.headers.authorization).toBe('Bearer sk-moved');
  expect(resultsSent(server)).toEqual([expect.stringMatching(/denied/i)]);
});

test("a BANYA_CONFIG_DIR with none of Banya's files leaves those at home in use", async () => {
  const machine = createMachine();
  const server = await modelServer([]);

  writeFiles(machine.home, { '.config/banya/config.yaml': 'prompt_mode: ask\n' });

  const { status } = await openChat(machine, server, { env: { BANYA_CONFIG_DIR: temporaryDirectory() } });

  expect(status.mode).toBe('ask');
});

test('the concise style and the project memory reach the model, from a subfolder too', async () => {
  const machine = createMachine({
    '.git/HEAD': 'ref: refs/heads/main\n',
    '.banana/project-memory.json': `\uFEFF${memories('Use pnpm', 'Tabs,\r\nnot spaces')}`,
    'web/.banana/project-memory.json': '{broken',
  });
  const server = await modelServer([HI, HI]);

  machine.configure({ style: 'concise' });

  const chat = await openChat(machine, server, { workspace: 'web', interactive: false });

  await chat.send('hi');
  expect(server.requests[0]?.system).toContain('Say as little as will do');
  expect(server.requests[0]?.system).toContain('- Use pnpm\n- Tabs, not spaces');
  expect(chat.notices).toEqual([expect.stringContaining('project-memory.json:1 is not valid JSON')]);

  writeFiles(machine.project, { 'web/.banana/project-memory.json': memories('Vite builds it') });
  await chat.send('hi');
  expect(server.requests[1]?.messages.at(-1)?.text).toMatch(/Added:\n- Vite builds it\n<\/note>/);
});

test.each([
  ['memory is off', memories('Use pnpm'), { useMemory: false }, []],
  ['it is too large', memories('Use pnpm'.repeat(40_000)), {}, [expect.stringContaining('256 KB')]],
])('the project memory is left out when %s', async (_name, text, config, notices) => {
  const machine = createMachine({ '.banana/project-memory.json': text });
  const server = await modelServer([HI]);

  machine.configure(config);

  const chat = await openChat(machine, server, { interactive: false });

  await chat.send('hi');
  expect(server.requests[0]?.raw).not.toContain('pnpm');
  expect(chat.notices).toEqual(notices);
});

test.each([
  ['qwen', 'qwenBaseUrl', '/v1/', { apiKey: 'sk-dash' }, 'Bearer sk-dash'],
  ['llamacpp', 'llamaCppBaseUrl', '/v1', {}, undefined],
  ['llamacpp', 'llamaCppBaseUrl', '', {}, undefined],
])("Banana Code's provider %s is reached at its %s%s", async (provider, key, path, rest, authorization) => {
  const machine = createMachine();
  const server = await modelServer([HI]);

  machine.configure({ provider, model: 'theirs', [key]: server.url + path, ...rest });
  writeFiles(machine.home, { '.config/banya/keys.json': '{"qwen": "sk-own-server"}' });

  const chat = await openChat(machine, server, FROM_FILES);

  expect(await chat.send('hi')).toEqual({ outcome: 'done', text: 'Hi.' });
  expect(chat.status).toMatchObject({ provider, model: 'theirs' });
  expect(server.requests[0]?.headers.authorization).toBe(authorization);
  expect(server.requests[0]?.headers['x-target-port']).toBeUndefined();
});

test("in Banya's file, a sub-agent's qwen is still the user's own server", async () => {
  const machine = createMachine();
  const task = { name: 'delegate_task', args: { task: 'Look' } };
  const server = await modelServer([{ calls: [task] }, HI, HI]);

  writeFiles(machine.home, {
    '.config/banya/config.yaml': `subagent:\n  provider: qwen\n  endpoint: ${server.url}\n`,
  });

  await (await openChat(machine, server, { interactive: false, yolo: true })).send('hi');
  expect(server.requests.map(({ body }) => body.model)).toEqual(['scripted', 'Qwen3.5-122B', 'scripted']);
});

test('/new starts a chat, and /sessions and /load go back to the old one', async () => {
  const machine = createMachine();

  machine.configure({ autoTitle: false });

  const chat = await openChat(machine, await modelServer([HI]), { answer: () => chat.id });

  await chat.send('hi');

  for (const line of ['/sessions', `/load ${chat.id}`]) {
    const { opened } = await chat.command('/new');

    expect(opened?.messages).toEqual([]);
    expect((await chat.client.runCommand(opened.status.id, line)).opened?.status.id).toBe(chat.id);
  }
});

test('/key saves a key for this provider or a named one, uses it at once, and clears it', async () => {
  const machine = createMachine();
  const server = await modelServer([HI, HI]);
  const saved = (name: string) => JSON.parse(readFileSync(join(machine.configDirectory, name), 'utf8'));

  machine.configure({ provider: 'qwen', qwenBaseUrl: server.url, apiKey: 'sk-old', autoTitle: false });

  const env = { OPENAI_API_KEY: 'sk-exported' };
  const chat = await openChat(machine, server, { choice: {}, env, answer: () => ' "sk-asked" ' });

  await chat.command('/key sk-new');
  await chat.send('hi');
  expect((await chat.command('/key OpenAI')).text).toContain('the one from OPENAI_API_KEY');
  await chat.command('/apikey claude-opus sk-claude');
  await chat.command('/key gemini sk-gone');
  await chat.command('/key gemini --clear');
  await chat.send('hi');

  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer sk-new',
    'Bearer sk-new',
  ]);
  expect(saved('config.json').apiKey).toBeUndefined();
  expect(saved('credentials.json')).toEqual({
    qwen: { apiKey: 'sk-new' },
    openai: { apiKey: 'sk-asked' },
    claude: { apiKey: 'sk-claude' },
    gemini: { apiKey: '' },
  });
  expect(chat.questions).toMatchObject([{ secret: true }]);
  await expect(chat.command('/key nobody sk-lost')).rejects.toThrow(/^Use \/key(?!.*sk-lost)/);
  await expect(chat.command('/key chatgpt sk-lost')).rejects.toThrow('takes no API key');
});

test("/key never saves one server's key for another", async () => {
  const machine = createMachine();
  const [server, usual] = [await modelServer([HI]), await modelServer([HI])];

  machine.configure({
    provider: 'llm-server',
    model: 'm',
    providers: { 'llm-server': { baseUrl: usual.url } },
  });

  const chat = await openChat(machine, server, { interactive: false });

  await chat.command('/key qwen sk-once');
  await chat.send('hi');
  await (await openChat(machine, usual, FROM_FILES)).send('hi');

  expect([server, usual].map(({ requests }) => requests[0]?.headers.authorization)).toEqual([
    'Bearer sk-once',
    undefined,
  ]);
});
