import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApi } from '../../support/api.ts';
import { serverFlags, write } from '../../support/calls.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { serveInProcess } from './in-process.ts';

function saved({ configDirectory }: { configDirectory: string }, name = 'config.json') {
  return JSON.parse(readFileSync(join(configDirectory, name), 'utf8'));
}

test('secrets are masked, and sending the masks back overwrites none and saves no flag', async () => {
  const machine = createMachine();
  const config = {
    provider: 'claude',
    apiKey: 'SECRET-1',
    voice: { groqApiKey: 'SECRET-2' },
    imageGen: { baseUrl: 'http://me:SECRET-3@127.0.0.1/?api_key=SECRET-4' },
    plugin: { tokens: [{ token: 'SECRET-5' }] },
  };

  machine.configure(config);

  const api = await startApi(machine, ['--yolo', '--model', 'flagged']);
  const client = await api.connect();
  const { body } = await api.http('/api/config');
  const voice = { ...body.voice, model: 'whisper-large-v3' };
  const reply = await client.request({ type: 'update_config', config: { ...body, voice }, save: true });

  expect(body).toMatchObject({ provider: 'claude', model: 'flagged', yolo: true, apiKey: '****' });
  expect(reply).toEqual({ type: 'config_updated', config: { ...body, voice } });
  expect(JSON.stringify([body, reply])).not.toContain('SECRET');
  expect(saved(machine)).toEqual({ ...config, voice: { groqApiKey: 'SECRET-2', model: 'whisper-large-v3' } });

  const imageGen = { baseUrl: body.imageGen.baseUrl.replace('127.0.0.1', 'localhost') };

  expect((await client.request({ type: 'update_config', config: { imageGen } })).message).toContain('masked');
});

test('a new provider keeps the history and never gets the old key; only save writes, and a load goes back', async () => {
  const machine = createMachine();
  const hello = () => ({ text: 'Hello.', usage: { input: 1_000_000, output: 0 } });
  const [claude, mistral] = [await modelServer(hello), await modelServer(hello)];
  const config = {
    provider: 'claude',
    model: 'first',
    apiKey: 'claude-key',
    providers: { claude: { baseUrl: claude.url }, mistral: { baseUrl: mistral.url } },
    models: { 'claude/first': { price: { input: 1.5, output: 0 } } },
  };

  machine.configure(config);

  const api = await startApi(machine);
  const client = await api.connect();
  const update = (values: object, save?: boolean) =>
    client.request({ type: 'update_config', config: values, save });
  const { sessionId, usage } = await client.chat('Remember quince');

  expect(usage).toEqual({ cost: '1.5000', savings: '0.0000', rawCost: 1.5 });

  await client.request({ type: 'clear_history' });
  await client.chat('Remember medlar');
  await update({ ...(await update({})).config, provider: 'mistral', model: 'second' });
  await client.chat('Which fruit?');

  expect(mistral.requests[0]?.raw).toContain('medlar');
  expect(JSON.stringify(mistral.requests[0]?.headers)).not.toContain('claude-key');
  expect((await api.http('/api/status')).body).toMatchObject({ provider: 'mistral', model: 'second' });
  expect((await update({ provider: 'deepseek' }, true)).message).toContain('needs a key');
  expect(saved(machine)).toEqual(config);

  await update({ provider: 'mistral', model: 'second', apiKey: 'mistral-key' }, true);
  await client.chat('Again');

  expect(mistral.requests[1]?.headers.authorization).toBe('Bearer mistral-key');
  expect(saved(machine)).toEqual({ ...config, provider: 'mistral', model: 'second', apiKey: 'mistral-key' });
  expect(saved(machine, 'credentials.json')).toEqual({ claude: { apiKey: 'claude-key' } });

  await client.request({ type: 'load_session', sessionId });
  await client.chat('And now?');

  expect(claude.requests.at(-1)).toMatchObject({
    body: { model: 'first' },
    headers: { 'x-api-key': 'claude-key' },
    raw: expect.stringContaining('quince'),
  });
});

test('a client sets up a server that has no config, one key at a time', async () => {
  const machine = createMachine();
  const model = await modelServer([{ text: 'Hello.' }], { apiKey: 'typed' });
  const api = await startApi(machine);
  const client = await api.connect();
  const parts = [
    { providers: { mistral: { baseUrl: model.url } } },
    { provider: 'mistral' },
    { apiKey: 'typed' },
    { model: 'scripted' },
  ];

  for (const config of parts) {
    expect((await client.request({ type: 'update_config', config })).type).toBe('config_updated');
  }

  await client.request({ type: 'update_config', config: Object.assign({}, ...parts), save: true });

  expect(await (await api.connect()).chat('Hi')).toMatchObject({ finalResponse: 'Hello.' });
  expect(saved(machine)).toEqual(Object.assign({}, ...parts));
});

test("a loaded chat gets its model back, on the flags' server", async () => {
  const { connect, model } = await serveInProcess(() => ({ text: 'Hello.' }));
  const [first, second] = [await connect(), await connect()];

  await first.request({ type: 'update_config', config: { model: 'other' } });

  const { sessionId } = await first.chat('Hi');

  first.socket.close();
  await second.request({ type: 'load_session', sessionId });
  await second.chat('Hi');

  expect(model.requests.map(({ body }) => body.model)).toEqual(['other', 'other']);
});

test('a faulty update names the fault and changes nothing', async () => {
  const { machine, connect } = await serveInProcess([], { config: { style: 'formal' } });
  const client = await connect();
  const before = await client.request({ type: 'update_config', config: {} });
  const faults: [object, string][] = [
    [{ maxSteps: 'many' }, '"maxSteps" must be of type number'],
    [{ provider: 'nobody' }, 'There is no provider "nobody"'],
    [{ providers: { mine: {} } }, 'providers.mine'],
    [{ permisions: { deny: ['rm'] } }, 'rules go inside "permissions"'],
    [{ notes: 'x'.repeat(300_000) }, '256 KB'],
    [{ notes: JSON.parse(`${'['.repeat(99)}${']'.repeat(99)}`) }, '32 levels'],
  ];

  for (const [fault, words] of faults) {
    const reply = await client.request({
      type: 'update_config',
      config: { yolo: true, ...fault },
      save: true,
    });

    expect(reply.message).toContain(words);
  }

  expect(await client.request({ type: 'update_config', config: {} })).toEqual(before);
  expect(saved(machine)).toEqual({ style: 'formal' });

  await client.request({ type: 'update_config', config: { style: null }, save: true });

  expect(saved(machine)).toEqual({});
});

test('yolo takes effect in the middle of a turn', async () => {
  const { machine, connect } = await serveInProcess([
    { calls: [write('a.txt', 'x')] },
    { calls: [write('b.txt', 'y')] },
    { text: 'Done.' },
  ]);
  const client = await connect();

  client.send({ type: 'chat', text: 'Go' });

  const { ticketId } = await client.until('permission_requested');

  await client.request({ type: 'update_config', config: { yolo: true } });
  client.send({ type: 'permission_response', ticketId, allowed: true });

  expect((await client.until('done', 'permission_requested')).type).toBe('done');
  expect(machine.read('b.txt')).toBe('y');
});

test("the sign-in prints to the server's terminal, and tells the client how it ended", async () => {
  const machine = createMachine();
  const login = JSON.stringify({ tokens: { access_token: 'a', refresh_token: 'r', account_id: 'i' } });

  // Stands in for Codex's program. It fails the first time.
  writeFiles(machine.home, {
    'bin/npx': `#!/bin/sh\necho "Open this for $*"\n[ -d .codex ] || { mkdir .codex; exit 1; }\necho '${login}' > .codex/auth.json\n`,
  });
  chmodSync(join(machine.home, 'bin/npx'), 0o755);

  const api = await startApi(machine, serverFlags(await modelServer([])), {
    PATH: `${join(machine.home, 'bin')}:${machine.env.PATH}`,
  });
  const client = await api.connect();

  expect((await client.request({ type: 'trigger_codex_login' })).type).toBe('codex_login_started');
  expect(await client.next()).toMatchObject({ success: false, error: expect.stringContaining('terminal') });

  await client.request({ type: 'trigger_codex_login' });

  expect(await client.next()).toEqual({ type: 'codex_login_finished', success: true });
  await expect.poll(() => api.output.stderr).toContain('Open this for -y @openai/codex login');
});
