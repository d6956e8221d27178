import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KEYS } from '../../support/terminal.ts';
import { idleAfter, openChat, runs, TAKES_KEYS } from './open-chat.ts';

const DONE = { text: 'All done.' };
const EDIT = {
  calls: [{ name: 'patch_file', args: { filepath: 'a.txt', edits: [{ oldText: 'old', newText: 'new' }] } }],
};
const READ = { calls: [{ name: 'read_file', args: { filepath: 'a.txt' } }] };
const files = { 'a.txt': 'first\nold\nlast\n' };

test('Allow Once runs the command, and the same command asks again', async () => {
  const { terminal, machine } = await openChat([runs('mkdir -p made'), runs('mkdir -p made'), DONE]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  expect(terminal.screen()).toContain('$ mkdir -p made');
  expect(existsSync(join(machine.project, 'made'))).toBe(false);

  terminal.type('y');
  await terminal.waitFor(new RegExp(`✓.*${TAKES_KEYS}`, 's'));
  expect(existsSync(join(machine.project, 'made'))).toBe(true);

  terminal.type(KEYS.enter);
  await terminal.waitFor(DONE.text);
  expect(terminal.text()).not.toContain('Allow Once');
});

test('Allow for Session says what it covers, and is not asked again', async () => {
  const { terminal } = await openChat([runs('mkdir -p made'), runs('mkdir -p made'), DONE]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  expect(terminal.screen()).toMatch(/Allow for Session .*mkdir/);
  terminal.type(KEYS.down + KEYS.enter);

  await terminal.waitFor(DONE.text);
  expect(terminal.count('✓')).toBe(2);
});

test('Deny runs nothing, and passes the reason to the model', async () => {
  const { terminal, machine, server } = await openChat([runs('touch made'), DONE]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('n');
  await terminal.waitFor('Tell the model why');
  terminal.send('any 다른 way');
  await terminal.waitFor(DONE.text);

  expect(server.requests[1]?.messages.at(-1)?.text).toContain('any 다른 way');
  expect(existsSync(join(machine.project, 'made'))).toBe(false);
});

test('Esc at an approval denies it and ends the turn', async () => {
  const { terminal, machine, server } = await openChat([runs('touch made'), DONE]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type(KEYS.escape);
  await terminal.waitFor(idleAfter('Interrupted.'));

  expect(terminal.text()).not.toContain('Allow Once');
  expect(server.requests).toHaveLength(1);
  expect(existsSync(join(machine.project, 'made'))).toBe(false);
});

test('an edit shows its coloured diff before it is made, and only once', async () => {
  const { terminal, machine } = await openChat([READ, EDIT, DONE], { files });

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  expect(terminal.screen()).toContain('  1   first\n  2 - old\n  2 + new\n  3   last');
  expect(terminal.styleOf('- old').colour).not.toBe(terminal.styleOf('+ new').colour);
  expect(machine.read('a.txt')).toBe(files['a.txt']);

  terminal.type('y');
  await terminal.waitFor(DONE.text);
  expect(machine.read('a.txt')).toBe('first\nnew\nlast\n');
  expect(terminal.count('+ new')).toBe(1);
});

test('an edit that needs no approval still shows its diff', async () => {
  const { terminal } = await openChat([READ, EDIT, DONE], { files, args: ['--yolo'] });

  terminal.send('go');

  await terminal.waitFor('  2 - old\n  2 + new\n  3   last\n  ✓ +1 −1');
  expect(terminal.screen()).toContain('YOLO');
});

test('a command taller and wider than the screen is shown whole, with its control characters', async () => {
  const lines = Array.from({ length: 40 }, (_, index) => `touch file-${index}`);
  const wide = `echo ${'w'.repeat(150)}`;
  const command = [...lines, wide, 'echo a\rb\x1b[2K\u202ec'].join('\n');
  const { terminal } = await openChat([runs(command)], { columns: 60, rows: 16 });

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);

  expect(terminal.text()).toContain(lines.join('\n    '));
  expect(terminal.text().replaceAll('\n    ', '')).toContain(wide);
  expect(terminal.screen()).toContain('echo a␍b␛[2K<U+202E>c');
  expect(terminal.screen()).toContain('scroll up');
});

test('keys typed as an approval appears stay in the draft', async () => {
  const { terminal, machine, server } = await openChat([{ ...runs('touch made'), delayMs: 50 }, DONE]);
  let typed = '';

  const typeOn = () => {
    terminal.type('y');
    typed += 'y';

    return terminal.screen();
  };

  terminal.send('go');
  await expect.poll(typeOn, { interval: 50 }).toContain('Pause typing');
  terminal.type('any');
  await terminal.waitFor(TAKES_KEYS);

  expect(terminal.screen().replace(/\s/g, '')).toContain(`›${typed}any`);
  expect(server.requests).toHaveLength(1);
  expect(existsSync(join(machine.project, 'made'))).toBe(false);

  terminal.type('y');
  await terminal.waitFor(DONE.text);
  expect(terminal.screen().replace(/\s/g, '')).toContain(`›${typed}any`);
});

test('words that arrive at once go to the draft, and their first letter grants nothing', async () => {
  const { terminal, machine } = await openChat([runs('touch made'), DONE]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('please wait');
  await terminal.waitFor('› please wait');

  expect(terminal.screen()).toContain('Run this command?');
  expect(existsSync(join(machine.project, 'made'))).toBe(false);
});

test('in Korean an action is named in Korean', async () => {
  const { terminal } = await openChat([READ, EDIT, DONE], { files, config: { language: 'ko' } });

  terminal.send('go');
  await terminal.waitFor('● 수정 a.txt');
  await terminal.waitFor('수정 a.txt 허용할까요?');

  expect(terminal.text()).toContain('● 읽기 a.txt');
});
