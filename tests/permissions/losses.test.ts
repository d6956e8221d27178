import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

/** A repository with a clean file, a changed one, an untracked one and ignored build output. */
async function approve(command: string) {
  const machine = createMachine({ '.gitignore': 'build/\n', 'src/clean.js': '1', 'src/changed.js': '1' });
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];

  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Start']]) {
    execFileSync('git', args, { cwd: machine.project, env: machine.env, stdio: 'ignore' });
  }

  machine.write({ 'src/changed.js': 'my work', 'src/new.js': 'my new work', 'build/out.js': 'built' });

  const server = await modelServer([{ calls: [shell(command)] }, { text: 'Done.' }]);
  const chat = await openChat(machine, server, {
    answer: ({ kind }) => kind === 'confirm' || { decision: 'once' },
  });

  await chat.send('go');

  const [question] = chat.questions;

  return { machine, chat, losses: question?.kind === 'approve' && question.reason?.split('\n').slice(1) };
}

test.each([
  ['git reset --hard', ['It discards the uncommitted changes in src/changed.js, which /undo can restore.']],
  [
    'git checkout -- src',
    ['It discards the uncommitted changes in src/changed.js, which /undo can restore.'],
  ],
  ['git clean -fd', ['It destroys src/new.js, which /undo can restore.']],
  [
    'git clean -fdx',
    ['It destroys src/new.js, which /undo can restore.', 'It destroys build/, which CANNOT be restored.'],
  ],
  [
    'rm -rf src build .git',
    [
      'It destroys src/changed.js, src/clean.js, src/new.js, which /undo can restore.',
      'It destroys .git/, build/, which CANNOT be restored.',
    ],
  ],
])('the prompt for "%s" lists what would be lost, and undo keeps its promise', async (command, expected) => {
  const { machine, chat, losses } = await approve(command);

  expect(losses).toEqual(expected);
  expect(chat.events.filter(({ type }) => type === 'receipt')).toHaveLength(1);

  await chat.command('/undo');

  expect([machine.read('src/changed.js'), machine.read('src/new.js')]).toEqual(['my work', 'my new work']);
});

test('a reset with no uncommitted work to lose claims no loss', async () => {
  expect((await approve('git checkout -- src/clean.js')).losses).toEqual([]);
});
