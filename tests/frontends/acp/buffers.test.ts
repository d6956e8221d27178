import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, resultsSent, shell, write } from '../../support/calls.ts';
import { openSession } from './open-session.ts';

const DONE = { text: 'Done.' };
const SHARING = {
  flags: ['--yolo'],
  capabilities: { fs: { readTextFile: true } },
  files: { 'a.txt': 'one\n' },
};

test('unsaved edits are shown to the model, and the file is not changed until they are saved', async () => {
  const steps = [{ calls: [read('a.txt'), patch('a.txt', 'one', 'two')] }, DONE];
  let link = '';
  const { machine, server, editor } = await openSession([...steps, ...steps], {
    ...SHARING,
    buffer: (path) => (path === join(link, 'a.txt') ? 'one\nmine\n' : 'one\n'),
  });

  link = join(machine.home, 'link');
  symlinkSync(machine.project, link);

  const session = await editor.open({ cwd: link });

  await session.prompt('Go.');

  expect(resultsSent(server)).toEqual([
    expect.stringMatching(/unsaved changes.*\+mine/s),
    expect.stringMatching(/^Not run: .*a\.txt.*unsaved changes/),
  ]);
  expect(machine.read('a.txt')).toBe('one\n');

  machine.write({ 'a.txt': 'one\nmine\n' });
  await session.prompt('Saved.');

  expect(machine.read('a.txt')).toBe('two\nmine\n');
});

test.each([
  ['has not reloaded the file', () => 'one\n'],
  ['has other line ends', (path: string) => readFileSync(path, 'utf8').replaceAll('\n', '\r\n').trimEnd()],
  ['answers with an error', () => readFileSync('', 'utf8')],
])('an editor that %s holds no edit back', async (_case, buffer) => {
  const calls = [patch('a.txt', 'one', 'two\nlines'), patch('a.txt', 'two', 'three'), write('new.txt', 'x')];
  const { machine, session } = await openSession([{ calls }, DONE], { ...SHARING, buffer });

  await session.prompt('Go.');

  expect([machine.read('a.txt'), machine.read('new.txt')]).toEqual(['three\nlines\n', 'x']);
});

test("a project's deny rules and protected paths hold in an editor, with no --trust", async () => {
  const permissions = { deny: ['touch'], protectedPaths: ['private.txt'], allow: ['mkdir'] };
  const calls = [shell('touch made'), read('private.txt'), shell('mkdir folder')];
  const { machine, server, editor, session } = await openSession([{ calls }, DONE], {
    files: { '.banana/settings.local.json': JSON.stringify({ permissions }), 'private.txt': 'PRIVATE' },
    permit: ({ options }) => options[0].optionId,
  });

  await session.prompt('Go.');

  expect(existsSync(join(machine.project, 'made'))).toBe(false);
  expect(server.requests.at(-1)?.raw).not.toContain('PRIVATE');
  expect(JSON.stringify(editor.permissions)).toContain('mkdir folder');
});
