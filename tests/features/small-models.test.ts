import { expect, test } from 'vitest';
import { dialectOf } from '../../src/tools/dialects/index.ts';
import { patch, resultsSent, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';

const DONE = { text: 'Done.' };
const FILES = { 'lib/tax.py': 'RATE = 1\n', 'lib/invoice.py': 'TOTAL = 7\n' };
const PRINTED = { text: 'Use this:\n```python\nRATE = 2\n```' };
const FIX = patch('lib/tax.py', '1', '2');
const PRINTED_CALL = {
  text: `Here is the edit:\n\n\`\`\`json\n${JSON.stringify({ name: FIX.name, arguments: FIX.args }, null, 2)}\n\`\`\`\n\nThat does it.`,
};

async function start(script: Script, { model = 'coder:3b', files = {}, settings = {}, ...options } = {}) {
  const machine = createMachine({ ...FILES, ...files });
  const server = await modelServer(script);

  writeFiles(machine.configDirectory, { 'config.json': JSON.stringify(settings) });

  const chat = await openChat(machine, server, {
    choice: { baseUrl: server.url, model },
    yolo: true,
    ...options,
  });
  const sent = (index = 0) => server.requests[index].messages.map(({ text }) => text).join('\n');

  return { machine, server, chat, sent };
}

test.each([
  ['llama3.2:3b', 'small'],
  ['unsloth/Qwen3.5-2B-GGUF:Q4_K_M', 'small'],
  ['Qwen2.5-Coder-1.5B_Q8_0.gguf', 'small'],
  ['gemma3:270m', 'small'],
  ['smollm3', 'small'],
  ['qwen3:4b', 'banana'],
  ['qwen3-coder-30b-a3b', 'banana'],
  ['qwen3:32b', 'banana'],
  ['llama2:13b', 'banana'],
  ['solar-10.7b', 'banana'],
  ['glm-4-9b-chat-1m', 'banana'],
])('%s speaks the %s dialect', (model, dialect) => {
  expect(dialectOf(model)).toBe(dialect);
});

test("a small model gets five tools and a short prompt, with the project's instructions", async () => {
  const { chat, server } = await start([DONE], { files: { 'BANANA.md': 'Mention quinces.' } });

  await chat.send('hi');

  const [{ raw, system }] = server.requests;
  const names = JSON.parse(raw).tools.map((tool) => tool.function.name);

  expect(names).toEqual(['execute_command', 'patch_file', 'read_file', 'search_files', 'write_file']);
  expect(system).toContain('Mention quinces.');
  expect(raw.length).toBeLessThan(3000);
});

test('a chat that moves on to a larger model gets the whole prompt', async () => {
  const small = await start([DONE, DONE]);

  await small.chat.send('hi');
  await small.chat.client.close();

  const choice = { baseUrl: small.server.url, model: 'coder:70b' };

  await (await openChat(small.machine, small.server, { choice, resume: true })).send('again');

  expect(small.server.requests.map(({ system }) => system.includes('# How to work'))).toEqual([false, true]);
});

test('a file that the request names is read first, once, and may then be replaced', async () => {
  const { chat, machine, sent } = await start([{ calls: [write('lib/tax.py', 'RATE = 2\n')] }, DONE, DONE]);

  await chat.send('Double the rate for each invoice in lib/tax.py.');
  await chat.send('Is lib/tax.py right now?');

  expect(sent()).toContain('<file path="lib/tax.py">\nRATE = 1\n</file>');
  expect(sent()).not.toContain('TOTAL');
  expect(machine.read('lib/tax.py')).toBe('RATE = 2\n');
  expect(sent(2).split('<file ')).toHaveLength(2);
});

test('with no path in the request, a file that is called as one of its words is read', async () => {
  const { chat, sent } = await start([DONE]);

  await chat.send('Invoices come out wrong.');

  expect(sent()).toContain('TOTAL = 7');
});

test.each([
  ['protected', '.env', {}],
  ['denied', 'plans.txt', { settings: { permissions: { deny: ['read:plans.txt'] } } }],
  ['ignored', 'plans.txt', { files: { '.gitignore': 'plans.txt' } }],
  ['large', 'plans.txt', { files: { 'plans.txt': 'quince\n'.repeat(2000) } }],
  ['named to a larger model', 'plans.txt', { model: 'coder:70b' }],
])('a file that is %s is not read unasked', async (_, name, options) => {
  const files = { [name]: 'quince', ...options.files };
  const { chat, sent } = await start([DONE], { ...options, files, yolo: false });

  await chat.send(`Tidy ${name}`);

  expect(sent()).not.toContain('quince');
  expect(chat.questions).toEqual([]);
});

test('a call that is printed amid prose is made, and not again when the report quotes it', async () => {
  const { chat, machine, server } = await start([PRINTED_CALL, PRINTED_CALL]);

  expect(await chat.send('Double the rate.')).toMatchObject({ outcome: 'done' });
  expect(machine.read('lib/tax.py')).toBe('RATE = 2\n');
  expect(resultsSent(server)).toHaveLength(1);
});

test('a command that is printed amid prose is not run', async () => {
  const call = JSON.stringify({ name: 'execute_command', arguments: { command: 'rm lib/tax.py' } });
  const { chat, machine } = await start([{ text: `For example:\n\`\`\`json\n${call}\n\`\`\`` }, DONE]);

  await chat.send('Double the rate.');

  expect(machine.read('lib/tax.py')).toBe('RATE = 1\n');
});

test('a model that prints its fix is sent back to save it', async () => {
  const { chat, machine, sent } = await start([PRINTED, { calls: [FIX] }, PRINTED]);

  expect(await chat.send('Double the rate.')).toMatchObject({ outcome: 'done' });
  expect(sent(1)).toContain('No file has changed');
  expect(machine.read('lib/tax.py')).toBe('RATE = 2\n');
});

test('after two reminders the turn ends, and the user is told', async () => {
  const { chat, server } = await start(() => PRINTED);

  await chat.send('Double the rate.');

  expect(server.requests).toHaveLength(3);
  expect(chat.notices).toContain('The model printed code, but changed no file.');
});

test.each([
  ['a question', 'Could the rate be 2?', {}],
  ['a request for words', 'Show me a way to double the rate.', {}],
  ['a request to change nothing', "Draft a fix, but don't change anything.", {}],
  ['ask mode', 'Double the rate.', { mode: 'ask' }],
  ['a larger model', 'Double the rate.', { model: 'coder:70b' }],
  ['another dialect in the settings', 'Double the rate.', { settings: { dialect: 'banana' } }],
])('with %s, what is printed stays text', async (_, request, options) => {
  const { chat, machine, server } = await start(() => PRINTED_CALL, options);

  await chat.send(request);

  expect(server.requests).toHaveLength(1);
  expect(machine.read('lib/tax.py')).toBe('RATE = 1\n');
});

test('a printed call obeys the rules, and after a denial the model is not pressed', async () => {
  const settings = { permissions: { deny: ['write:lib/tax.py'] } };
  const { chat, machine, server } = await start([PRINTED_CALL, PRINTED, DONE], { settings });

  await chat.send('Double the rate.');

  expect(server.requests).toHaveLength(2);
  expect(machine.read('lib/tax.py')).toBe('RATE = 1\n');
});

const WRITE = '{"name":"write_file","arguments":{"filepath":"lib/new.py","content":"A = [{}]\\n"';

test.each([
  ['in a tag from the prompt', `<tools>\n${WRITE}}}\n</tools>`, true],
  ['one bracket short', `<tools>\n${WRITE}}\n</tools>`, true],
  ['closed with the wrong brackets', `${WRITE}]}}}`, true],
  ['cut off after a value', WRITE, false],
  ['cut off within a value', WRITE.slice(0, -3), false],
])('a printed call that is %s', async (_, block, isMade) => {
  const { chat, server, machine } = await start([{ text: `So:\n\`\`\`python\n${block}\n\`\`\`` }, DONE]);

  await chat.send('Add a constant.');

  expect(resultsSent(server)).toHaveLength(isMade ? 1 : 0);

  if (isMade) {
    expect(machine.read('lib/new.py')).toBe('A = [{}]\n');
  }
});

const SHOP =
  'class Shop:\n    def open(self):\n        return 9\n\n    def close(self):\n        return 17\n';
const LATER = SHOP.replace('17', '18');
const EMPTY = { text: '' };
const printed = (code: string) => ({ text: `\`\`\`python\n${code}\`\`\`` });
const toolsOffered = (server) => server.requests.map(({ raw }) => JSON.parse(raw).tools?.length ?? 0);

test.each([
  ['an empty reply', EMPTY],
  ['a printed fix', printed('return 18\n')],
])('after %s the whole file is asked for, with no tools, and saved with its line ends', async (_, first) => {
  const files = { 'shop.py': SHOP.replaceAll('\n', '\r\n') };
  const { chat, machine, server, sent } = await start([first, printed(LATER), DONE], { files });

  expect(await chat.send('Close an hour later in shop.py.')).toMatchObject({ outcome: 'done' });
  expect(sent(1)).toContain('Print all of shop.py');
  expect(toolsOffered(server)).toEqual([5, 0, 5]);
  expect(machine.read('shop.py')).toBe(LATER.replaceAll('\n', '\r\n'));
});

test.each([
  ['lacks a method', printed('class Shop:\n    def close(self):\n        return 18\n'), {}],
  ['is other code', printed(LATER.replace('Shop', 'Stall')), {}],
  ['is one of two', { text: `${printed(LATER).text}\nOr:\n${printed(SHOP).text}` }, {}],
  ['may not be written', printed(LATER), { settings: { permissions: { deny: ['write:shop.py'] } } }],
])('a printed file that %s is not saved', async (_, reply, options) => {
  const files = { 'shop.py': SHOP };
  const { chat, machine, server } = await start([EMPTY, reply, DONE], { files, ...options });

  await chat.send('Close an hour later in shop.py.');

  expect(toolsOffered(server)).toEqual([5, 0, 5]);
  expect(machine.read('shop.py')).toBe(SHOP);
});

test.each([
  ['two files', 'Close later in shop.py and lib/tax.py.', SHOP],
  ['a long file', 'Close later in shop.py.', SHOP.repeat(50)],
  ['a file with a fence', 'Close later in shop.py.', `${SHOP}# \`\`\`\n`],
  ['a question', 'When does shop.py close?', SHOP],
])('with %s the tools stay on offer after an empty reply', async (_, request, text) => {
  const { chat, server } = await start([EMPTY, DONE], { files: { 'shop.py': text } });

  await chat.send(request);

  expect(toolsOffered(server)).toEqual([5, 5]);
});

test.each(['lib', 'lib/missing.py'])(
  'the error for a patch to %s names a tool that is on offer',
  async (path) => {
    const { chat, sent } = await start([{ calls: [patch(path, '1', '2')] }, DONE]);

    await chat.send('Double the rate.');

    expect(sent(1)).toMatch(/Use search_files|find in execute_command/);
    expect(sent(1)).not.toContain('list_directory');
  },
);
