import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read } from '../../support/calls.ts';
import { temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { KEYS } from '../../support/terminal.ts';
import { idleAfter, openChat, runs, TAKES_KEYS } from './open-chat.ts';

const UNTIL_RELEASED = 'echo started; until [ -e released ]; do sleep 0.05; done';

test('a message typed during a turn reaches the model at its next step, and is marked', async () => {
  const { terminal, server, machine } = await openChat([runs(UNTIL_RELEASED), { text: 'Noted.' }], {
    args: ['--yolo'],
  });

  terminal.send('go');
  await terminal.waitFor('│ started');
  terminal.send('use tabs');
  await terminal.waitFor('Queued: use tabs');
  machine.write({ released: '' });
  await terminal.waitFor(idleAfter('› use tabs\n  ↳ sent during the turn\n\n  Noted.'));

  expect(server.requests.map(({ messages }) => messages.at(-1)?.text)).toEqual(['go', 'use tabs']);
  expect(terminal.count('use tabs')).toBe(1);
});

test('during a turn /help answers at once, while /clear and what follows it wait', async () => {
  const script = [runs(UNTIL_RELEASED), { text: 'First.' }, { text: 'Second.' }];
  const { terminal, server, machine } = await openChat(script, { args: ['--yolo'] });

  terminal.send('old words');
  await terminal.waitFor('│ started');
  terminal.send('/help');
  await terminal.waitFor(/changes +\/diff \/undo/);
  terminal.send('/clear');
  terminal.send('new words');
  await terminal.waitFor(/Queued: \/clear\n.*Queued: new words/);
  machine.write({ released: '' });
  await terminal.waitFor(/First\..*New chat\..*› new words\s+Second\./s);

  expect(server.requests[1]?.raw).not.toContain('new words');
  expect(server.requests[2]?.raw).not.toContain('old words');
});

test('Shift+Tab cycles the modes, also during a turn, and twenty presses leave nothing in the scrollback', async () => {
  const { terminal } = await openChat([{ text: 'Thinking aloud', stall: 'mid_stream' }]);

  terminal.type(KEYS.shiftTab);
  await terminal.waitFor('PLAN MODE');
  terminal.send('my question');
  await terminal.waitFor('Thinking aloud');
  terminal.type(KEYS.shiftTab.repeat(20));
  await terminal.waitFor('AGENT MODE');
  terminal.type(KEYS.escape);
  await terminal.waitFor(idleAfter('Interrupted.'));

  expect(['my question', 'Thinking aloud', 'MODE', 'Mode:', '/mode'].map(terminal.count)).toEqual([
    1, 1, 1, 0, 0,
  ]);
});

test('Ctrl+O prints the latest shortened card whole, and then the one before it', async () => {
  const script = [{ calls: [read('notes.txt')] }, runs('seq 101 150'), { text: 'Over.' }];
  const { terminal } = await openChat(script, { args: ['--yolo'], files: { 'notes.txt': 'alpha\nbeta\n' } });

  terminal.send('go');
  await terminal.waitFor(idleAfter('Over.'));
  expect(terminal.text()).toContain('44 more · Ctrl+O to expand');
  expect(terminal.text()).not.toMatch(/│ 101|alpha/);

  terminal.type(KEYS.ctrlO);
  await terminal.waitFor(/Over\.\s+● Run seq 101 150\n +│ 101\n/);
  terminal.type(KEYS.ctrlO);
  await terminal.waitFor(/│ 150.*notes\.txt.*alpha.*beta/s);
});

test('Ctrl+O shows more of a running command, and less again', async () => {
  const { terminal } = await openChat([runs('seq 101 115; sleep 600')], { args: ['--yolo'] });

  terminal.send('go');
  await terminal.waitFor('│ 115');
  terminal.type(KEYS.ctrlO);
  await terminal.waitFor('│ 101');
  terminal.type(KEYS.ctrlO);

  await expect.poll(terminal.text).not.toContain('│ 101');
});

test('Ctrl+T opens ten rows of timestamped events, which scroll, and closes them without a trace', async () => {
  const { terminal } = await openChat([{ reasoning: 'Hm.', text: 'word '.repeat(40) }]);

  terminal.send('go');
  await terminal.waitFor(idleAfter('word'));
  terminal.type(KEYS.ctrlT);
  await terminal.waitFor('turn_end done');
  expect(terminal.text().match(/│ \d\d:\d\d:\d\d\.\d{3} (token|reasoning|event)/g)).toHaveLength(10);

  terminal.type(KEYS.pageUp.repeat(10));
  await terminal.waitFor(/turn_start.*reasoning H/s);
  terminal.type(KEYS.ctrlT);
  await terminal.waitFor(idleAfter('word'));
});

test('Ctrl+Z gives the shell a restored terminal, and fg brings the draft back', async () => {
  const { terminal } = await openChat([{ text: 'Back.' }], { jobControl: true });

  terminal.type(`half${KEYS.ctrlZ}`);
  await terminal.waitFor('The shell has the terminal.');
  expect(terminal.text()).not.toContain('MODE');

  terminal.type(KEYS.enter);
  await terminal.waitFor(/MODE.*\n› half$/);
  terminal.send(' done');
  await terminal.waitFor('› half done\n\n  Back.');
});

test('Ctrl+Z with no shell to return to leaves the chat usable', async () => {
  const { terminal } = await openChat([]);

  terminal.type(`half${KEYS.ctrlZ}`);
  await expect.poll(() => terminal.output().split('\x1b[?2004h').length).toBe(3);
  terminal.type(' done');

  await terminal.waitFor(/MODE.*\n› half done$/);
});

/** Opens a chat whose clock jumps a minute ahead at `leave`, during its first command. */
async function leaveDuringTurn(
  options: { env?: Record<string, string>; config?: object },
  next = { text: 'Over.' } as object,
) {
  const directory = temporaryDirectory();

  writeFiles(directory, {
    'clock.cjs': `process.on('SIGUSR2', () => {
      const now = Date.now;
      Date.now = () => now() + 60000;
    });`,
  });

  const { terminal, machine } = await openChat([runs(`touch begun; ${UNTIL_RELEASED}`), next], {
    ...options,
    nodeArgs: ['--require', join(directory, 'clock.cjs')],
  });

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('y');
  await terminal.waitFor('│ started');
  process.kill(terminal.pid(), 'SIGUSR2');
  await terminal.waitFor(/1m \d+s/);
  machine.write({ released: '' });

  return terminal;
}

test('a long turn rings the bell when it ends, and a short one does not', async () => {
  const long = await leaveDuringTurn({});
  const { terminal: short } = await openChat([{ text: 'Over.' }]);

  short.send('go');
  await short.waitFor(idleAfter('Over.'));

  await expect.poll(long.bells).toBe(1);
  expect(short.bells()).toBe(0);
});

test('a question late in a turn raises a desktop notification where the terminal has them', async () => {
  const terminal = await leaveDuringTurn({ env: { TERM_PROGRAM: 'iTerm.app' } }, runs('rm released'));

  await expect.poll(terminal.output).toContain('\x1b]9;Banana: Waiting for your answer\x07');
});

test('with notifications off, a long turn ends in silence', async () => {
  const terminal = await leaveDuringTurn({ config: { notifications: false } });

  await terminal.waitFor(/Over\..*Describe a task/s);

  expect(terminal.bells()).toBe(0);
});
