import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listen } from '../providers/embedded/hub.ts';
import { patch, read, resultsSent, serverFlags, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply, Script } from '../support/model-server/index.ts';

const HI = { text: 'Hi.' };
const LONG_KEY = 'sk-ant-0123456789abcdef';
const NO_QUOTA: Reply = { fail: { status: 429, type: 'insufficient_quota', message: 'insufficient_quota' } };

/** Every provider that a test names is moved to the one scripted server. */
async function setUp(
  script: Script,
  config: object,
  options: Parameters<typeof openChat>[2] = {},
  files = {},
) {
  const machine = createMachine({ 'a.txt': 'alpha\n', ...files });
  const server = await modelServer(script);
  const moved = ['claude', 'openai', 'gemini', 'deepseek', 'ollama', 'openrouter'].map((id) => [
    id,
    { baseUrl: server.url },
  ]);

  machine.configure({ providers: Object.fromEntries(moved), ...config });

  return {
    machine,
    server,
    chat: await openChat(machine, server, { choice: {}, ...options }),
    models: () => server.requests.map(({ body }) => body.model),
    saved: () => JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8')),
  };
}

test('/provider keeps the conversation, and each key goes only to its own provider', async () => {
  const answers = ['sk-openai', 'another id', 'gpt-6-luna', '', 'another id', 'claude-sonnet-5-5'];
  const script: Script = ({ messages }) =>
    messages.at(-1)?.role === 'tool' ? HI : { reasoning: 'Hm.', calls: [read('a.txt')] };
  const { chat, server, saved } = await setUp(
    script,
    { provider: 'claude', apiKey: 'sk-claude' },
    { answer: () => answers.shift() },
  );

  await chat.send('one');

  expect((await chat.command('/provider openai')).text).toBe('Now using openai/gpt-6-luna.');
  expect(saved()).toMatchObject({ provider: 'openai', model: 'gpt-6-luna' });

  await chat.send('two');
  await chat.command('/provider claude');
  await chat.send('three');

  const sent = server.requests.map(
    ({ wire, headers }) => `${wire} ${headers['x-api-key'] ?? headers.authorization}`,
  );

  expect(server.refusals).toEqual([]);
  expect(sent.filter((_, index) => index % 2 === 0)).toEqual([
    'anthropic sk-claude',
    'responses Bearer sk-openai',
    'anthropic sk-claude',
  ]);
  expect(resultsSent(server)).toEqual(Array(3).fill(expect.stringContaining('alpha')));
});

test('set-up of OpenRouter warns of a model that cannot call tools, and offers another try', async () => {
  const data = [
    { id: 'maker/talker', supported_parameters: ['temperature'] },
    { id: 'maker/worker', supported_parameters: ['tools'] },
  ];
  const baseUrl = await listen((_request, response) => response.end(JSON.stringify({ data })));
  const answers = ['sk-or', 'maker/talker', false, 'maker/worker'];
  const { chat, saved } = await setUp(
    [],
    { provider: 'llm-server', model: 'm', providers: { 'llm-server': { baseUrl }, openrouter: { baseUrl } } },
    { answer: () => answers.shift() },
  );

  await chat.command('/provider openrouter');

  expect(chat.questions[2]).toMatchObject({
    kind: 'confirm',
    details: expect.stringContaining('maker/talker cannot call tools'),
  });
  expect(saved()).toMatchObject({ provider: 'openrouter', model: 'maker/worker' });
});

test('backing out of /provider changes nothing', async () => {
  const { chat, saved } = await setUp([], { provider: 'claude' }, { answer: () => null });

  expect((await chat.command('/provider openai')).text).toBe('Still using claude/claude-sonnet-5-5.');
  expect(saved().provider).toBe('claude');
});

test('/model switches and saves, and warns of the price of fast mode', async () => {
  const { chat, server, saved } = await setUp([HI], { provider: 'claude' });

  await chat.command('/model claude-opus-4-6-fast');
  await chat.send('one');

  expect(chat.notices).toEqual([expect.stringContaining('6× the price')]);
  expect(server.requests[0]?.body).toMatchObject({ model: 'claude-opus-4-6', speed: 'fast' });
  expect(saved().model).toBe('claude-opus-4-6-fast');
});

test('/model does not save a provider that a flag chose for one run', async () => {
  const { chat, saved } = await setUp([], { provider: 'claude' }, { choice: { provider: 'openai' } });

  await chat.command('/model gpt-6-luna');

  expect([saved().provider, saved().model]).toEqual(['claude', undefined]);
});

test('effort is high by default, and /effort is clamped to what the model takes', async () => {
  const { chat, server } = await setUp([HI, HI], { provider: 'claude', model: 'claude-sonnet-4-6' });

  await chat.send('one');

  expect((await chat.command('/effort XHIGH')).text).toContain('Effort: high, the nearest to xhigh');

  await chat.command('/effort max');
  await chat.send('two');

  expect(server.requests.map(({ body }) => body.output_config)).toEqual([
    { effort: 'high' },
    { effort: 'max' },
  ]);
  await expect(chat.command('/effort huge')).rejects.toThrow('low, medium, high');
});

test.each([
  ['openai', 'gpt-9', 'Effort: high, the nearest to max', '"effort":"high"'],
  ['openrouter', 'any/model', 'Effort: xhigh, the nearest to max', '"effort":"xhigh"'],
  ['gemini', 'gemini-9', 'Effort: high, the nearest to max', '"thinkingLevel":"HIGH"'],
  ['claude', 'claude-opus-9', 'Effort: max.', '"effort":"max"'],
  ['deepseek', 'deepseek-next', 'deepseek-next has no levels', undefined],
])('/effort tells what %s is sent for %s, which the catalogue lacks', async (provider, model, told, sent) => {
  const { chat, server } = await setUp([HI], { provider, model });

  expect((await chat.command('/effort max')).text).toContain(told);

  await chat.send('one');

  expect(/"\w*(effort|thinkingLevel)":"\w+"/.exec(server.requests[0]?.raw ?? '')?.[0]).toBe(sent);
});

test('in Auto Mode the router picks for one turn, seeing recent messages and the warm cache', async () => {
  const pick = (model: string) => ({ text: JSON.stringify({ model, effort: 'low', reason: 'Fits.' }) });
  const script = [
    pick('claude-opus-5-5'),
    { calls: [read('a.txt')] },
    { text: 'x'.repeat(2000) },
    pick('claude-haiku-5-5'),
    HI,
  ];
  const { chat, server, models } = await setUp(script, { provider: 'claude', model: 'auto' });

  await chat.send('hard');
  await chat.command('/debug');
  await chat.send('thanks');

  expect(models()).toEqual([
    'claude-haiku-5-5',
    'claude-opus-5-5',
    'claude-opus-5-5',
    'claude-haiku-5-5',
    'claude-haiku-5-5',
  ]);
  expect(server.requests[1]?.body.output_config).toEqual({ effort: 'low' });
  expect(JSON.parse(server.requests[3]?.messages[0]?.text ?? '')).toMatchObject({
    message: 'thanks',
    warmCache: 'claude-opus-5-5',
    background: [{ text: 'hard' }, { text: 'x'.repeat(1500) }],
  });
  expect(chat.notices).toEqual([
    'Auto: claude-opus-5-5, effort low (Fits.).',
    expect.stringContaining('\nRouter: candidates'),
  ]);
});

test.each<Reply>([{ text: '{"model": "gpt-4o"}' }, { text: 'Opus, I think.' }, { fail: { status: 400 } }])(
  'the reply %j from the router selects the fallback',
  async (reply) => {
    const { chat, models } = await setUp([reply, HI], { provider: 'claude', model: 'auto' });

    expect((await chat.send('go')).outcome).toBe('done');
    expect(models()[1]).toBe('claude-sonnet-5-5');
  },
);

test('a free Gemini key routes among Flash models only, and a local provider has no Auto', async () => {
  const { chat, server } = await setUp([{ text: '{"model": "gemini-4-argon"}' }, HI], {
    provider: 'gemini',
    model: 'auto',
    geminiFreeTier: true,
  });

  await chat.send('go');

  expect(server.requests[0]?.raw).not.toContain('argon');
  expect(server.requests[1]?.path).toContain('gemini-3.8-flash');
  await expect((await setUp([], { provider: 'ollama' })).chat.command('/model auto')).rejects.toThrow(
    'no Auto Mode',
  );
});

test('an exhausted quota carries on down the list of fallbacks, and says so', async () => {
  const config = { provider: 'openai', fallbacks: ['acme', 'deepseek/deepseek-v4-pro', 'ollama'] };
  const { chat, models } = await setUp([NO_QUOTA, NO_QUOTA, HI, HI], config);

  expect((await chat.send('one')).outcome).toBe('done');

  await chat.send('two');

  expect(models()).toEqual(['gpt-6.2-sol', 'deepseek-v4-pro', 'scripted', 'scripted']);
  expect(chat.notices).toEqual([expect.stringContaining('The fallback acme is passed over')]);
  expect(chat.events.flatMap((event) => (event.type === 'retry' ? event.reason : []))).toEqual([
    expect.stringContaining('Carrying on with deepseek/deepseek-v4-pro'),
    expect.stringContaining('Carrying on with ollama/scripted'),
  ]);
  expect(await chat.client.status(chat.id)).toMatchObject({ provider: 'ollama' });
});

test('a lasting outage falls back too', async () => {
  const down: Reply = { fail: { status: 503, headers: { 'retry-after': '0' } } };
  const { chat } = await setUp(({ wire }) => (wire === 'ollama' ? HI : down), {
    provider: 'claude',
    fallbacks: ['ollama'],
  });

  expect((await chat.send('one')).outcome).toBe('done');
});

test.each([
  ['without the list', NO_QUOTA, {}, 'quota'],
  ['for a wrong key', { fail: { status: 401 } }, { fallbacks: ['ollama'] }, 'auth'],
])('there is no fallback %s', async (_name, reply, config, code) => {
  const { chat, server } = await setUp(
    [reply],
    { provider: 'openai', ...config },
    { env: { DEEPSEEK_API_KEY: 'k' } },
  );

  expect(await chat.send('one')).toMatchObject({ failure: { code } });
  expect(server.requests).toHaveLength(1);
});

test('a vendor added in the config is one row, and its key is kept from commands', async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [shell('env')] }, HI], { apiKey: 'sk-acme' });

  machine.configure({
    providers: { acme: { baseUrl: server.url, keyVariable: 'ACME_KEY', models: ['acme-1'] } },
  });

  expect(await machine.run(['-p', 'hi', '--yolo'], { env: { ACME_KEY: 'sk-acme' } })).toMatchObject({
    code: 0,
  });
  expect(server.requests[0]?.body.model).toBe('acme-1');
  expect(resultsSent(server)[0]).not.toContain('ACME_KEY');

  machine.configure({ providers: { acme: { wire: 'smoke', baseUrl: server.url } } });

  expect((await machine.run(['-p', 'hi'])).stderr).toContain('"providers.acme.wire" must be one of');
});

test("a key saved for one's own server is not sent to another", async () => {
  const machine = createMachine();
  const [mine, other] = [await modelServer([HI]), await modelServer([HI])];

  machine.configure({
    provider: 'vllm',
    apiKey: 'sk-mine',
    providers: { 'llm-server': { baseUrl: mine.url } },
  });
  await machine.run(['-p', 'hi', ...serverFlags(mine)]);
  await machine.run(['-p', 'hi', ...serverFlags(other)]);

  expect([mine, other].map(({ requests }) => requests[0]?.headers.authorization)).toEqual([
    'Bearer sk-mine',
    undefined,
  ]);
});

test("a key in the project's .env is not adopted, and a headless run says where its key is from", async () => {
  const { machine, server } = await setUp(
    [HI],
    { provider: 'claude' },
    {},
    { '.env': 'ANTHROPIC_API_KEY=sk-project\n' },
  );
  const { stderr } = await machine.run(['-p', 'hi'], { env: { ANTHROPIC_API_KEY: 'sk-mine' } });

  expect(server.requests[0]?.headers['x-api-key']).toBe('sk-mine');
  expect(stderr).toBe('banana: Using Anthropic Claude with the key from ANTHROPIC_API_KEY.\n');
});

test("a model's key in a file reaches no request, event or log, and the file cannot be saved without it", async () => {
  const content = `KEY=${LONG_KEY}\nPORT=1\n`;
  const script: Script = ({ messages }) =>
    [
      { calls: [read('notes'), shell('cat notes'), patch('notes', 'PORT=1', 'PORT=2')] },
      { calls: [write('notes', messages[3]?.text ?? '')] },
      HI,
    ][messages.filter(({ role }) => role === 'assistant').length] ?? HI;
  const { chat, server, machine } = await setUp(
    script,
    { provider: 'openai' },
    { yolo: true, env: { ANTHROPIC_API_KEY: LONG_KEY } },
    { notes: content },
  );

  await chat.send('go');

  const log = readFileSync(join(machine.configDirectory, 'chats', `${chat.id}.jsonl`), 'utf8');

  expect(resultsSent(server)[1]).toContain('KEY=[an API key');
  expect(JSON.stringify([server.requests, chat.events, log])).not.toContain(LONG_KEY);
  expect(machine.read('notes')).toBe(content.replace('PORT=1', 'PORT=2'));
});

test("even under YOLO, one provider's saved key does not reach another through a command", async () => {
  const calls = [shell('cat ~/.config/banana-code/credentials.json')];
  const { chat, server, machine } = await setUp([{ calls }, HI], { provider: 'openai' }, { yolo: true });

  writeFiles(machine.configDirectory, {
    'credentials.json': JSON.stringify({ claude: { apiKey: LONG_KEY } }),
  });
  await chat.send('go');

  expect(resultsSent(server)[0]).toContain('{"claude":{"apiKey":"[an API key, hidden by Banana]"}}');
});

test('tracing appends each model call to a file by date, and a path that cannot be written fails nothing', async () => {
  const { machine } = await setUp([{ calls: [read('a.txt')] }, HI, HI], { provider: 'claude' });

  await machine.run(['-p', 'go'], { env: { BANYA_LLM_TRACE_PATH: 'traces/deep/' } });

  const [name] = readdirSync(join(machine.project, 'traces/deep'));
  const lines = machine
    .read(`traces/deep/${name}`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const [call] = lines[0].tool_calls;

  expect(name).toBe(`${lines[0].timestamp.slice(0, 10)}.jsonl`);
  expect(call.function).toEqual({ name: 'read_file', arguments: '{"filepath":"a.txt"}' });
  expect(lines[1]).toMatchObject({
    provider: 'claude',
    model: 'claude-sonnet-5-5',
    workspace: machine.project,
    completion: 'Hi.',
    messages: [
      { role: 'system' },
      { role: 'user', content: 'go' },
      { tool_calls: [call] },
      { tool_call_id: call.id },
    ],
  });
  expect((await machine.run(['-p', 'go'], { env: { BANANA_LLM_TRACE_PATH: 'a.txt/trace' } })).code).toBe(0);
});

test("the npm that installs the embedded model's runtime gets no key to a model", async () => {
  const machine = createMachine({ 'a.gguf': 'GGUF' });
  const env = { PATH: `${machine.home}/bin:${machine.env.PATH}`, ANTHROPIC_API_KEY: LONG_KEY, OTHER: 'kept' };

  writeFiles(machine.home, { 'bin/npm': '#!/bin/sh\nenv > "$HOME/inherited"; exit 1\n' });
  chmodSync(join(machine.home, 'bin/npm'), 0o755);
  await machine.run(['-p', 'hi', '--provider', 'local', '--model', join(machine.project, 'a.gguf')], { env });

  const inherited = readFileSync(join(machine.home, 'inherited'), 'utf8');

  expect(inherited).toContain('OTHER=kept');
  expect(inherited).not.toContain(LONG_KEY);
});
