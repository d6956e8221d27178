import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Answer, Question } from '../../../src/protocol/questions.ts';
import { accessToken } from '../../providers/codex-home.ts';
import { listen } from '../../providers/embedded/hub.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { ModelServer } from '../../support/model-server/index.ts';

const OK = () => ({ text: 'OK' });
/** Takes a menu's first option. */
const ENTER = Symbol('Enter');

const optionsOf = (question?: Question) => (question?.kind === 'select' ? question.options : []);

function setUp(moved: Record<string, string> = {}) {
  const machine = createMachine();
  const providers = Object.fromEntries(Object.entries(moved).map(([id, baseUrl]) => [id, { baseUrl }]));

  machine.configure({ providers });

  return {
    machine,
    saved: (name = 'config.json') => JSON.parse(readFileSync(join(machine.configDirectory, name), 'utf8')),

    async start(server: ModelServer, answers: (Answer | typeof ENTER)[], env = {}) {
      const answer = (question: Question) => {
        const next = answers.shift() ?? null;

        return next === ENTER ? optionsOf(question)[0]?.value : next;
      };
      const chat = await openChat(machine, server, { choice: {}, answer, env });

      expect(answers).toEqual([]);

      return chat;
    },
  };
}

test.each(['127.0.0.1', '0.0.0.0', 'http://127.0.0.1', ''])(
  'an Ollama at OLLAMA_HOST=%s:port with one chat model is set up by Enter twice',
  async (host) => {
    const server = await modelServer(OK, { models: ['nomic-embed-text', 'qwen3'] });
    const { start, saved } = setUp();
    const { port } = new URL(server.url);
    const chat = await start(server, [ENTER, ENTER], { OLLAMA_HOST: `${host}:${port}` });

    expect(chat.questions).toHaveLength(2);
    expect(server.requests).toMatchObject([{ wire: 'ollama', toolNames: [] }]);
    expect(saved()).toEqual({
      provider: 'ollama',
      model: 'qwen3',
      useBananaGuard: true,
      providers: { ollama: { baseUrl: expect.stringContaining(port) } },
    });
  },
);

test('saved keys and running servers come first, then the embedded model; a hung server or a web page is passed over', async () => {
  const server = await modelServer(OK, { models: ['deepseek-flash', 'two'] });
  const { machine, start } = setUp({
    deepseek: server.url,
    lmstudio: server.url,
    ollama: await listen(() => {}),
    'llm-server': await listen((_request, response) => response.end('<html>')),
  });

  writeFiles(machine.configDirectory, { 'credentials.json': '{"deepseek": {"apiKey": "sk-saved"}}' });

  const chat = await start(server, [ENTER, 'auto', 'off']);

  expect(optionsOf(chat.questions[0]).slice(0, 3)).toMatchObject([
    { label: 'DeepSeek', hint: expect.stringContaining('key found in') },
    { label: 'LM Studio', hint: `running at ${server.url} with 2 models` },
    { value: 'local' },
  ]);
  expect(server.requests).toMatchObject([{ body: { model: 'deepseek-flash' } }]);
  expect(chat.status).toMatchObject({ provider: 'deepseek', model: 'auto' });
});

test('/provider puts a key in the environment first, and names the variable but not the key', async () => {
  const server = await modelServer(OK);
  const chat = await openChat(createMachine(), server, { answer: () => null, env: { GEMINI_KEY: 'sk-env' } });

  await chat.command('/provider');

  expect(optionsOf(chat.questions[0])[0]).toEqual({
    value: 'gemini',
    label: 'Google Gemini',
    hint: 'key found in GEMINI_KEY',
  });
});

test("a wrong key is named and asked for again, and Claude's cache lifetime holds from the first turn", async () => {
  const server = await modelServer(OK, { apiKey: 'sk-right' });
  const { start, saved } = setUp({ claude: server.url });
  const chat = await start(server, ['claude', 'sk-wrong', ENTER, ENTER, ' "sk-right" ', ENTER, 'on', ENTER]);

  await chat.send('go');

  expect(chat.notices).toContainEqual(expect.stringContaining('Incorrect API key'));
  expect(JSON.stringify(chat.events)).not.toMatch(/sk-(wrong|right)/);
  expect(saved('credentials.json')).toEqual({ claude: { apiKey: 'sk-right' } });
  expect(saved()).toMatchObject({ useExtendedCache: true, useBananaGuard: true });
  expect(server.requests.at(-1)?.raw).toContain('"ttl":"1h"');
});

test('an outage is reported after one request, and the choice can be tried again or kept', async () => {
  const server = await modelServer(() => ({ fail: { status: 503, message: 'Down for repairs' } }));
  const { start, saved } = setUp({ lmstudio: server.url });
  const chat = await start(server, [ENTER, ENTER, 'keep', 'off']);

  expect(server.requests).toHaveLength(2);
  expect(chat.notices).toEqual(Array(2).fill(expect.stringContaining('Down for repairs')));
  expect(saved()).toMatchObject({ provider: 'lmstudio', useBananaGuard: false });
});

test('giving up after a failed test saves nothing', async () => {
  const server = await modelServer(OK, { apiKey: 'sk-right' });
  const { machine, start, saved } = setUp({ openai: server.url });

  await expect(start(server, ['openai', ENTER, 'sk-wrong', ENTER, 'other'])).rejects.toThrow(
    'No model is set up',
  );
  expect(server.requests).toHaveLength(1);
  expect(saved().provider).toBeUndefined();
  expect(existsSync(join(machine.configDirectory, 'credentials.json'))).toBe(false);
});

test('the ChatGPT login is run on request, what it prints is shown, and one that fails leads back to the menu', async () => {
  const server = await modelServer(OK);
  const { machine, start, saved } = setUp({ chatgpt: `${server.url}/backend-api/codex` });
  const login = JSON.stringify({ tokens: { access_token: accessToken('first'), account_id: 'account' } });
  const script = `#!/bin/sh
[ -e tried ] || { : > tried; echo 'Port in use' >&2; exit 1; }
echo "Ran $*"
echo '${login}' > .codex/auth.json
`;

  writeFiles(machine.home, { 'bin/npx': script, '.codex/config.toml': '' });
  chmodSync(join(machine.home, 'bin/npx'), 0o755);

  const signIn = ['openai', 'chatgpt', ENTER] as const;
  const chat = await start(server, [...signIn, ...signIn, ENTER, ENTER], { PATH: join(machine.home, 'bin') });

  expect(chat.notices.slice(0, 3)).toEqual([
    'Port in use',
    expect.stringContaining('There is no ChatGPT login'),
    'Ran -y @openai/codex login',
  ]);
  expect(server.requests).toMatchObject([{ headers: { 'chatgpt-account-id': 'account' } }]);
  expect(saved().provider).toBe('chatgpt');
});
