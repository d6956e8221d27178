import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fitArguments } from '../../src/agent/pipeline/arguments.ts';
import { resultsSent, serverFlags } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const DONE = { text: 'Done.' };
const EDIT = { oldText: 'one', newText: '1' };

async function call(scripted) {
  const machine = createMachine({ 'a.txt': 'one\ntwo\n' });
  const server = await modelServer([{ calls: [scripted] }, DONE]);

  await (await openChat(machine, server, { yolo: true })).send('go');

  return { result: resultsSent(server)[0], text: machine.read('a.txt') };
}

test('a command with an argument that the tool lacks is refused by name, and deletes nothing', async () => {
  const machine = createMachine({ 'out.txt': 'mine', 'build/out.txt': 'built' });
  const args = { command: 'rm out.txt', workdir: 'build' };
  const server = await modelServer([{ calls: [{ name: 'execute_command', args }] }, DONE]);

  await machine.run(['run', ...serverFlags(server), '--prompt', 'clean up']);

  expect(resultsSent(server)[0]).toMatch(/Not run: `workdir` is not a parameter \(they are command, cwd/);
  expect(machine.read('out.txt')).toBe('mine');
  expect(existsSync(join(machine.project, 'build/out.txt'))).toBe(true);
});

test.each([
  ['`append`', 'write_file', { filepath: 'a.txt', content: 'three\n', append: true }],
  ['`dry_run`', 'patch_file', { filepath: 'a.txt', edits: [EDIT], dry_run: true }],
  ['`edits.0.replace_all`', 'patch_file', { filepath: 'a.txt', edits: [{ ...EDIT, replace_all: true }] }],
  ['`edits.0.line`', 'patch_file', { filepath: 'a.txt', edits: JSON.stringify([{ ...EDIT, line: 2 }]) }],
  ['`content`', 'update_file', { filepath: 'a.txt', edits: [EDIT], content: 'x' }],
  ['`last_line`', 'read_file', { filepath: 'a.txt', last_line: 1 }],
  ['`constructor`', 'read_file', { filepath: 'a.txt', constructor: 1 }],
])('%s is named, and %s does not run', async (named, name, args) => {
  const { result, text } = await call({ name, args });

  expect(result).toContain(`${named} is not a parameter`);
  expect(text).toBe('one\ntwo\n');
});

test('two edits run together into one object are refused, where parsing would keep only the second', async () => {
  const edits = '[{"oldText":"one","newText":"1","oldText":"two","newText":"2"}]';
  const { result, text } = await call({
    name: 'patch_file',
    rawArguments: `{"filepath":"a.txt","edits":${edits}}`,
  });

  expect(result).toContain('`oldText` is given twice');
  expect(text).toBe('one\ntwo\n');
});

test.each([
  ['a JSON string', { edits: JSON.stringify([EDIT]) }],
  ['one object', { edits: EDIT }],
  ['one object in a string', { edits: JSON.stringify(EDIT) }],
  ['a list of strings', { edits: [JSON.stringify(EDIT)] }],
  ['a list with remarks', { edits: [{ ...EDIT, explanation: 'shorter' }], description: 'Use a digit' }],
  ['a list beside an empty argument', { edits: [EDIT], mode: null }],
])('edits sent as %s are applied', async (_, args) => {
  expect((await call({ name: 'patch_file', args: { filepath: 'a.txt', ...args } })).text).toBe('1\ntwo\n');
});

test('an outside tool is handed all that its schema allows, and nothing else', () => {
  const properties = { path: { type: 'string' } };
  const args = { path: '{"kept":"as text"}', folder: 'x', description: 'y' };

  expect(fitArguments(args, { properties }, false)).toEqual({ value: args, problems: [] });
  expect(fitArguments(args, { properties, additionalProperties: false }, false).problems).toEqual([
    '`folder` is not a parameter (they are path)',
  ]);
});
