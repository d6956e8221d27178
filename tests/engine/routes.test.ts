import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jwtVerify } from 'jose/jwt/verify';
import { describe, expect, test } from 'vitest';
import { loadWithoutAsking } from '../../src/engine/configuration/configuration.ts';
import { commandEnvironment } from '../../src/engine/configuration/keys.ts';
import { serverFor } from '../../src/engine/models/connection.ts';
import { selectModel } from '../../src/engine/models/selection.ts';
import { addressOf } from '../../src/providers/address.ts';
import { routeFor } from '../../src/providers/vendors/clouds/addresses.ts';
import { createProvider } from '../../src/providers/vendors/connect.ts';
import { ask, rawServer, user } from '../providers/conversation.ts';
import { read, resultsSent } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const KEY = 'key-of-this-route-0123456789';
const fine = () => ({ text: 'Fine.' });

/** Works out what a run would use, and sends nothing. */
async function resolve(env: object, choice = {}, config = {}, machine = createMachine()) {
  machine.configure(config);

  const host = { env: { ...machine.env, ...env }, cwd: machine.project, home: machine.home };
  const configuration = await loadWithoutAsking({ host, choice, interactive: false });
  const selection = await selectModel(configuration);
  const connection = () => ({
    ...serverFor(configuration, selection, new AbortController().signal),
    model: selection.model,
  });

  return { configuration, selection, connection, provider: () => createProvider(connection()) };
}

const keyPair = generateKeyPairSync('rsa', { modulusLength: 2048 });

/** A service account's key file, and a token endpoint that checks what it signs. */
async function googleLogin({ tokens = [KEY], lifetime = 3600, file = {} } = {}) {
  const endpoint = await rawServer(async (response, _, count) => {
    const form = new URLSearchParams(endpoint.requests[count - 1].body);
    const isValid = await jwtVerify(form.get('assertion') ?? '', keyPair.publicKey, {
      issuer: 'robot@shop.example',
      audience: `${endpoint.url}/token`,
    }).then(
      ({ payload }) => payload.scope === 'https://www.googleapis.com/auth/cloud-platform',
      () => form.get('grant_type') === 'refresh_token' && form.get('refresh_token') === 'still-good',
    );
    const token = { access_token: tokens[count - 1] ?? tokens.at(-1), expires_in: lifetime };

    response.writeHead(isValid ? 200 : 400).end(JSON.stringify(isValid ? token : { error: 'invalid_grant' }));
  });
  const { home } = createMachine();
  const credentials = {
    type: 'service_account',
    project_id: 'shop',
    client_email: 'robot@shop.example',
    private_key: keyPair.privateKey.export({ type: 'pkcs8', format: 'pem' }),
    token_uri: `${endpoint.url}/token`,
    ...file,
  };

  writeFiles(home, { 'key.json': `\uFEFF${JSON.stringify(credentials)}` });

  return { endpoint, env: { GOOGLE_APPLICATION_CREDENTIALS: join(home, 'key.json') } };
}

const VERTEX = '/v1/projects/shop/locations/global/publishers';

describe.each([
  { route: 'xai', variable: 'XAI_API_KEY', root: '', path: '/v1/responses' },
  { route: 'groq', variable: 'GROQ_API_KEY', root: '/openai/v1', path: '/openai/v1/chat/completions' },
  {
    route: 'zai',
    variable: 'ZHIPU_API_KEY',
    root: '/api/paas/v4',
    path: '/api/paas/v4/chat/completions',
    sent: { body: { thinking: { type: 'enabled', clear_thinking: false }, tool_stream: true } },
  },
  { route: 'cerebras', variable: 'CEREBRAS_API_KEY', root: '', path: '/v1/chat/completions' },
  {
    route: 'together',
    variable: 'TOGETHER_API_KEY',
    root: '',
    path: '/v1/chat/completions',
    sent: { body: { reasoning: { enabled: true } } },
  },
  {
    route: 'fireworks',
    variable: 'FIREWORKS_API_KEY',
    root: '/inference',
    path: '/inference/v1/chat/completions',
    sent: { headers: { 'x-session-affinity': expect.any(String) } },
  },
  { route: 'minimax', variable: 'MINIMAX_API_KEY', root: '/anthropic', path: '/anthropic/v1/messages' },
  { route: 'kimi-code', variable: 'KIMI_API_KEY', root: '/coding/v1', path: '/coding/v1/chat/completions' },
  { route: 'azure', variable: 'AZURE_OPENAI_API_KEY', root: '', path: '/openai/v1/responses', model: 'mine' },
  {
    route: 'bedrock',
    variable: 'AWS_BEARER_TOKEN_BEDROCK',
    root: '/openai/v1',
    path: '/anthropic/v1/messages',
  },
  {
    route: 'bedrock',
    variable: 'AWS_BEARER_TOKEN_BEDROCK',
    root: '',
    path: '/openai/v1/responses',
    model: 'global.openai.gpt-6.2-sol',
  },
  { route: 'vertex', root: '', path: `${VERTEX}/google/models/gemini-3.8-flash:streamGenerateContent` },
  {
    route: 'vertex',
    root: `${VERTEX}/google`,
    path: `${VERTEX}/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict`,
    model: 'claude-haiku-4-5@20251001',
  },
] as const)('$route at $path', ({ route, variable, root, path, model, sent }) => {
  const credentials = async () => (variable ? { [variable]: KEY } : (await googleLogin()).env);
  const choiceAt = (url: string) => ({ provider: route, baseUrl: url + root, model });

  test('completes a turn with a tool call, and gets no key but its own', async () => {
    // These two stream their reasoning in a field that the scripted server does not write.
    const reasoning = route === 'groq' || route === 'cerebras' ? undefined : 'I should look.';
    const server = await modelServer([{ reasoning, calls: [read('note.txt')] }, fine()], {
      route,
      apiKey: KEY,
    });
    const others = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_WORKSPACE_ID', 'OPENAI_API_KEY'];
    const env = {
      ...Object.fromEntries(others.map((name) => [name, 'foreign'])),
      ANTHROPIC_CUSTOM_HEADERS: 'X-Team: foreign',
      ...(await credentials()),
    };
    const machine = createMachine({ 'note.txt': 'ripe' });
    const chat = await openChat(machine, server, { choice: choiceAt(server.url), env });

    await chat.send('Read the note.');

    expect(chat.events.filter(({ type }) => type === 'error')).toEqual([]);
    expect(server.requests).toMatchObject([{ path }, { path, ...sent }]);
    expect(resultsSent(server)).toEqual([expect.stringContaining('ripe')]);
    expect(JSON.stringify(server.requests[1].headers)).not.toContain('foreign');
  });

  test('tells a bad key from a prompt that is too long', async () => {
    const env = await credentials();
    const locked = await modelServer(fine, { route, apiKey: 'another' });
    const small = await modelServer(fine, { route, apiKey: KEY, contextLength: 1000 });

    await expect(ask((await resolve(env, choiceAt(locked.url))).provider())).rejects.toMatchObject({
      code: 'auth',
    });
    await expect(
      ask((await resolve(env, choiceAt(small.url))).provider(), [user('word '.repeat(1000))]),
    ).rejects.toMatchObject({ code: 'context_overflow' });
  });
});

describe('addresses', () => {
  test.each([
    ['groq', {}, { baseUrl: 'https://api.groq.com' }, 'https://api.groq.com/openai/v1/x'],
    ['azure', { AZURE_OPENAI_RESOURCE_NAME: 'Shop' }, {}, 'https://shop.openai.azure.com/openai/v1/x'],
    [
      'azure',
      {
        AZURE_OPENAI_ENDPOINT:
          'https://a.openai.azure.com/openai/deployments/b/chat/completions?api-version=2025-01-01',
      },
      {},
      'https://a.openai.azure.com/openai/v1/x',
    ],
    [
      'bedrock',
      { AWS_REGION: 'eu-west-1' },
      { model: 'eu.anthropic.claude-sonnet-5-5' },
      'https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1/x',
    ],
    ['bedrock', { AWS_REGION: 'eu-west-1' }, {}, 'https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/x'],
    [
      'bedrock',
      { AWS_DEFAULT_REGION: 'us-east-2' },
      { model: 'us.openai.gpt-6-sol' },
      'https://bedrock-runtime.us-east-2.amazonaws.com/openai/v1/x',
    ],
  ])('%s with %j and %j', async (provider, env, choice, url) => {
    const { connection } = await resolve(env, { provider, apiKey: KEY, ...choice });

    expect(addressOf(routeFor(connection())).urlOf('x').href).toBe(url);
  });

  test.each([
    ['', 'aiplatform.googleapis.com'],
    ['eu', 'aiplatform.eu.rep.googleapis.com'],
    ['us-east5', 'us-east5-aiplatform.googleapis.com'],
  ])('Vertex in "%s" is at %s', async (location, host) => {
    const { selection } = await resolve({ GOOGLE_CLOUD_LOCATION: location }, { provider: 'vertex' });

    expect(selection.baseUrl).toBe(`https://${host}/v1`);
  });

  test.each([
    ['bedrock', { AWS_BEARER_TOKEN_BEDROCK: KEY }, /Set AWS_REGION/],
    ['bedrock', { AWS_REGION: 'us-east-1' }, /Set AWS_BEARER_TOKEN_BEDROCK/],
    ['bedrock', { AWS_REGION: 'US East (Ohio)' }, /AWS_REGION must be/],
    ['azure', { AZURE_OPENAI_API_KEY: KEY }, /Set AZURE_OPENAI_ENDPOINT/],
  ])('%s with only %j says what to set', async (provider, env, message) => {
    await expect(resolve(env, { provider }).then(({ connection }) => connection())).rejects.toThrow(message);
  });
});

describe('credentials that are kept for other tools', () => {
  const env = {
    GROQ_API_KEY: KEY,
    AWS_BEARER_TOKEN_BEDROCK: KEY,
    AWS_REGION: 'us-east-1',
    AZURE_OPENAI_API_KEY: KEY,
    GOOGLE_APPLICATION_CREDENTIALS: '/key.json',
  };

  test('choose no provider, and a new key does not displace an older choice', async () => {
    const providers = { acme: { baseUrl: 'http://127.0.0.1:1', keyVariable: 'ACME_KEY' } };
    const chosen = async (more: object) =>
      (await resolve({ ...env, ...more }, {}, { providers })).selection?.vendor.id;

    expect(await chosen({})).toBeUndefined();
    expect(await chosen({ XAI_API_KEY: KEY })).toBe('xai');
    expect(await chosen({ XAI_API_KEY: KEY, ACME_KEY: KEY })).toBe('acme');
    expect(await chosen({ ANTHROPIC_AUTH_TOKEN: KEY, OLLAMA_API_KEY: KEY })).toBe('ollama_cloud');
  });

  test('stay in commands until Banana is pointed at their provider', async () => {
    const inherited = async (provider: string) =>
      commandEnvironment((await resolve(env, { provider })).configuration);
    const { GROQ_API_KEY, ...notForVoice } = env;

    expect(await inherited('claude')).toMatchObject(notForVoice);
    expect(await inherited('bedrock')).not.toHaveProperty('AWS_BEARER_TOKEN_BEDROCK');
  });

  test('are shown by set-up, but not where Enter takes them', async () => {
    const google = await googleLogin();
    const questions = [];

    // Set-up is left at its first question.
    await openChat(createMachine(), await modelServer([]), {
      choice: {},
      env: { ...env, ...google.env },
      answer(question) {
        questions.push(question);

        return null;
      },
    }).catch(() => undefined);

    expect(questions[0].options.slice(0, 5)).toMatchObject([
      { value: 'local' },
      ...['groq', 'azure', 'bedrock', 'vertex'].map((value) => ({
        value,
        hint: expect.stringContaining('key found'),
      })),
    ]);
  });
});

test('set-up asks Azure for its address, and the next run goes there with the typed key', async () => {
  const machine = createMachine();
  const server = await modelServer(fine, { route: 'azure', apiKey: KEY });
  const answers = ['azure', server.url, KEY, 'gpt-6-luna', 'off'];

  await openChat(machine, server, { choice: {}, answer: () => answers.shift() ?? null });

  expect(JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8')).provider).toBe(
    'azure',
  );
  expect(await machine.run(['-p', 'hi'])).toMatchObject({ code: 0, stdout: 'Fine.\n' });
});

test.each([
  ['xai', { keyVariable: 'MINE' }, { MINE: 'mine', XAI_API_KEY: KEY }, 'Bearer mine'],
  ['groq', { name: 'Proxy' }, { GROQ_API_KEY: KEY }, undefined],
  ['minimax', {}, {}, undefined],
  ['vertex', { wire: 'chat-completions' }, {}, undefined],
  ['azure', { models: ['m'] }, { AZURE_OPENAI_API_KEY: KEY }, undefined],
])('a provider that the user added as %s with %j stays theirs', async (id, row, env, authorization) => {
  const server = await modelServer(fine);
  const config = { provider: id, model: 'm', providers: { [id]: { baseUrl: server.url, ...row } } };

  await ask((await resolve(env, {}, config)).provider());

  expect(server.requests[0].path).toBe('/v1/chat/completions');
  expect(server.requests[0].headers.authorization).toBe(authorization);
});

test('a gateway that was added as groq keeps its saved key, and never gets the one for voice', async () => {
  const machine = createMachine();
  const server = await modelServer(fine);
  const config = { provider: 'groq', model: 'm', providers: { groq: { baseUrl: server.url } } };

  writeFiles(machine.configDirectory, { 'credentials.json': '{"groq": {"apiKey": "gateway"}}' });
  await ask((await resolve({ GROQ_API_KEY: KEY }, {}, config, machine)).provider());

  expect(server.requests[0].headers.authorization).toBe('Bearer gateway');
});

test("a server's headers do not follow it to the new address that set-up saves", async () => {
  const machine = createMachine();
  const server = await modelServer(fine);
  const answers = ['llm-server', server.url, '', 'scripted', 'off'];

  machine.configure({
    providers: {
      'llm-server': { baseUrl: (await modelServer([], { models: [] })).url, headers: { 'X-Pass': KEY } },
    },
  });
  await openChat(machine, server, { choice: {}, answer: () => answers.shift() ?? null });

  expect((await machine.run(['-p', 'hi'])).code).toBe(0);
  expect(server.requests.map(({ headers }) => headers['x-pass'])).toEqual([undefined, undefined]);
});

describe("Vertex's sign-in", () => {
  const LOGIN = {
    type: 'authorized_user',
    client_id: 'id',
    client_secret: 'secret',
    quota_project_id: 'billed',
  };

  async function vertex(login: Parameters<typeof googleLogin>[0], more = {}) {
    const { endpoint, env } = await googleLogin(login);
    const options = { route: 'vertex' as const, apiKey: KEY };
    const server = await modelServer(fine, options);
    const { provider } = await resolve({ ...env, ...more }, { provider: 'vertex', baseUrl: server.url });

    return { endpoint, server, options, provider: provider() };
  }

  test.each([
    [3600, 1],
    [60, 2],
  ])('a token that lasts %i s is fetched %i times for two requests', async (lifetime, count) => {
    const { provider, endpoint } = await vertex({ lifetime });

    await ask(provider);
    await ask(provider);

    expect(endpoint.requests).toHaveLength(count);
  });

  test('the built program signs in', async () => {
    const { env } = await googleLogin();
    const server = await modelServer(fine, { route: 'vertex', apiKey: KEY });
    const run = await createMachine().run(['-p', 'hi', '--provider', 'vertex', '--llm-url', server.url], {
      env,
    });

    expect(run).toMatchObject({ code: 0, stdout: 'Fine.\n' });
  });

  test('a token that is revoked early is replaced', async () => {
    const { provider, server, options } = await vertex({ tokens: [KEY, 'second'] });

    await ask(provider);
    options.apiKey = 'second';
    await ask(provider);

    expect(server.requests[1].headers.authorization).toBe('Bearer second');
  });

  test("gcloud's login works, in the project and location that the environment names", async () => {
    const { provider, server } = await vertex(
      { file: { ...LOGIN, refresh_token: 'still-good' } },
      { GOOGLE_CLOUD_PROJECT: 'other', GOOGLE_CLOUD_LOCATION: 'us-east5' },
    );

    await ask(provider);

    expect(server.requests[0].path).toContain('/projects/other/locations/us-east5/');
    expect(server.requests[0].headers['x-goog-user-project']).toBe('billed');
  });

  test.each([
    [{ ...LOGIN, refresh_token: 'revoked' }, {}, /Google refused the credentials in .*key\.json/],
    [{ private_key: 'cut short' }, {}, /private key in .* is damaged/],
    [{ type: 'external_account' }, {}, /need an access token/],
    [{ project_id: undefined }, {}, /Set GOOGLE_CLOUD_PROJECT/],
    [{}, { GOOGLE_APPLICATION_CREDENTIALS: '' }, /Cannot read Google credentials .*ENOENT/],
  ])('a file with %j and %j names the cause', async (file, env, message) => {
    const { provider, server } = await vertex({ file }, env);

    await expect(ask(provider)).rejects.toThrow(message);
    expect(server.requests).toEqual([]);
  });
});

describe('headers', () => {
  async function sentTo(env: object, config = {}) {
    const server = await modelServer(fine);

    await ask((await resolve({ ANTHROPIC_BASE_URL: server.url, ...env }, {}, config)).provider());

    return server.requests[0].headers;
  }

  test("Claude gets Anthropic's token, workspace and custom headers", async () => {
    const headers = await sentTo({
      ANTHROPIC_AUTH_TOKEN: KEY,
      ANTHROPIC_WORKSPACE_ID: 'wrkspc_1',
      ANTHROPIC_CUSTOM_HEADERS: 'X-Origin: https://a:1\r\n\r\nX-Empty:\nno colon\n X-Team : red ',
    });

    expect(headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      'anthropic-workspace-id': 'wrkspc_1',
      'x-origin': 'https://a:1',
      'x-team': 'red',
    });
    expect(Object.keys(headers).join()).not.toMatch(/x-api-key|x-empty/);
  });

  test('a key beats the token, and an empty workspace is not sent', async () => {
    const headers = await sentTo({
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_AUTH_TOKEN: 't',
      ANTHROPIC_WORKSPACE_ID: ' ',
    });

    expect(headers['x-api-key']).toBe(KEY);
    expect(Object.keys(headers).join()).not.toMatch(/authorization|workspace/);
  });

  test.each([
    [{ 'X Team': 'red' }, /in its name/],
    [{ 'X-Team': 'red\nX-Other: blue' }, /x-team .* line break/],
    [{ 'Content-Length': '1' }, /cannot be set/],
  ])('%j is refused', async (headers, message) => {
    await expect(sentTo({ ANTHROPIC_API_KEY: KEY }, { providers: { claude: { headers } } })).rejects.toThrow(
      message,
    );
  });

  test('those saved for one server do not go to another', async () => {
    const providers = { 'llm-server': { baseUrl: 'http://127.0.0.1:1', headers: { 'X-Pass': KEY } } };
    const { selection } = await resolve({}, { baseUrl: 'http://127.0.0.1:2', model: 'm' }, { providers });

    expect(selection.headers).toEqual({});
  });

  test('their values reach the server, and no error, result or report', async () => {
    const machine = createMachine({ 'note.txt': `pass ${KEY}` });
    const server = await modelServer([
      { calls: [read('note.txt')] },
      { fail: { status: 401, message: `${KEY} and token-of-claude are wrong` } },
    ]);
    const env = { ANTHROPIC_AUTH_TOKEN: 'token-of-claude' };

    machine.configure({
      providers: { claude: { baseUrl: server.url, headers: { 'X-Gate': `Bearer ${KEY}` } } },
    });

    const run = await machine.run(['-p', 'Read the note.'], { env });

    expect(server.requests[0].headers['x-gate']).toBe(`Bearer ${KEY}`);
    expect(resultsSent(server)[0]).toContain('pass [the value of X-Gate');
    expect(run.stderr).toContain('[hidden] and [hidden] are wrong');
    expect(JSON.parse((await machine.run(['config'], { env })).stdout).providers.claude.headers).toEqual({
      'X-Gate': '****',
    });
  });
});
