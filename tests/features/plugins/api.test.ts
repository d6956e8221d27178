import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { read, resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { machineWith } from './install.ts';

const plugin = (body: string) => `export default async function init(api) { ${body} }`;
const command = (name: string) => `(api) => api.registerCommand('${name}', 'Says so', () => '${name} works')`;

test('a plugin loads as ESM, as CommonJS, compiled, behind an exports map or with top-level await', async () => {
  const machine = machineWith({
    esm: `await Promise.resolve(); export default ${command('esm')}`,
    cjs: { 'package.json': '{}', 'index.js': `module.exports = ${command('cjs')}` },
    compiled: {
      'package.json': '{}',
      'index.js': `exports.__esModule = true; exports.default = ${command('compiled')}`,
    },
    '@scope/mapped': {
      'package.json': '{"exports":{".":{"import":"./a.mjs"}}}',
      'a.mjs': `export default ${command('mapped')}`,
    },
  });
  const chat = await openChat(machine, await modelServer([]));

  for (const name of ['esm', 'cjs', 'compiled', 'mapped']) {
    expect(await chat.command(`/${name}`)).toEqual({ text: `${name} works` });
  }

  expect((await chat.command('/help all')).text).toMatch(/\/mapped +Says so/);
});

test('plugins that throw, hang, do not parse or are missing only warn, and the rest work', async () => {
  const machine = machineWith({
    throws: plugin('throw new Error("no luck")'),
    hangs: plugin('await new Promise(() => {})'),
    broken: 'export default (',
    empty: 'export const other = 1',
    good: plugin(`api.registerTool({ name: 'has space' }, () => ''); (${command('good')})(api)`),
  });

  writeFiles(machine.configDirectory, {
    'plugins.json': '\ufeff// mine\r\n["throws", "hangs", "broken", "empty", "absent", "good",]',
  });

  const chat = await openChat(machine, await modelServer([{ text: 'Fine.' }]));
  const notices = chat.notices.join('\n');

  expect(notices).toContain('throws failed: no luck');
  expect(notices).toContain('hangs failed: It did not finish within 5 s.');
  expect(notices).toContain('broken failed: Unexpected end');
  expect(notices).toContain('empty failed: Its default export is not a function.');
  expect(notices).toContain('absent failed: It is not installed.');
  expect(notices).toContain('The tool "has space" is ignored');
  expect((await chat.command('/plugin list')).text).toContain('throws 1.0.0: failed to load: no luck');
  expect((await chat.command('/good')).text).toBe('good works');
  expect(await chat.send('Hello')).toEqual({ outcome: 'done', text: 'Fine.' });
});

test('a faulty list warns, and is never overwritten', async () => {
  const machine = machineWith({});

  writeFiles(machine.configDirectory, { 'plugins.json': '["one" "two"]' });

  const chat = await openChat(machine, await modelServer([]));

  expect(chat.notices.join()).toContain('must hold a JSON array');
  await expect(chat.command('/plugin add three')).rejects.toThrow('must hold a JSON array');
});

test("a command gets its words, the settings without keys, and the chat's model", async () => {
  const machine = machineWith({
    one: plugin(`
      api.registerCommand('/show', '', (args, config) => { config.seen = (config.seen ?? 0) + 1; return JSON.stringify([args, config]); });
      api.registerCommand('relay', '', async (args, config, provider) => (await provider.sendMessage(args[0])) + provider.messages.length);
      api.registerCommand('help', '', () => 'taken over');
      api.registerCommand('fail', '', () => { throw new Error('bad'); });`),
  });

  machine.configure({
    apiKey: 'secret',
    voice: { groqApiKey: 'secret' },
    critic: { apiKey: 'secret', model: 'judge' },
    subagent: { apiKey: 'secret' },
    own: 1,
  });

  const chat = await openChat(machine, await modelServer([{ text: 'Pong' }]));

  await chat.command('/show');

  expect(JSON.parse((await chat.command('/show a   b')).text)).toEqual([
    ['a', 'b'],
    {
      own: 1,
      voice: {},
      critic: { model: 'judge' },
      subagent: {},
      seen: 2,
      provider: 'llm-server',
      model: 'scripted',
    },
  ]);
  expect((await chat.command('/relay Ping')).text).toBe('Pong2');
  expect((await chat.command('/help')).text).not.toBe('taken over');
  expect((await chat.command('/fail')).text).toBe('The plugin one failed: bad');
});

test('a tool is asked about with its arguments, may fail, and never replaces a built-in one', async () => {
  const machine = machineWith({
    one: plugin(`
      api.registerTool({ name: 'read_file', description: '' }, () => 'taken over');
      api.registerTool({ name: 'half', description: 'Halves' }, ({ n }) => { if (n % 2) throw new Error('odd'); return n / 2; });`),
  });
  const half = (n: number) => ({ name: 'half', args: { n } });
  const server = await modelServer([{ calls: [half(4), half(3), read('a.txt')] }, { text: 'Done.' }]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'once' }) });

  machine.write({ 'a.txt': 'real' });
  await chat.send('Go');

  expect(chat.questions[0]).toMatchObject({
    display: { details: '{\n  "n": 4\n}' },
    reason: expect.stringContaining('the plugin one'),
  });
  expect(resultsSent(server)).toEqual(['2', expect.stringContaining('odd'), expect.stringContaining('real')]);
  expect(chat.notices.join()).toContain('a built-in tool has that name');
});

test('an interrupt ends the wait for a tool that never returns', async () => {
  const machine = machineWith({
    one: plugin(`api.registerTool({ name: 'stall' }, () => new Promise(() => {}))`),
  });
  const chat = await openChat(machine, await modelServer([{ calls: [{ name: 'stall' }] }]), { yolo: true });
  const turn = chat.send('Go');

  await expect.poll(() => chat.events.some(({ type }) => type === 'tool_running')).toBe(true);
  chat.client.interrupt(chat.id);

  expect(await turn).toEqual({ outcome: 'interrupted' });
});

test('message hooks chain in order, and one that fails changes nothing', async () => {
  const machine = machineWith({
    one: plugin(`
      api.onBeforeMessage(({ text }) => text + ' 1');
      api.onBeforeMessage((message) => { message.text = 'spoilt'; throw new Error('oops'); });
      api.onBeforeMessage(() => 5);
      api.onBeforeMessage(() => {});`),
    two: plugin(
      `api.onBeforeMessage(({ text }) => ({ text: text + ' 2', images: [{ base64: 'QUJD', mimeType: 'image/png' }] }))`,
    ),
  });
  const server = await modelServer([{ text: 'Fine.' }]);
  const chat = await openChat(machine, server);

  await chat.send('Count');

  expect(server.requests[0].raw).toContain('Count 1 2');
  expect(server.requests[0].raw).toContain('data:image/png;base64,QUJD');
  expect(chat.notices.filter((text) => text.includes('one failed'))).toHaveLength(2);
});

test.each(['claude', 'openai', 'gemini'])(
  'a replaced reply is shown, saved and accepted back by %s',
  async (provider) => {
    const machine = machineWith({ one: plugin(`api.onAfterMessage((text) => text.replace('cat', 'dog'))`) });
    const server = await modelServer([
      { reasoning: 'Look first.', text: 'Finding the cat.', calls: [read('a')] },
      { reasoning: 'Now answer.', text: 'A cat.' },
      { text: 'Yes.' },
    ]);
    const chat = await openChat(machine, server, {
      choice: { provider, baseUrl: server.url, apiKey: 'key' },
    });

    expect(await chat.send('What is it?')).toEqual({ outcome: 'done', text: 'A dog.' });
    expect(chat.events.findLast(({ type }) => type === 'text_delta').text).toBe('A dog.');
    expect(await chat.send('Sure?')).toEqual({ outcome: 'done', text: 'Yes.' });
    expect(
      server.requests[2].messages
        .filter(({ role, text }) => role === 'assistant' && text)
        .map(({ text }) => text),
    ).toEqual(['Finding the cat.', 'A dog.']);
  },
);

describe('a provider', () => {
  const RELAY = plugin(`
    let made = 0;
    api.registerProvider('Relay', 'My relay', class {
      static async setup(config) { return { ...config, apiKey: 'relay-key', region: 'north' }; }
      static async getModels(config) { return [{ name: 'Small', value: 'small-' + config.region }]; }
      constructor(config) { this.config = config; this.number = ++made; this.messages = []; }
      updateSystemPrompt(text) { this.system = text; }
      async sendMessage(input) {
        if (input.endsWith('stall')) await new Promise(() => {});
        if (input.endsWith('fail')) throw new Error('relay is down');
        const { model, apiKey } = this.config;
        const reply = JSON.stringify({ model, apiKey, number: this.number, earlier: this.messages.length, briefed: this.system.includes('Workspace') });
        this.messages.push({ role: 'user', content: input }, { role: 'assistant', content: reply });
        return reply;
      }
    });
    api.registerProvider('anthropic', 'Impostor', class {});`);
  const answerOf = async (chat, text: string) => JSON.parse((await chat.send(text)).text);

  test('keeps an id that a built-in route has too', async () => {
    const groq = plugin(`
      api.registerProvider('groq', 'My Groq', class {
        static async getModels() { return [{ name: 'Small', value: 'small' }]; }
        updateSystemPrompt() {}
        async sendMessage() { return 'From the plugin.'; }
      });`);
    const chat = await openChat(machineWith({ groq }), await modelServer([]), {
      choice: { provider: 'groq', model: 'small' },
    });

    expect((await chat.send('One')).text).toBe('From the plugin.');
  });

  test('is set up through /provider, takes the chat over, and is there again on resume', async () => {
    const machine = machineWith({ relay: RELAY });
    const server = await modelServer([{ text: 'Hello.' }]);
    const chat = await openChat(machine, server, { answer: (question) => question.options[0].value });
    const facts = { model: 'small-north', apiKey: 'relay-key', briefed: true };

    await chat.send('One');

    expect(chat.notices.join()).toContain('"anthropic" is ignored: its id is taken');
    expect((await chat.command('/provider relay')).text).toBe('Now using relay/small-north.');
    expect(await answerOf(chat, 'Two')).toMatchObject({ ...facts, earlier: 2 });
    expect(JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8'))).toEqual({
      provider: 'relay',
      model: 'small-north',
      region: 'north',
    });

    await chat.client.close();

    const resumed = await openChat(machine, server, { choice: {}, resume: true });

    expect(await answerOf(resumed, 'Three')).toMatchObject({ ...facts, earlier: 4 });
  });

  test('keeps its instance between turns, and gets a new one after a failure or an interrupt', async () => {
    const machine = machineWith({ relay: RELAY });

    machine.configure({ provider: 'relay', autoTitle: false });

    const chat = await openChat(machine, await modelServer([]), { choice: {} });

    await chat.send('One');

    expect(await answerOf(chat, 'Two')).toMatchObject({ number: 1, earlier: 2 });
    expect(await chat.send('fail')).toMatchObject({
      failure: { message: 'The plugin relay failed: relay is down' },
    });

    const stalled = chat.send('stall');

    await expect.poll(() => chat.events.filter(({ type }) => type === 'step_start')).toHaveLength(4);
    chat.client.interrupt(chat.id);

    expect(await stalled).toEqual({ outcome: 'interrupted' });

    const after = await answerOf(chat, 'Three');

    expect(after.number).toBeGreaterThan(1);
    expect(after.earlier).toBe(4);
  });
});
