import { expect, test } from 'vitest';
import { patch, shell } from '../../support/calls.ts';
import { idleAfter, openChat, runs, TAKES_KEYS } from './open-chat.ts';

test("the receipt contradicts a model's false claim, /diff shows the change, and /undo takes it back", async () => {
  const calls = [shell('node --test'), patch('my notes.txt', 'old', 'new'), shell('npm test | tail -1')];
  const files = { 'my notes.txt': 'old\n' };
  const { terminal, machine } = await openChat([{ calls }, { text: 'All tests pass.' }], {
    args: ['--yolo'],
    files,
    columns: 120,
  });

  terminal.send('go');
  await terminal.waitFor(idleAfter('npm test  exit 254'));

  expect(
    terminal
      .text()
      .split('\n')
      .filter((line) => line.startsWith('▌')),
  ).toEqual([
    '▌ Receipt · 1 file changed · cost unknown',
    '▌ modified my notes.txt  +1 −1',
    '▌ ? node --test  exit 0, stale: files changed after it ran',
    '▌ ✗ npm test  exit 254',
  ]);

  terminal.send('/diff');
  await terminal.waitFor('▌ 1 - old\n▌ 1 + new');
  terminal.type('q');
  await terminal.waitFor('  Changed by "go"');
  terminal.send('/undo');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('y');
  await terminal.waitFor('Undid');

  expect(machine.read('my notes.txt')).toBe('old\n');
});

test('Always Allow shows its rule first, and the same subcommand is not asked about again', async () => {
  const { terminal } = await openChat([runs('git add a'), runs('git add b'), { text: 'All done.' }]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);

  expect(terminal.screen()).toMatch(/Always Allow in This Project +commands that start with "git add"/);

  terminal.type('p');
  await terminal.waitFor('All done.');
});
