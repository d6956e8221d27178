import { expect, test } from 'vitest';
import { parseLines, read, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const SENTENCE = 'Let me check the file once more to be sure. ';
const cut = (text: string) => ({ text, stop: 'length' as const });
const numbered = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('');

async function launch(script, args: string[], machine = createMachine()) {
  const server = await modelServer(script);
  const { finished } = machine.start([...args, '--llm-url', server.url, '--model', 'scripted']);

  return { ...(await finished), server };
}

const print = (script) => launch(script, ['-p', 'go']);

async function run(script) {
  const { stdout, ...rest } = await launch(script, ['run', '--prompt', 'go']);
  const lines = parseLines(stdout);

  return { ...rest, lines, error: lines.find(({ type }) => type === 'error')?.data };
}

async function chatWith(script, machine = createMachine(), provider?: string) {
  const server = await modelServer(script);
  const choice = { provider, baseUrl: server.url, ...(!provider && { model: 'scripted' }) };

  return { server, machine, chat: await openChat(machine, server, { yolo: true, choice }) };
}

test.each([
  ['nothing', {}],
  ['blank space', { text: ' \n' }],
  ['only reasoning', { reasoning: 'Hm.' }],
  ['only reasoning in tags', { text: '<think>Hm.</think>' }],
  ['reasoning up to the length limit', { reasoning: 'Hm.', stop: 'length' }],
])('a reply of %s is asked for again', async (_, empty) => {
  const { chat, server } = await chatWith([empty, { text: 'Here.' }]);

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: 'Here.' });
  expect(server.requests[1].messages.at(-1).text).toMatch(/<note>.*answer/s);
});

test("an empty reply after a call is asked for again, in a form that Claude's API takes", async () => {
  const script = [{ calls: [read('a.txt')] }, { reasoning: 'Hm.' }, {}, { text: 'It says a.' }];
  const { chat } = await chatWith(script, createMachine({ 'a.txt': 'a' }), 'claude');

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: 'It says a.' });
});

test.each([
  ['stay empty', {}, 'incomplete', 3],
  ['stay cut off', cut('And then '), 'incomplete', 6],
  ['are refusals', { text: 'I will not.', stop: 'refusal' }, 'refusal', 1],
  ['keep repeating', { text: SENTENCE.repeat(2000) }, 'loop', 3],
])('when replies %s, a run exits 3', async (_, reply, failure, requests) => {
  const { code, error, server } = await run(() => reply);

  expect([code, error.code, server.requests.length]).toEqual([3, failure, requests]);
});

test('-p prints all of an answer that was cut twice, and nothing of one that was never finished', async () => {
  const whole = await print([cut('One, t'), cut('wo,'), { text: ' three.' }]);
  const unfinished = await print(() => cut('One, '));

  expect(whole).toMatchObject({ code: 0, stdout: 'One, two, three.\n' });
  expect(unfinished).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining('length limit') });
});

test('a run streams a continued answer as one reply, even when the continuation is retried', async () => {
  const { code, lines } = await run([cut('One, '), { text: 'void', cut: 'before_finish' }, { text: 'two.' }]);
  const last = lines.slice(lines.findLastIndex(({ type }) => type === 'stream_start'));

  expect(code).toBe(0);
  expect(last.map(({ type, data }) => (type === 'content_delta' ? data.content : '')).join('')).toBe(
    'One, two.',
  );
  expect(lines.filter(({ type }) => type === 'content_done')).toHaveLength(1);
});

test.each([
  [
    'says its last words again',
    'First this. Then the second thi',
    'Then the second thing.',
    'First this. Then the second thing.',
  ],
  ['starts over', 'The answer has two pa', 'The answer has two parts.', 'The answer has two parts.'],
  ['goes on with equal rows', '0,0,0,0\n'.repeat(5), '0,0,0,0\n'.repeat(5), '0,0,0,0\n'.repeat(10)],
])('a continuation that %s is joined without loss or doubling', async (_, first, second, whole) => {
  const { chat } = await chatWith([cut(first), { text: second }]);

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: whole });
  expect(chat.events.filter(({ message }) => message?.role === 'assistant')).toMatchObject([
    { message: { content: [{ text: whole }] } },
  ]);
});

test("a sub-agent's answer reaches its parent whole, or as a failure", async () => {
  const delegate = { calls: [{ name: 'delegate_task', args: { task: 'Count.' } }] };
  const { chat, server } = await chatWith([
    delegate,
    cut('One, '),
    { text: 'two.' },
    delegate,
    {},
    {},
    {},
    { text: 'Done.' },
  ]);

  await chat.send('go');

  expect(server.requests.at(-1).messages.filter(({ role }) => role === 'tool')).toMatchObject([
    { text: 'One, two.' },
    { text: expect.stringMatching(/failed.*empty/) },
  ]);
});

test.each([
  ['a sentence', { text: `I see. ${SENTENCE.repeat(2000)}` }],
  ['blank lines', { text: `So${'\n'.repeat(80_000)}` }],
  ['a long passage', { text: numbered(400, (index) => `Point ${index} is next. `).repeat(12) }],
  ['its reasoning', { reasoning: SENTENCE.repeat(400) }],
  ['a call that is written as text', { text: `<tool_call>{"name": "write_file", ${SENTENCE.repeat(2000)}` }],
  ["a call's arguments", { calls: [write('a.txt', SENTENCE.repeat(4000))] }],
  ['one call', { calls: Array(200).fill(read('a.txt')) }],
])('a reply that repeats %s without end is hung up on, and left out of the chat', async (_, endless) => {
  const { chat, server } = await chatWith([{ ...endless, cut: 'before_finish' }, { text: 'Sorry.' }]);

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: 'Sorry.' });
  expect(server.requests[1].messages.at(-1).text).toContain('kept repeating');
  expect(server.requests[1].messages.filter(({ role }) => role !== 'user')).toEqual([]);
});

test('the connection is closed well before a repeating reply ends', async () => {
  const { chat, server } = await chatWith([
    { text: SENTENCE.repeat(2000), stall: 'mid_stream' },
    { text: 'Sorry.' },
  ]);

  await chat.send('go');

  await expect.poll(() => server.requests[0].abandoned).toBe(true);
  expect(
    chat.events.map(({ type, text }) => (type === 'text_delta' ? text : '')).join('').length,
  ).toBeLessThan(20_000);
});

test('a long answer and files of like or equal rows are taken whole', async () => {
  const table = numbered(2500, (index) => `| ${index} | passed | no remarks |\n`);
  const grid = '0,0,0,0,0,0,0,0,0,0\n'.repeat(2500);
  const { chat, machine } = await chatWith([
    { calls: [write('table.md', table), write('grid.csv', grid)] },
    { text: table },
  ]);

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: table });
  expect([machine.read('table.md'), machine.read('grid.csv')]).toEqual([table, grid]);
});
