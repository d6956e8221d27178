import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, resultsSent, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { fetchUrl, startSite } from '../support/site.ts';

const DONE = { text: 'Done.' };

test('results go back in call order, and a read after a write sees it', async () => {
  const machine = createMachine({ 'a.txt': 'alpha\n', 'b.txt': 'beta\n' });
  const calls = [read('a.txt'), read('b.txt'), patch('a.txt', 'alpha', 'omega'), read('a.txt')];
  const server = await modelServer([{ calls }, DONE]);
  const chat = await openChat(machine, server, { yolo: true });

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: 'Done.' });
  expect(resultsSent(server)).toEqual([
    expect.stringContaining('alpha'),
    expect.stringContaining('beta'),
    expect.stringContaining('a.txt'),
    expect.stringContaining('omega'),
  ]);
});

test('neighbouring reads are under way at the same time', async () => {
  const machine = createMachine({ 'a.txt': 'alpha\n' });
  const search = { name: 'search_files', args: { directory: '.', pattern: 'alpha' } };
  const server = await modelServer([{ calls: [search, search] }, DONE]);
  const chat = await openChat(machine, server);

  await chat.send('go');

  const order = chat.events.flatMap((event) => {
    const ended = event.type === 'message' && event.message.role === 'tool';

    return event.type === 'tool_running' ? ['running'] : ended ? ['ended'] : [];
  });

  expect(order).toEqual(['running', 'running', 'ended', 'ended']);
});

test('two edits to one file in one reply both land', async () => {
  const machine = createMachine({ 'a.txt': 'one\ntwo\n' });
  const server = await modelServer([
    { calls: [patch('a.txt', 'one', '1'), patch('a.txt', 'two', '2')] },
    DONE,
  ]);

  await (await openChat(machine, server, { yolo: true })).send('go');

  expect(machine.read('a.txt')).toBe('1\n2\n');
});

test.each([
  [
    'broken JSON',
    { name: 'execute_command', rawArguments: '{"command": "touch ran' },
    /not a valid JSON object/,
  ],
  ['an array', { name: 'execute_command', rawArguments: '["touch ran"]' }, /not a valid JSON object/],
  [
    'a wrong name for a field',
    { name: 'execute_command', args: { cmd: 'touch ran' } },
    /`command` is missing.*cmd/,
  ],
  [
    'a wrong type',
    { name: 'execute_command', args: { command: ['touch', 'ran'] } },
    /`command` must be of type string/,
  ],
  [
    'an unknown tool',
    { name: 'bash', args: { command: 'touch ran' } },
    /no tool named "bash".*execute_command/,
  ],
])('a call with %s never runs, and the model is told how to mend it', async (_name, call, advice) => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [call] }, DONE]);
  const chat = await openChat(machine, server, { yolo: true });

  expect((await chat.send('go')).outcome).toBe('done');
  expect(resultsSent(server)).toEqual([expect.stringMatching(advice)]);
  expect(existsSync(join(machine.project, 'ran'))).toBe(false);
});

test('a call cut by the length limit is reported as such', async () => {
  const call = { name: 'write_file', rawArguments: '{"filepath":"a","content":"half' };
  const server = await modelServer([{ calls: [call], stop: 'length' }, DONE]);
  const chat = await openChat(createMachine(), server, { yolo: true });

  await chat.send('go');

  expect(resultsSent(server)[0]).toContain('length limit');
  expect(chat.notices).toEqual([expect.stringContaining('cut off')]);
});

test('the aliases run_command and update_file reach their tools', async () => {
  const machine = createMachine();
  const calls = [
    { ...write('a.txt', 'one\n'), name: 'update_file' },
    { ...patch('a.txt', 'one', 'two'), name: 'update_file' },
    { ...shell('cp a.txt b.txt'), name: 'run_command' },
  ];

  await (await openChat(machine, await modelServer([{ calls }, DONE]), { yolo: true })).send('go');

  expect(machine.read('b.txt')).toBe('two\n');
});

test("a denial changes nothing, and carries the user's reason to the model", async () => {
  const machine = createMachine({ 'a.txt': 'mine\n' });
  const server = await modelServer([
    { calls: [read('a.txt')] },
    { calls: [write('a.txt', 'theirs\n')] },
    DONE,
  ]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'deny', reason: 'use b.txt' }) });

  await chat.send('go');

  expect(chat.questions).toMatchObject([
    { display: { title: 'Write File', diff: expect.stringContaining('+theirs') } },
  ]);
  expect(resultsSent(server)[1]).toContain('use b.txt');
  expect(machine.read('a.txt')).toBe('mine\n');
});

test('what the user saves while an approval is pending survives', async () => {
  const machine = createMachine({ 'a.txt': 'old\n' });
  const server = await modelServer([
    { calls: [read('a.txt')] },
    { calls: [write('a.txt', 'model\n')] },
    DONE,
  ]);
  const answer = () => {
    machine.write({ 'a.txt': 'user\n' });

    return { decision: 'once' } as const;
  };

  await (await openChat(machine, server, { answer })).send('go');

  expect(machine.read('a.txt')).toBe('user\n');
});

test('an interrupt during an approval gives every call one result and runs none', async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [shell('touch a'), shell('touch b')] }, DONE]);
  const chat = await openChat(machine, server);
  const turn = chat.send('go');

  await expect.poll(() => chat.questions.length).toBe(1);
  chat.client.interrupt(chat.id);

  expect(await turn).toEqual({ outcome: 'interrupted' });
  expect(chat.events.filter(({ type }) => type === 'question_closed')).toHaveLength(1);
  expect((await chat.send('again')).outcome).toBe('done');
  expect(resultsSent(server)).toEqual(Array(2).fill('Not run: the user interrupted the turn.'));
  expect(['a', 'b'].filter((name) => existsSync(join(machine.project, name)))).toEqual([]);
});

test('an interrupt during a command keeps its output so far and skips the calls after it', async () => {
  const machine = createMachine();
  const server = await modelServer([
    { calls: [shell('echo early; touch up; sleep 60'), shell('touch b')] },
    DONE,
  ]);
  const chat = await openChat(machine, server, { yolo: true });
  const turn = chat.send('go');

  await expect.poll(() => existsSync(join(machine.project, 'up'))).toBe(true);
  chat.client.interrupt(chat.id);
  await turn;
  await chat.send('again');

  expect(resultsSent(server)).toEqual([expect.stringContaining('early'), expect.stringContaining('Not run')]);
  expect(existsSync(join(machine.project, 'b'))).toBe(false);
});

test('an interrupt while reads run together gives each exactly one result, and none is sent again', async () => {
  const site = await startSite({ '/slow': () => {} });
  const calls = [fetchUrl(`${site.url}/slow`), read('a.txt'), fetchUrl(`${site.url}/slow`)];
  const server = await modelServer([{ calls }, DONE]);
  const chat = await openChat(createMachine({ 'a.txt': 'alpha' }), server, { yolo: true });
  const turn = chat.send('go');

  await expect.poll(() => site.requests).toHaveLength(2);
  await expect.poll(() => JSON.stringify(chat.events)).toContain('alpha');
  chat.client.interrupt(chat.id);
  await turn;

  expect((await chat.send('again')).outcome).toBe('done');
  expect(resultsSent(server)).toEqual([
    expect.stringContaining('interrupted'),
    expect.stringContaining('alpha'),
    expect.stringContaining('interrupted'),
  ]);
  expect(site.requests).toHaveLength(2);
});

test('a call that a local model wrote as text is asked about like any other', async () => {
  const machine = createMachine();
  const asText = (name: string) => ({
    text: JSON.stringify({ name: 'execute_command', arguments: { command: `touch ${name}` } }),
  });
  const decisions = ['deny', 'once'];
  const server = await modelServer([asText('denied'), asText('allowed'), DONE]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: decisions.shift() }) });

  await chat.send('go');

  expect(chat.questions).toHaveLength(2);
  expect(['denied', 'allowed'].filter((name) => existsSync(join(machine.project, name)))).toEqual([
    'allowed',
  ]);
});
