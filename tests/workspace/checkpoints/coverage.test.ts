import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MEGABYTE } from '../../../src/workspace/checkpoints/limits.ts';
import { previewRestore, readHistory, restore } from '../../../src/workspace/checkpoints/restoring.ts';
import { createMachine } from '../../support/machine.ts';
import { COMMIT, createProject, treeOf } from './project.ts';

const IGNORING = { '.gitignore': '.env\ndist/\n', '.env': 'secret\n', 'dist/old.js': 'old\n' };

test.each([[[]], [['true']]])(
  'an ignored file that a file tool writes is covered, after %j',
  async (commands) => {
    const project = createProject(IGNORING);
    const before = project.tree();
    const { files } = await project.turn(...commands, { '.env': 'new\n', 'dist/sub/new.js': 'new\n' });

    expect(files).toMatchObject([
      { path: '.env', change: 'modified' },
      { path: 'dist/sub/new.js', change: 'added' },
    ]);

    await project.undo();
    expect(project.tree()).toEqual(before);
  },
);

test('a file that one step makes or writes and the next changes or deletes goes back to how the turn found it', async () => {
  const project = createProject(IGNORING);
  const before = project.tree();

  await project.turn('echo a > made', { made: 'b', '.env': 'new' }, 'rm .env');
  await project.undo();
  expect(project.tree()).toEqual(before);
});

test.each([
  ['empties .gitignore', ': > .gitignore'],
  ['deletes a .gitignore that ignores itself', 'rm cache/.gitignore'],
  ['ignores a covered file', 'echo kept >> .gitignore'],
])("undoing a turn that %s loses none of the user's files", async (_name, change) => {
  const project = createProject({ ...IGNORING, kept: 'k', 'cache/.gitignore': '*\n', 'cache/data': 'd' });
  const before = project.tree();

  expect((await project.turn(change)).files).toHaveLength(1);

  await project.undo();
  expect(project.tree()).toEqual(before);
});

test('a file that the turn moved into view is not deleted, and is reported', async () => {
  const project = createProject(IGNORING);

  await sleep(50);

  const { uncovered } = await project.turn('mv dist/old.js rescued; touch new');

  await project.undo();
  expect(project.read('rescued')).toBe('old\n');
  expect(uncovered).toContainEqual(expect.stringContaining('rescued (moved here'));
});

test('a build folder drops out of later turns once it is ignored, and a change to it is reported', async () => {
  const project = createProject({ 'out/a': 'a' });

  await project.turn('echo out > .gitignore');
  expect(await project.turn('echo b > out/a')).toMatchObject({
    files: [],
    uncovered: [expect.stringMatching(/^out\/ \(/)],
  });
});

test('small ignored files are covered, in ignored folders too, unless the folder is bulky or a tool made it', async () => {
  const many = Object.fromEntries(Array.from({ length: 6 }, (_, index) => [`photos/${index}`, 'p']));
  const project = createProject(
    {
      '.gitignore': '*.db\nlocal/\nphotos/\nenv/\n',
      'dev.db': 'rows',
      'huge.db': new Uint8Array(MEGABYTE + 1),
      'local/deep/notes': 'n',
      'env/pyvenv.cfg': '',
      ...many,
    },
    { limits: { ignoredFileBytes: MEGABYTE, ignoredFolderEntries: 5 } },
  );
  const { uncovered } = await project.turn('rm -r *.db local photos env');

  await project.undo();
  expect([project.read('dev.db'), project.read('local/deep/notes')]).toEqual(['rows', 'n']);
  expect(uncovered.map((line) => line.split(' ')[0])).toEqual(['env/', 'huge.db', 'photos/']);
});

test.each([1, 2, 3, 4])(
  'git is asked about %i names at a time, and none is lost or misjudged',
  async (size) => {
    const kept = ['a/1', 'a/2', 'b/3', 'b/4', 'c/5'];
    const logs = ['a/1.log', 'b/3.log', 'c/5.log'];
    const project = createProject(
      { '.gitignore': '*.log\n', ...Object.fromEntries([...kept, ...logs].map((name) => [name, name])) },
      { limits: { judgedNames: size, ignoredFileBytes: 1 } },
    );
    const { files, uncovered } = await project.turn('rm -r a b c');

    expect(files.map(({ path }) => path)).toEqual(kept);
    expect(uncovered.map((line) => line.split(' ')[0])).toEqual(logs);
  },
);

test('the caches that a test run fills are neither covered nor reported', async () => {
  const project = createProject({ 'node_modules/a/index.js': 'a' });

  expect(
    await project.turn('mkdir __pycache__ node_modules/.vite; touch __pycache__/a.pyc node_modules/.vite/r'),
  ).toMatchObject({ isKept: false });
});

test('a file that the repository tracks against its ignore rules is covered, every time', async () => {
  const project = createProject(IGNORING);

  project.sh(`git init -q; git add -f dist/old.js; ${COMMIT}`);

  for (const change of ['rm -r dist', 'echo new > dist/old.js']) {
    await project.turn(change);
    await project.undo();
    expect(project.read('dist/old.js')).toBe('old\n');
  }
});

test.each([
  ['\ufeff*.log\r\n/packages/*/out/\r\n', ['../lib/new', 'a.log', 'out.txt']],
  ['*\n!.bashrc\n', ['a.log', 'out.txt', 'out/a']],
])('in a folder of a repository whose rules are %j, what is covered is %j', async (rules, covered) => {
  const machine = createMachine({
    '.gitignore': rules,
    '.git/HEAD': '',
    'packages/app/keep': '',
    'packages/lib/keep': '',
  });
  const project = createProject({}, { root: join(machine.project, 'packages/app') }, machine);
  const { files } = await project.turn(
    'cd packages/app; mkdir out node_modules; touch a.log out/a out.txt node_modules/a ../lib/new',
  );

  expect(files.map(({ path }) => path)).toEqual(covered);
});

test('a repository of dotfiles at home is not taken for the project', async () => {
  const machine = createMachine({ '.git/HEAD': '', 'app/keep': '' });
  const options = { root: join(machine.project, 'app'), env: { ...machine.env, HOME: machine.project } };
  const { files } = await createProject({}, options, machine).turn('touch beside app/new');

  expect(files).toMatchObject([{ path: 'new' }]);
});

test('oversized files are reported, and never deleted or half restored', async () => {
  const big = new Uint8Array(MEGABYTE + 1);
  const project = createProject({ idle: big, shrinks: big, grows: 'a' }, { limits: { fileBytes: MEGABYTE } });
  const recording = await project.start();

  await recording.mark();
  expect(recording.skipped?.words).toBe('idle (over 1 MB), shrinks (over 1 MB)');
  await recording.finish();

  const { files, uncovered } = await project.turn('echo small > shrinks; cat idle >> grows; touch new');

  expect(files).toMatchObject([{ path: 'new' }]);
  expect(uncovered.sort()).toEqual(['grows (over 1 MB)', 'shrinks (over 1 MB)']);

  await project.undo();
  expect(Object.keys(project.tree()).sort()).toEqual(['/grows', '/idle', '/shrinks']);
});

test('past the limit of bytes the rest is named if it changes, and is still covered for file tools', async () => {
  const files = { top: 'text', 'a/1': 'text', 'a/b/2': 'text', 'a/b/3': 'text', 'a/b/idle': 'text' };
  const project = createProject(files, { limits: { coveredBytes: 8 } });
  const { uncovered } = await project.turn('rm top a/b/2', { 'a/b/3': 'written' }, 'true');

  expect(uncovered).toEqual(['a/b/2 (the workspace is too large to record whole)']);

  await project.undo();
  expect(['top', 'a/b/3', 'a/b/idle'].map(project.read)).toEqual(['text', 'text', 'text']);
});

test('past the limit of entries no command may begin, and file tools are still covered', async () => {
  const project = createProject({ a: 'a', b: 'b', 'd/1': '1', 'd/2': '2' }, { limits: { entries: 3 } });
  const recording = await project.start();

  await expect(recording.beforeCommand()).rejects.toThrow('over 3 files');
  await project.call(recording, { a: 'written' });
  await recording.finish();
  await project.undo();
  expect(project.read('a')).toBe('a');
});

test("in the home directory, the program's own files are left out", async () => {
  const machine = createMachine({ 'own/chat': 'a' });
  const options = {
    directory: join(machine.project, '.data/store'),
    ownDirectories: [join(machine.project, 'own')],
  };
  const project = createProject({}, options, machine);

  expect((await project.turn('echo b >> own/chat; touch new')).files).toMatchObject([{ path: 'new' }]);
});

test('coverage tells which files beneath given paths a snapshot holds', async () => {
  const project = createProject({ ...IGNORING, 'src/a': 'a', 'src/.env': 'e', elsewhere: 'e' });

  project.sh('git init -q src');

  const recording = await project.start();
  const paths = [...['src', 'dist', 'missing'].map((name) => join(project.project, name)), project.home];

  project.write({ 'src/later': 'l' });
  expect(await recording.coverage(paths)).toEqual({
    covered: ['src/.env', 'src/a', 'src/later'],
    uncovered: [project.home, 'dist/', 'src/.git/'],
  });
  expect(await recording.finish()).toMatchObject({ isKept: false });
});

test('what the user saves while a prompt is open survives the undo of the command that follows', async () => {
  const project = createProject({ f: 'a' });
  const recording = await project.start();

  await recording.coverage([project.project]);
  project.write({ f: 'saved' });
  await project.call(recording, 'rm f');
  await recording.finish();
  await project.undo();

  expect(project.read('f')).toBe('saved');
});

test('over its quota the store forgets the oldest turns and frees their space, and the rest still undo', async () => {
  const project = createProject({}, { limits: { storeBytes: MEGABYTE } });
  const versions = Array.from({ length: 8 }, () => randomBytes(200_000));

  for (const data of versions) {
    await project.turn(() => project.write({ data }));
  }

  const { turns } = await readHistory(project.store);
  const stored = Object.values(treeOf(project.store.path())).join('').length;

  expect(turns.length).toBeGreaterThan(1);
  expect(turns.length).toBeLessThan(versions.length);
  expect(stored).toBeLessThan(MEGABYTE * 1.1);

  await restore(project.store, await previewRestore(project.store, turns.toReversed()));
  expect(project.tree()['/data'] === `100644 ${versions.at(-turns.length - 1)?.toString('latin1')}`).toBe(
    true,
  );
});

test('a damaged baseline is rebuilt', async () => {
  const project = createProject({ f: 'first' });

  await project.turn('echo second > f');

  for (const damaged of ['baseline.json', 'format.json']) {
    project.sh(`for file in '${project.store.path()}'/${damaged}; do echo junk > "$file"; done`);
    await project.turn('rm f');
    await project.undo();
    expect(project.read('f')).toBe('second\n');
  }
});
