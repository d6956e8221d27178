import { expect, test } from 'vitest';
import { lines } from '../../features/changes/stage.ts';
import { patch } from '../../support/calls.ts';
import { KEYS } from '../../support/terminal.ts';
import { openChat } from './open-chat.ts';

const EDITED = lines(30, { 2: 'first', 15: 'second', 29: 'third' });

async function openDiff(options: { columns?: number; rows?: number } = {}) {
  const calls = [
    patch('a.txt', 'line 2\n', 'first\n'),
    patch('a.txt', 'line 15\n', 'second\n'),
    patch('a.txt', 'line 29\n', 'third\n'),
  ];
  const chat = await openChat([{ calls }, { text: 'Changed.' }, { text: 'Noted.' }], {
    args: ['--yolo'],
    files: { 'a.txt': lines(30) },
    ...options,
  });

  chat.terminal.send('Name three');
  await chat.terminal.waitFor('Receipt');
  chat.terminal.send('/diff');
  await chat.terminal.waitFor('hunk 1 of 3');

  return chat;
}

test('a hunk is reverted and two get comments, which reach the model in one message', async () => {
  const { terminal, machine, server } = await openDiff();

  expect(terminal.screen()).toContain('▌ Line 2\n▌ › Name three\n');

  terminal.type('rc');
  await terminal.waitFor('Enter saves');
  terminal.send('Why rename?');
  terminal.type('nc');
  terminal.send('Too short');
  await terminal.waitFor('1 reverted · 2 with a comment');
  terminal.type('s');
  await terminal.waitFor('Noted.');

  expect(machine.read('a.txt')).toBe(lines(30, { 15: 'second', 29: 'third' }));
  expect(server.requests).toHaveLength(3);
  expect(server.requests[2]?.raw).toMatch(
    /reverted this change to a\.txt:2\..*a\.txt:15.*\+second.*Why rename\?.*a\.txt:29.*\+third.*Too short/,
  );
  expect(terminal.text()).toContain('Receipt');
});

test('u puts reverts back, pasted text is no keys, and a comment that was not sent goes to the editor', async () => {
  const { terminal, machine, server } = await openDiff();

  terminal.type('R');
  await terminal.waitFor('3 reverted');

  expect(machine.read('a.txt')).toBe(lines(30));

  terminal.type('uuuu');
  await terminal.waitFor('Nothing is reverted');
  terminal.paste('r');
  terminal.type('c');
  terminal.send('Later');
  await terminal.waitFor('1 with a comment');
  terminal.type('q');
  await terminal.waitFor(/Changed by "Name three": 1 with a comment.*Later/s);

  expect(machine.read('a.txt')).toBe(EDITED);
  expect(server.requests).toHaveLength(2);
});

test('a refusal and the keys fit a small window, and a signal gives the terminal back', async () => {
  const { terminal, machine } = await openDiff({ columns: 40, rows: 12 });

  machine.write({ 'a.txt': EDITED.replace('first', 'mine') });
  terminal.type('r');
  await terminal.waitFor(/hunk 1 of 3.*Nothing was changed\. a\.txt.*q close/s);
  terminal.type(KEYS.down);
  await terminal.waitFor('more rows');
  process.kill(terminal.pid(), 'SIGTERM');

  expect(await terminal.exit()).toMatchObject({ restored: true });
  expect(terminal.text()).toContain('Receipt');
});

test('a queued /diff waits for a pause in typing, so no letter of a sentence reverts a hunk', async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const script = [{ calls: [patch('a.txt', 'old', 'new')] }, { text: 'Changed.' }];
  const { terminal, machine } = await openChat(() => held.then(() => script.shift() ?? {}), {
    args: ['--yolo'],
    files: { 'a.txt': 'old\n' },
  });
  let keysSinceTurn = 0;

  const typeOn = () => {
    terminal.type('r');
    keysSinceTurn += terminal.text().includes('Receipt') ? 1 : 0;

    return keysSinceTurn;
  };

  terminal.send('go');
  await terminal.waitFor('Esc to interrupt');
  terminal.send('/diff');
  await terminal.waitFor('Queued');
  release();
  await expect.poll(typeOn, { interval: 50 }).toBeGreaterThan(40);
  await terminal.waitFor('hunk 1 of 1');

  expect(machine.read('a.txt')).toBe('new\n');
});
