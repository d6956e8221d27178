import { lstatSync, readdirSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../src/protocol/messages.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { accessToken, codexHome, surroundingsWith } from './codex-home.ts';
import { ask, connect, firstRetry, rawServer } from './conversation.ts';

const LOGIN = 'npx -y @openai/codex login';
const RENEWED = accessToken('second');
const GRANT = JSON.stringify({ access_token: RENEWED, refresh_token: 'refresh-2', expires_in: 3600 });
const fine = () => ({ text: 'Fine' });

async function signedIn({
  token = accessToken('first'),
  accepts = token,
  script = fine,
  grant = (response) => response.end(GRANT),
}) {
  const tokenServer = await rawServer(grant);
  const server = await modelServer(script, { apiKey: accepts });
  const home = codexHome(tokenServer.url, token);
  const open = (providerHost = home.providerHost) =>
    connect('chatgpt', `${server.url}/backend-api/codex`, { providerHost });

  return { tokenServer, server, home, open };
}

test('a request carries the login, and the system prompt as its first item', async () => {
  const { server, tokenServer, open } = await signedIn({});

  await ask(open());

  expect(server.requests[0]).toMatchObject({
    path: '/backend-api/codex/responses',
    headers: {
      'chatgpt-account-id': 'account-1',
      'openai-beta': 'responses=experimental',
      originator: 'banana',
    },
    body: {
      store: false,
      instructions: '',
      input: [{ role: 'developer', content: 'Be brief.' }, { role: 'user' }],
    },
  });
  expect(tokenServer.requests).toEqual([]);
});

test.each(['chat-1', 'x'.repeat(80)])(
  'the cache is named alike in the header and the body',
  async (chatId) => {
    const { server, open } = await signedIn({});
    const named = (request, signal) => open()({ ...request, chatId }, signal);

    await ask(named);

    const { headers, body } = server.requests[0];

    expect(headers['session-id']).toBe(body.prompt_cache_key);
    expect(body.prompt_cache_key).toMatch(chatId.length > 64 ? /^\w{1,64}$/ : chatId);
  },
);

test('CODEX_HOME is followed, a byte order mark ignored, and the account read from the token', async () => {
  const token = accessToken('first');
  const { server, home, open } = await signedIn({ token });
  const elsewhere = surroundingsWith({ ...home.providerHost.env, CODEX_HOME: dirname(home.path) });

  writeFileSync(home.path, `\ufeff${JSON.stringify({ tokens: { access_token: token } })}\r\n`);
  await ask(open(elsewhere));

  expect(server.requests[0].headers['chatgpt-account-id']).toBe('account-in-token');
});

test.each([
  ['is about to expire', 60, 1],
  ['is refused', 3600, 2],
])('a token that %s is renewed, and the rest of the file kept', async (_, secondsLeft, requests) => {
  const { server, tokenServer, home, open } = await signedIn({
    token: accessToken('first', secondsLeft),
    accepts: RENEWED,
  });

  expect(textOf((await ask(open())).message)).toBe('Fine');
  expect(server.requests).toHaveLength(requests);
  expect(tokenServer.requests.map(({ body }) => body)).toEqual([
    'grant_type=refresh_token&refresh_token=refresh-1&client_id=app_EMoamEEZ73f0CkXaXp7hrann',
  ]);
  expect(home.read()).toEqual({
    auth_mode: 'chatgpt',
    OPENAI_API_KEY: null,
    tokens: { id_token: 'id-1', access_token: RENEWED, refresh_token: 'refresh-2', account_id: 'account-1' },
    last_refresh: expect.stringMatching(/^\d{4}-.*Z$/),
  });
  expect(statSync(home.path).mode & 0o777).toBe(0o600);
  expect(readdirSync(dirname(home.path))).toEqual(['auth.json']);
});

test('chats that find the token expired at once spend the refresh token once', async () => {
  const { tokenServer, open } = await signedIn({ token: accessToken('first', -1), accepts: RENEWED });

  await Promise.all([ask(open()), ask(open()), ask(open())]);

  expect(tokenServer.requests).toHaveLength(1);
});

test('a login file that is a symlink stays one', async () => {
  const { home, open } = await signedIn({ accepts: RENEWED });
  const target = join(home.providerHost.home, 'kept.json');

  renameSync(home.path, target);
  symlinkSync(target, home.path);
  await ask(open());

  expect(lstatSync(home.path).isSymbolicLink()).toBe(true);
  expect(home.read().tokens.refresh_token).toBe('refresh-2');
});

test('a token that Codex renewed at the same moment is used', async () => {
  const { home, open } = await signedIn({
    accepts: RENEWED,
    grant(response) {
      home.save(RENEWED);
      response.writeHead(401).end('{"error":{"code":"refresh_token_reused"}}');
    },
  });

  expect(textOf((await ask(open())).message)).toBe('Fine');
});

test('an interrupt during a refresh returns at once, and the new tokens are still saved', async () => {
  const waiting = [];
  const { home, open } = await signedIn({ accepts: RENEWED, grant: (response) => waiting.push(response) });
  const controller = new AbortController();
  const outcome = ask(open(), undefined, controller.signal).catch((error) => error.message);

  await expect.poll(() => waiting.length, { timeout: 10_000 }).toBe(1);
  controller.abort(new Error('stopped'));

  expect(await outcome).toBe('stopped');

  waiting[0].end(GRANT);
  await expect.poll(() => home.read().tokens.refresh_token, { timeout: 10_000 }).toBe('refresh-2');
  await expect.poll(() => readdirSync(dirname(home.path)), { timeout: 10_000 }).toEqual(['auth.json']);
});

test('while sign-in is down, a token that still works is used and an expired one waits', async () => {
  const grant = (response) => response.writeHead(503).end();
  const working = await signedIn({ token: accessToken('first', 120), grant });
  const expired = await signedIn({ token: accessToken('first', -1), grant });

  expect(textOf((await ask(working.open())).message)).toBe('Fine');
  expect((await firstRetry(expired.open())).reason).toBe('ChatGPT sign-in answered 503');
});

test.each([
  ['a revoked login', (response) => response.writeHead(400).end('{"error":"refresh-1 is spent"}'), LOGIN],
  ['a token that is refused again', (response) => response.end(GRANT), LOGIN],
  ['a broken answer', (response) => response.end(GRANT.slice(0, -1)), 'unexpected answer'],
])('%s gives one line without any token', async (_, grant, remedy) => {
  const { tokenServer, open } = await signedIn({ accepts: 'nothing', grant });
  const { message } = await ask(open()).catch((error) => error);

  expect(message).toContain(remedy);
  expect(message).not.toMatch(/refresh-\d|header\.|\n/);
  expect(tokenServer.requests).toHaveLength(1);
});

test.each([
  [undefined, 'There is no ChatGPT login in'],
  ['{"OPENAI_API_KEY":"sk-secret","tokens":null}', 'holds no ChatGPT login'],
  ['{"tokens":{"access_token":sk-secret', 'not JSON'],
])('the login file %s says how to sign in', async (text, cause) => {
  const { server, home, open } = await signedIn({});

  if (text) {
    writeFileSync(home.path, text);
  } else {
    renameSync(home.path, `${home.path}.old`);
  }

  const error = await ask(open()).catch((failure) => failure);

  expect(error).toMatchObject({ code: 'auth', message: expect.stringContaining(cause) });
  expect(error.message).toContain(LOGIN);
  expect(error.message).not.toContain('sk-secret');
  expect(server.requests).toEqual([]);
});

test('a backend that demands instructions gets them from then on', async () => {
  const { server, open } = await signedIn({
    script: ({ body }) =>
      body.instructions ? fine() : { fail: { status: 400, message: 'Instructions are required' } },
  });
  const provider = open();

  await ask(provider);
  await ask(provider);

  expect(server.requests.map(({ body, system }) => [body.instructions, system])).toEqual([
    ['', 'Be brief.'],
    ['Be brief.', 'Be brief.'],
    ['Be brief.', 'Be brief.'],
  ]);
});

test('the built program renews the login and answers', async () => {
  const { server, home } = await signedIn({ accepts: RENEWED });
  const flags = ['--provider', 'chatgpt', '--llm-url', server.url];
  const env = { ...home.providerHost.env, CODEX_HOME: dirname(home.path) };
  const { code, stdout } = await createMachine().run(['run', '--prompt', 'Hi', ...flags], { env });

  expect(code).toBe(0);
  expect(stdout).not.toMatch(/header\.|refresh-\d/);
  expect(server.requests.at(-1).headers.authorization).toBe(`Bearer ${RENEWED}`);
  expect(home.read().tokens.refresh_token).toBe('refresh-2');
});
