import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shell } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { committed, DONE, git, run } from './stage.ts';

const BINARY = Uint8Array.from([0, 1, 255, 254]);
const LATIN_1 = Buffer.from('café\r\n', 'latin1');

test('patch.diff rebuilds every kind of change, and leaves the index and the objects alone', async () => {
  const names = ['edited', 'gone', 'script', 'was-file', 'was-folder/inner', 'staged'];
  const machine = committed({
    ...Object.fromEntries(names.map((name) => [`repo/${name}`, 'old\n\n'])),
    'repo/.gitignore': 'out\n',
  });
  const at = (name: string) => join(machine.project, 'repo', name);
  const state = () => [readFileSync(at('.git/index')), git(machine, 'repo', 'count-objects')];
  const treeIn = (directory: string) => {
    git(machine, directory, 'add', '-A');

    return git(machine, directory, 'write-tree');
  };

  git(machine, '.', 'clone', 'repo', '../copy');

  for (const name of ['gone', 'was-file', 'was-folder']) {
    rmSync(at(name), { recursive: true });
  }

  machine.write({
    'repo/edited': LATIN_1,
    'repo/staged': 'new',
    'repo/새 "file".bin': BINARY,
    'repo/was-file/inner': 'x',
    'repo/was-folder': 'y',
    'repo/empty': '',
    'repo/out': 'ignored',
  });
  chmodSync(at('script'), 0o755);
  symlinkSync('edited', at('link'));
  git(machine, 'repo', 'add', 'staged');

  const before = state();

  await run([DONE], undefined, { machine });

  expect(state()).toEqual(before);
  git(machine, '../copy', 'apply', join(machine.project, 'patch.diff'));
  expect(treeIn('../copy')).toBe(treeIn('repo'));
  expect(existsSync(join(machine.project, '../copy/out'))).toBe(false);
});

test("no program in git's configuration runs, and none of it changes the patch", async () => {
  const machine = committed({
    'repo/a.txt': 'a\n',
    'repo/.gitattributes': '*.txt filter=f diff=d\n*.md filter=g=h\n',
  });
  const trap = join(machine.project, 'repo/.git/hooks/post-index-change');
  const programs = [
    'core.fsmonitor',
    'diff.external',
    'diff.d.textconv',
    'diff.d.command',
    'filter.f.clean',
    'filter.g=h.process',
  ];

  machine.write({
    'repo/.git/hooks/post-index-change': '#!/bin/sh\ntouch ../ran\n',
    'repo/a.txt': 'b\n',
    'repo/new.md': 'n\n',
  });
  chmodSync(trap, 0o755);

  for (const key of programs) {
    git(machine, 'repo', 'config', key, `'${trap}'`);
  }

  for (const key of ['color.ui always', 'diff.noprefix true', 'filter.f.required true']) {
    git(machine, 'repo', 'config', ...key.split(' '));
  }

  await run([DONE], undefined, { machine, env: { GIT_EXTERNAL_DIFF: trap } });

  expect(machine.read('patch.diff')).toContain('--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+b\n');
  expect(existsSync(join(machine.project, 'ran'))).toBe(false);
});

test('what the model commits stays in the patch', async () => {
  const commit = 'cd repo && echo b > a.txt && git -c user.name=t -c user.email=t@example.com commit -qam b';
  const { machine } = await run([{ calls: [shell(commit)] }, DONE], undefined, {
    machine: committed(),
    flags: ['--yolo'],
  });

  expect(git(machine, 'repo', 'status', '--porcelain')).toBe('');
  expect(machine.read('patch.diff')).toContain('-a\n+b\n');
});

test('a repository with no commit has all its files for a patch', async () => {
  const machine = createMachine({ 'repo/a.txt': 'a\n' });

  git(machine, 'repo', 'init');
  await run([DONE], undefined, { machine });

  expect(machine.read('patch.diff')).toContain('+++ b/a.txt');
});

test('an empty diff never replaces patch.diff', async () => {
  const { machine, marked } = await run([DONE], undefined, {
    machine: committed({ 'repo/a': 'a', 'patch.diff': 'kept' }),
  });

  expect(machine.read('patch.diff')).toBe('kept');
  expect(marked('patch_refresh')).toMatchObject([{ bytes: 0, files: 0, wrote: false, patch_size: 4 }]);
});

test('a symlink at patch.diff is replaced, not followed', async () => {
  const machine = committed({ 'repo/a': 'a', notes: 'mine' });

  machine.write({ 'repo/a': 'b' });
  symlinkSync('notes', join(machine.project, 'patch.diff'));
  await run([DONE], undefined, { machine });

  expect(machine.read('notes')).toBe('mine');
  expect(machine.read('patch.diff')).toContain('+b');
});

test.each([
  [{}, { phase: 'patch_refresh_skip', reason: 'no_repo_dir' }],
  [{ 'repo/a': 'a' }, { phase: 'patch_refresh_skip', reason: 'no_git' }],
  [
    { 'repo/.git': 'damaged' },
    { phase: 'patch_refresh_error', step: 'add', error: expect.stringContaining('git') },
  ],
])('a workspace with %j says why it has no patch.diff', async (files, expected) => {
  const { code, marked } = await run([DONE], undefined, { machine: createMachine(files) });

  expect(code).toBe(0);
  expect(marked(expected.phase)).toEqual([expected]);
});

test("without repo/, --patch-out gets the run's own changes and not the user's", async () => {
  const machine = committed({ 'a.txt': 'a\n', mine: 'old\n' }, '.');

  git(machine, '.', 'clone', '.', '../copy');
  machine.write({ mine: 'edited\n' });
  await run([{ calls: [shell("echo b > a.txt; printf '\\0\\1' > new.bin")] }, DONE], undefined, {
    machine,
    flags: ['--patch-out', '../out/run.diff'],
  });
  git(machine, '../copy', 'apply', '../out/run.diff');

  expect(['a.txt', 'new.bin', 'mine'].map((name) => machine.read(`../copy/${name}`))).toEqual([
    'b\n',
    '\0\x01',
    'old\n',
  ]);
});
