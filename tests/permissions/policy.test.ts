import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { ApprovalAnswer } from '../../src/protocol/questions.ts';
import { read, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply } from '../support/model-server/index.ts';

/** The subjects that the user is asked about, when they answer every prompt in the same way. */
async function askedAbout(
  calls: Reply['calls'] = [],
  decision: ApprovalAnswer['decision'],
  machine = createMachine({ 'a.txt': 'a' }),
) {
  const chat = await openChat(
    machine,
    await modelServer([...calls.map((call) => ({ calls: [call] })), { text: 'Done.' }]),
    {
      answer: () => ({ decision }),
    },
  );

  await chat.send('go');

  return chat.questions.map((question) => question.kind === 'approve' && question.display.subject);
}

test('reads inside the workspace need no approval; Allow Once covers one call', async () => {
  expect(await askedAbout([read('a.txt'), write('b', '1'), write('c', '2')], 'once')).toEqual(['b', 'c']);
});

test('Allow for Session covers more edits in the workspace, but not .git or anything outside', async () => {
  const calls = [write('b', '1'), write('c', '2'), write('.git/config', '3'), write('../d', '4')];

  expect(await askedAbout(calls, 'session')).toEqual(['b', '.git/config', expect.stringMatching(/\/d$/)]);
});

test('Allow for Session on one command does not cover another', async () => {
  expect(await askedAbout([shell('touch b'), shell('touch b'), shell('rm b')], 'session')).toEqual([
    'touch b',
    'rm b',
  ]);
});

test('a symlink does not bring a file outside the workspace inside it', async () => {
  const machine = createMachine();

  writeFiles(machine.home, { 'notes.txt': 'private' });
  symlinkSync(join(machine.home, 'notes.txt'), join(machine.project, 'link'));

  expect(await askedAbout([read('link')], 'deny', machine)).toHaveLength(1);
});

test('an allow rule covers whole words of one plain command', async () => {
  const machine = createMachine();

  machine.configure({ permissions: { allow: ['touch a'] } });

  expect(
    await askedAbout([shell('touch a b'), shell('touch ab'), shell('touch a; touch c')], 'deny', machine),
  ).toEqual(['touch ab', 'touch a; touch c']);
});

test('ask mode changes no file, even under YOLO', async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [write('a', '1'), shell('touch a')] }, { text: 'Done.' }]);

  await (await openChat(machine, server, { mode: 'ask', yolo: true, answer: () => null })).send('go');

  expect(existsSync(join(machine.project, 'a'))).toBe(false);
});
