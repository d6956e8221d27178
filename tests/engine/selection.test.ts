import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Question } from '../../src/protocol/questions.ts';
import { resultsSent, serverFlags, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const PROJECT_SETTINGS = '.banana/settings.local.json';

const answering = () => modelServer(() => ({ text: 'Hello.' }));

test('a key in the environment is all the set-up that Claude needs', async () => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'Hello.' }], { apiKey: 'sk-ant-test' });

  // The address alone is moved to loopback; it names no provider.
  machine.configure({ providers: { claude: { baseUrl: server.url } } });

  expect(await machine.run(['-p', 'hi'], { env: { ANTHROPIC_API_KEY: ' sk-ant-test\n' } })).toMatchObject({
    code: 0,
  });
  expect(server.requests).toMatchObject([{ wire: 'anthropic', body: { model: 'claude-sonnet-5-5' } }]);
});

test.each([
  ['ANTHROPIC', 'anthropic'],
  ['OPENAI', 'responses'],
])('a key in the environment goes to the gateway that %s_BASE_URL names', async (vendor, wire) => {
  const server = await modelServer([{ text: 'Hello.' }], { apiKey: 'sk-gateway' });
  const env = { [`${vendor}_API_KEY`]: 'sk-gateway', [`${vendor}_BASE_URL`]: server.url };
  const machine = createMachine();

  // Looked at before anything is sent, since without the variable the request would leave this machine.
  expect(JSON.parse((await machine.run(['config'], { env })).stdout).baseUrl).toBe(server.url);
  expect((await machine.run(['-p', 'hi'], { env })).code).toBe(0);
  expect(server.requests[0]?.wire).toBe(wire);
});

test('flags beat the environment, which beats project settings, which beat the config file', async () => {
  const machine = createMachine({ [PROJECT_SETTINGS]: '{"model": "project"}' });
  const server = await answering();
  const env = { BANYA_MAIN_MODEL: 'environment' };

  machine.configure({ provider: 'lmstudio', lmStudioBaseUrl: `${server.url}/v1`, model: 'config' });
  await machine.run(['-p', 'hi', '--trust', '--model', 'flag'], { env });
  await machine.run(['-p', 'hi', '--trust'], { env });
  await machine.run(['-p', 'hi', '--trust']);

  const untrusted = await machine.run(['-p', 'hi']);

  expect(server.requests.map(({ body }) => body.model)).toEqual(['flag', 'environment', 'project', 'config']);
  expect(untrusted.stderr).toMatch(/Ignored .*settings\.local\.json.*--trust/);
});

test.each([
  ['--provider', {}, (url: string) => ['--provider', 'lmstudio', '--llm-url', url]],
  ['an address with a model', {}, (url: string) => ['--llm-url', url, '--llm-model', 'scripted']],
  [
    'project settings',
    { [PROJECT_SETTINGS]: '{"provider": "lmstudio"}' },
    (url: string) => ['--trust', '--llm-url', url],
  ],
])("one provider's keys and model never go to another that is chosen by %s", async (_name, files, flags) => {
  const machine = createMachine(files);
  const server = await answering();

  machine.configure({ provider: 'claude', model: 'claude-opus-5-5', apiKey: 'sk-config' });
  writeFiles(machine.configDirectory, { 'credentials.json': '{"claude": {"apiKey": "sk-saved"}}' });
  await machine.run(['-p', 'hi', ...flags(server.url)], { env: { ANTHROPIC_API_KEY: 'sk-env' } });

  expect(server.requests).toMatchObject([{ wire: 'chat-completions', body: { model: 'scripted' } }]);
  expect(JSON.stringify(server.requests)).not.toMatch(/sk-(config|saved|env)/);
});

test('an address alone moves the configured provider, with its key', async () => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'Hello.' }], { apiKey: 'sk-config' });

  machine.configure({ provider: 'Claude', apiKey: 'sk-config' });

  expect(await machine.run(['-p', 'hi', '--llm-url', server.url.replace('http://', '')])).toMatchObject({
    code: 0,
  });
  expect(server.requests[0]?.wire).toBe('anthropic');
});

test('the --llm flags and their variables reach the server', async () => {
  const machine = createMachine();
  const server = await answering();
  const env = {
    BANANA_MAIN_PROVIDER: 'vllm',
    BANYA_MAIN_ENDPOINT: `${server.url}/v1/`,
    BANYA_MAIN_API_KEY: 'k',
    BANYA_MAIN_TARGET_PORT: '8085',
  };

  await machine.run([
    '-p',
    'hi',
    '--llm-backend',
    'llm-server',
    ...serverFlags(server),
    '--llm-key',
    'k',
    '--llm-target-port',
    '8085',
  ]);
  await machine.run(['-p', 'hi'], { env });

  expect(server.requests).toMatchObject(
    Array(2).fill({ headers: { authorization: 'Bearer k', 'x-target-port': '8085' } }),
  );
});

test('a saved provider that is not known falls back to Ollama, without its key', async () => {
  const machine = createMachine();
  const server = await answering();

  machine.configure({
    provider: 'acme',
    model: 'acme-1',
    apiKey: 'sk-acme',
    providers: { ollama: { baseUrl: server.url } },
  });

  expect((await machine.run(['-p', 'hi'])).stderr).toContain('"acme" is not known');
  expect(server.requests).toMatchObject([{ wire: 'ollama', body: { model: 'scripted' } }]);
  expect(JSON.stringify(server.requests)).not.toContain('sk-acme');
});

test.each([
  [[], /No model is set up/],
  [['--provider', 'acme'], /no provider "acme".*claude, openai/],
  [['--provider', 'claude'], /needs a key\. Set ANTHROPIC_API_KEY/],
  [['--provider', 'vllm'], /needs an address/],
  [['--llm-url', 'ftp://127.0.0.1', '--llm-model', 'm'], /not a server address/],
  [
    ['--llm-url', 'http://127.0.0.1:9', '--llm-model', 'm', '--llm-key', 'a\nb'],
    /characters that no key has/,
  ],
  [['--llm-url', 'http://127.0.0.1:9', '--llm-model', 'm', '--llm-target-port', 'x'], /not a port/],
])('%j is refused in one line that says what to do', async (flags, message) => {
  const result = await createMachine().run(['run', '--prompt', 'hi', ...flags]);

  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(result.stderr.trim()).not.toContain('\n');
});

test('commands do not inherit the keys to models', async () => {
  const server = await modelServer([{ calls: [shell('env')] }, { text: 'Done.' }]);
  const env = {
    ANTHROPIC_API_KEY: 'sk-one',
    BANYA_MAIN_API_KEY: 'sk-two',
    GEMINI_KEY: 'sk-two',
    ANTHROPIC_AUTH_TOKEN: 'sk-two',
    MY_SETTING: 'kept',
  };

  await (await openChat(createMachine(), server, { yolo: true, env })).send('go');

  expect(resultsSent(server)[0]).toContain('MY_SETTING=kept');
  expect(resultsSent(server)[0]).not.toMatch(/sk-one|sk-two/);
});

test("set-up saves the key apart from the config, and keeps the earlier provider's key as its own", async () => {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Hello.' }), {
    apiKey: 'sk-new',
    models: ['small', 'large'],
  });
  const answers = ['llm-server', 'not an address', 'llm-server', server.url, 'sk-new', 'large'];
  const answer = (_question: Question) => answers.shift();
  const saved = (name: string) => JSON.parse(readFileSync(join(machine.configDirectory, name), 'utf8'));

  machine.configure({ provider: 'claude', apiKey: 'sk-old', plugin: { kept: true } });

  const chat = await openChat(machine, server, { choice: {}, answer });

  await chat.command('/provider');

  expect((await chat.send('hi')).outcome).toBe('done');
  expect(chat.notices).toContainEqual(expect.stringContaining('not a server address'));
  expect(saved('config.json')).toEqual({
    provider: 'llm-server',
    model: 'large',
    plugin: { kept: true },
    providers: { 'llm-server': { baseUrl: server.url } },
  });
  expect(saved('credentials.json')).toEqual({
    claude: { apiKey: 'sk-old' },
    'llm-server': { apiKey: 'sk-new' },
  });
  expect(statSync(join(machine.configDirectory, 'credentials.json')).mode & 0o777).toBe(0o600);
  expect(await machine.run(['-p', 'hi'])).toMatchObject({ code: 0, stdout: 'Hello.\n' });
});
