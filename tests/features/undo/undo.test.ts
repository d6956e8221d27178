import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Answer, Question } from '../../../src/protocol/questions.ts';
import { patch, read, resultsSent, shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';
import { SED_IN_PLACE } from '../../support/system.ts';

const DONE = { text: 'Done.' };
const TWO_TURNS = [
  { reasoning: 'Hm.', calls: [patch('f', 'one', 'ONE')] },
  DONE,
  { reasoning: 'Hm.', calls: [shell(`${SED_IN_PLACE} s/ONE/1/ f; echo new > g`)] },
  DONE,
];

/** Confirms everything, and answers each list with the next of `picks`. */
async function setUp(replies: Reply[] = TWO_TURNS, turns = ['first', 'second']) {
  const machine = createMachine({ f: 'one\ntwo\nthree\nfour\n' });
  const server = await modelServer([...replies, DONE, DONE]);
  const user = { picks: [] as Answer[], confirm: (): Answer | undefined => true };
  const answer = ({ kind }: Question) => (kind === 'confirm' ? user.confirm() : user.picks.shift());
  const choice = { provider: 'claude', baseUrl: server.url };
  const open = (resume?: true) => openChat(machine, server, { yolo: true, answer, resume, choice });
  const chat = await open();

  for (const text of turns) {
    await chat.send(text);
  }

  const state = () => `${machine.read('f').split('\n')[0]} ${readdirSync(machine.project).join('')}`;
  const sent = () => server.requests.at(-1)?.messages.map(({ text }) => text) ?? [];

  return { machine, server, chat, user, open, state, sent };
}

test('/undo and /redo step through the turns, across a restart', async () => {
  const { chat, open, state } = await setUp();

  expect((await chat.command('/undo')).text).toBe('Undid "second": 2 files changed.');
  expect(state()).toBe('ONE f');
  await chat.client.close();

  const resumed = await open(true);
  const states: string[] = [];

  for (const line of ['/undo', '/undo', '/redo', '/redo']) {
    await resumed.command(line);
    states.push(state());
  }

  expect(states).toEqual(['one f', 'one f', 'ONE f', '1 fg']);
  expect((await resumed.command('/redo')).text).toContain('nothing to redo');
});

test('the preview says what will change and what is not covered, and declining changes nothing', async () => {
  const { chat, user, state } = await setUp();

  user.confirm = () => false;
  await chat.command('/undo');

  expect(state()).toBe('1 fg');
  expect(chat.questions.at(-1)).toMatchObject({
    title: 'Undo "second"?',
    details: expect.stringMatching(/change f \(\+1 -1\)\n {2}delete g \(\+0 -1\)\nNever covered: ignored/),
  });
});

test('a turn that changed nothing is passed over, and the model is told of an undo once', async () => {
  const { chat, state, sent } = await setUp([...TWO_TURNS, { calls: [shell('touch x; rm x')] }, DONE]);

  await chat.send('third');
  await chat.command('/undo');
  await chat.send('fourth');
  await chat.send('fifth');

  expect(state()).toBe('ONE f');
  expect(sent().filter((text) => text.includes('undid'))).toEqual([expect.stringContaining('g (deleted)')]);
});

test('a conflict is shown with its lines, and is overwritten only when the user picks that', async () => {
  const { machine, chat, user, state } = await setUp();

  machine.write({ f: 'mine\ntwo\nthree\nfour\n' });
  user.picks = ['keep', 'overwrite'];

  expect((await chat.command('/undo')).text).toContain('left alone:\n  f');
  expect(chat.questions[0]).toMatchObject({ details: expect.stringMatching(/now\s+mine\s+=+\s+ONE/) });
  expect(state()).toBe('mine f');

  await chat.command('/undo');
  expect(state()).toBe('one f');

  await chat.command('/redo');
  expect(state()).toBe('mine f');
});

test('a file saved while the preview is open brings a new preview, and the edit survives', async () => {
  const { machine, chat, user } = await setUp();

  user.confirm = () => {
    machine.write({ f: '1\ntwo\nthree\nmine\n' });

    return true;
  };
  await chat.command('/undo');

  expect(chat.questions).toMatchObject([{}, { details: expect.stringContaining('keeping later edits') }]);
  expect(machine.read('f')).toBe('ONE\ntwo\nthree\nmine\n');
});

test.skipIf(process.getuid?.() === 0)(
  'an undo that could not write can be finished, then redone',
  async () => {
    const { machine, chat, state } = await setUp(
      [{ calls: [shell('echo 1 > f; mkdir d; touch d/x')] }, DONE],
      ['go'],
    );

    chmodSync(machine.project, 0o555);
    expect((await chat.command('/undo')).text).toContain('f (EACCES)');

    chmodSync(machine.project, 0o755);
    await chat.command('/undo');
    expect(state()).toBe('one f');

    await chat.command('/redo');
    expect(machine.read('d/x')).toBe('');
  },
);

test('/diff shows the latest turn, and /diff all the whole chat', async () => {
  const { chat } = await setUp();

  expect((await chat.command('/diff')).diff).toMatch(/-ONE\n\+1\n[\s\S]*\+\+\+ b\/g\n/);
  expect((await chat.command('/diff all')).diff).toContain('-one\n+1\n');
  await expect(chat.command('/diff f')).rejects.toThrow('turn and chat');
});

test.each([
  ['both', 'one f', false],
  ['files', 'one f', true],
  ['conversation', '1 fg', false],
])('/rewind to the first turn restores %s, for good', async (scope, files, remembers) => {
  const { server, chat, user, open, state, sent } = await setUp();

  user.picks = ['1', scope];

  expect((await chat.command('/rewind')).draft).toBe(remembers ? undefined : 'first');
  expect(state()).toBe(files);
  await chat.client.close();

  expect(await (await open(true)).send('again')).toMatchObject({ outcome: 'done' });
  expect(server.refusals).toEqual([]);
  expect(sent().includes('second')).toBe(remembers);
});

test('after a rewind the earlier turns stay, and the model cannot overwrite changes that it no longer knows of', async () => {
  const replies = [
    { calls: [read('f')] },
    DONE,
    { calls: [patch('f', 'one', 'ONE')] },
    DONE,
    { calls: [write('f', 'blind')] },
  ];
  const { server, chat, user, state, sent } = await setUp(replies);

  user.picks = ['2', 'conversation'];

  expect((await chat.command('/rewind')).opened?.messages.map(({ role }) => role)).toEqual([
    'user',
    'assistant',
    'tool',
    'assistant',
    'user',
  ]);

  await chat.send('again');
  expect(sent()[0]).toBe('first');
  expect(resultsSent(server).at(-1)).toContain('changed');
  expect(state()).toBe('ONE f');
});

test('declining the preview of a rewind leaves the conversation too', async () => {
  const { chat, user } = await setUp();

  user.picks = ['1', 'both'];
  user.confirm = () => false;
  expect(await chat.command('/rewind')).toEqual({ text: 'Nothing was changed.' });
});

test('they are refused while a turn runs', async () => {
  const { server, chat } = await setUp([{ stall: 'before_headers' }], []);
  const turn = chat.send('wait');

  await expect.poll(() => server.requests.length).toBe(1);

  for (const line of ['/undo', '/redo', '/diff', '/rewind']) {
    await expect(chat.command(line)).rejects.toThrow('cannot run during a turn');
  }

  chat.client.interrupt(chat.id);
  await turn;
});

test('a turn whose checkpoint is gone says so', async () => {
  const { machine, chat } = await setUp();

  rmSync(join(machine.home, '.local/share/banana-code/checkpoints'), { recursive: true });
  await expect(chat.command('/undo')).rejects.toThrow('Turn 2 can no longer be undone');
  expect(existsSync(join(machine.project, 'g'))).toBe(true);
});
