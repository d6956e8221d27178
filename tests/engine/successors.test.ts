import { expect, test } from 'vitest';
import { shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';

const HI = () => ({ text: 'Hi.' });
const NEXT_YEAR = ['claude-opus-6', 'claude-sonnet-4-6', 'claude-sonnet-6', 'claude-haiku-6'];

async function setUp(provider: string, models: string[] | undefined, script: Script = HI, config = {}) {
  const machine = createMachine();
  const server = await modelServer(script, { models });

  machine.configure({ provider, providers: { [provider]: { baseUrl: server.url } }, ...config });

  return {
    machine,
    open: (options = {}) => openChat(machine, server, { choice: {}, ...options }),
    asked: () => server.requests.map(({ body }) => body.model),
  };
}

test('a default that is gone gives way to the newest of its family, with a notice', async () => {
  const { machine, asked } = await setUp('claude', NEXT_YEAR);
  const run = await machine.run(['-p', 'go']);

  expect(run.code).toBe(0);
  expect(run.stderr).toContain('no longer has claude-sonnet-5-5, so claude-sonnet-6 takes its place');
  expect(asked()).toEqual(['claude-sonnet-5-5', 'claude-sonnet-6']);
});

test('a chat that began on a default is moved on when it is resumed after the retirement', async () => {
  const models = ['claude-sonnet-5-5'];
  const { machine, asked } = await setUp('claude', models);

  await machine.run(['-p', 'go']);
  models.splice(0, 1, ...NEXT_YEAR);

  expect((await machine.run(['-p', 'more', '--resume'])).code).toBe(0);
  expect(asked()).toEqual(['claude-sonnet-5-5', 'claude-sonnet-5-5', 'claude-sonnet-6']);
});

test.each([
  ['a flag', { choice: { model: 'claude-sonnet-5-5' } }, {}, '/help'],
  ['the settings', {}, { model: 'claude-sonnet-5-5' }, '/help'],
  ['/model', {}, {}, '/model claude-sonnet-5-5'],
])('a model named by %s is never swapped, though it is the default', async (_, options, config, command) => {
  const { open, asked } = await setUp('claude', NEXT_YEAR, HI, config);
  const chat = await open(options);

  await chat.command(command);

  expect(await chat.send('go')).toMatchObject({ failure: { code: 'rejected' } });
  expect(asked()).toEqual(['claude-sonnet-5-5']);
});

test("the router, its pick and Guard's model each get a successor", async () => {
  const script = [
    { text: '{"model": "claude-opus-5-5"}' },
    { calls: [shell('touch b')] },
    { text: '{"safe": true, "reason": "Routine."}' },
    { text: 'Done.' },
  ];
  const { open, asked } = await setUp('claude', NEXT_YEAR, script, { model: 'auto', useBananaGuard: true });

  expect(await (await open()).send('go')).toMatchObject({ outcome: 'done' });
  expect(asked().join(' ').replaceAll('claude-', '')).toBe(
    'haiku-5-5 haiku-6 opus-5-5 opus-6 haiku-6 opus-6',
  );
});

test.each([
  ['kimi', ['kimi-k2.6', 'kimi-k3'], 'kimi-k3'],
  ['ollama_cloud', ['gemma4:31b', 'glm-5.2', 'glm-5.10'], 'glm-5.10'],
  ['ollama_cloud', ['nomic-embed-text', 'brand-new'], 'brand-new'],
])('%s with only %j answers with %s', async (provider, models, successor) => {
  const { open, asked } = await setUp(provider, models);

  expect(await (await open()).send('go')).toMatchObject({ outcome: 'done' });
  expect(asked().at(-1)).toBe(successor);
});

test('a refusal for another cause swaps nothing', async () => {
  const fail = { status: 400, message: 'temperature is out of range' };
  const { open, asked } = await setUp('claude', ['claude-sonnet-5-5', ...NEXT_YEAR], () => ({ fail }));

  expect(await (await open()).send('go')).toMatchObject({ failure: { code: 'rejected' } });
  expect(asked()).toEqual(['claude-sonnet-5-5']);
});

test('when every listed model is refused, each is tried once and the error stands', async () => {
  const fail = { status: 404, message: 'model not found' };
  const { open, asked } = await setUp('claude', ['claude-sonnet-5-5', 'claude-sonnet-6'], () => ({ fail }));

  expect(await (await open()).send('go')).toMatchObject({ failure: { code: 'rejected' } });
  expect(asked()).toEqual(['claude-sonnet-5-5', 'claude-sonnet-6']);
});

test("the menu is the provider's list of chat models, with the usual ones first", async () => {
  const { open } = await setUp('openai', ['text-embedding-4', 'gpt-7', 'whisper-1', 'gpt-6-luna']);
  const chat = await open({ answer: () => null });

  await chat.command('/model');

  expect(chat.questions[0]).toMatchObject({
    options: ['gpt-6-luna', 'gpt-7', 'auto', 'another id'].map((value) => ({ value })),
  });
});
