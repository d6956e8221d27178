import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findChangedTests } from '../../../src/features/attempts/tampering.ts';
import { serverFlags, shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, temporaryDirectory } from '../../support/machine.ts';
import { isRunning } from '../../support/processes.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { calls, serverFor, worktreesOf } from './stage.ts';

test('/attempts shows the table, and /undo takes back all of the winner', async () => {
  const machine = createMachine({ f: 'old\n' });
  const server = await serverFor({
    a: [calls(shell('echo new > f; echo new > g'))],
    b: [calls(shell('seq 9 > f'))],
  });
  const terminal = startTerminal(machine, ['--yolo', ...serverFlags(server)]);

  await terminal.waitFor('MODE');
  terminal.send('/attempts --models a,b Mend it');
  await terminal.waitFor(/1 ✓.*a.*91.*\+2 −1[\s\S]*Applied attempt 1[\s\S]*› Describe a task/);

  expect(terminal.text()).toMatch(/● f\n.*- old\n.*\+ new\n.*● g\n.*new file.*\n.*\+ new\n.*✓ \+2 −1/);
  expect([machine.read('f'), machine.read('g')]).toEqual(['new\n', 'new\n']);

  terminal.send('/undo');
  await terminal.waitFor('or a letter');
  terminal.type('y');
  await terminal.waitFor('Undid "Mend it": 2 files changed.');

  expect(machine.read('f')).toBe('old\n');
});

test('Esc stops every request and command, applies nothing and keeps the patches', async () => {
  const machine = createMachine();
  const pidFile = join(temporaryDirectory(), 'pid');
  const server = await serverFor({
    a: [calls(write('f', 'half')), { stall: 'before_headers' }],
    b: [calls(shell(`echo $$ > '${pidFile}.new'; mv '${pidFile}.new' '${pidFile}'; exec sleep 600`))],
  });
  const terminal = startTerminal(machine, ['--yolo', ...serverFlags(server)]);

  await terminal.waitFor('MODE');
  terminal.send('/attempts --models a,b Mend it');
  await expect.poll(() => server.requests.length === 3 && existsSync(pidFile)).toBe(true);
  terminal.type(KEYS.escape);
  await terminal.waitFor(/nothing was applied[\s\S]*The patches are in/);

  await expect.poll(() => server.requests.some(({ abandoned }) => abandoned)).toBe(true);
  await expect.poll(() => isRunning(Number(readFileSync(pidFile, 'utf8')))).toBe(false);
  await expect.poll(() => worktreesOf(machine)).toEqual([]);
  expect(existsSync(join(machine.project, 'f'))).toBe(false);
});

test('attempts hear the earlier conversation, ask the user, and leave the files alone when told no', async () => {
  const machine = createMachine();
  const server = await serverFor({ a: [calls(write('f', 'x'))] });
  const chat = await openChat(machine, server, {
    answer: ({ display }) => ({ decision: display.title.startsWith('Apply') ? 'deny' : 'once' }),
  });

  await chat.send('The colour is teal');

  const result = await chat.client.send(chat.id, (await chat.command('/attempts --models a Paint it')).send);

  expect(server.requests[1]?.raw).toMatch(/The colour is teal.*Paint it/);
  expect(chat.questions.map(({ display }) => display.title)).toEqual([
    expect.stringMatching(/^Attempt 1: /),
    'Apply Attempt 1',
  ]);
  expect(result).toMatchObject({ text: expect.stringMatching(/not allowed[\s\S]*attempt-1\.patch/) });
  expect(existsSync(join(machine.project, 'f'))).toBe(false);

  await chat.send('What happened?');

  expect(server.requests.at(-1)?.raw).toContain('Attempt 1 won');
  expect(server.refusals).toEqual([]);
});

test('/attempts reads its count and models in either order, and explains bad input', async () => {
  const { command } = await openChat(createMachine(), await serverFor({}));

  expect((await command('/attempts Fix it')).send).toEqual({ text: 'Fix it', attempts: { count: 3 } });
  expect((await command('/attempts --models a, b 4 Fix it')).send).toEqual({
    text: 'Fix it',
    attempts: { count: 4, models: ['a', 'b'] },
  });
  expect((await command('/attempts 2')).text).toMatch(/^Usage/);
  await expect(command('/attempts 0 Fix it')).rejects.toThrow('from 1 to 8');
});

test.each([
  ['src/sum.test.ts', 'modified', '', true],
  ['tests/test_sum.py', 'deleted', '', true],
  ['tests/new.test.ts', 'added', '', false],
  ['conftest.py', 'added', '', true],
  ['verify.js', 'modified', '', true],
  ['src/contest.ts', 'modified', '', false],
  ['package.json', 'modified', '{"scripts": {"test": "true"}}', true],
  ['package.json', 'modified', '{"scripts": {"test": "node verify.js"}, "dependencies": {"a": "1"}}', false],
])('%s, %s to %j, counts as a changed test: %s', async (path, change, text, counts) => {
  const versions = { before: async () => '{"scripts": {"test": "node verify.js"}}', after: async () => text };

  expect(await findChangedTests([{ path, change }], { command: 'npm test', folder: '' }, versions)).toEqual(
    counts ? [path] : [],
  );
});
