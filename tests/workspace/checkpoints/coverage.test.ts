import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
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

test('an ignored file that the turn moved into view is not deleted, and is reported', async () => {
  const project = createProject(IGNORING);
  const { uncovered } = await project.turn('mv .env settings; touch new');

  await project.undo();
  expect(project.read('settings')).toBe('secret\n');
  expect(uncovered).toEqual([expect.stringContaining('settings (moved here')]);
});

test('a folder drops out of later turns once it is ignored', async () => {
  const project = createProject({ 'out/a': 'a' });

  await project.turn('echo out > .gitignore');
  expect(await project.turn('echo b > out/a')).toMatchObject({ files: [], isKept: false });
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
  ['\ufeff*.log\r\n/packages/*/out/\r\n/top\r\n', ['out.txt', 'top']],
  ['*\n!.bashrc\n', ['a.log', 'out.txt', 'out/a', 'top']],
])('in a folder of a repository whose rules are %j, what is covered is %j', async (rules, covered) => {
  const machine = createMachine({ '.gitignore': rules, '.git/HEAD': '', 'packages/app/keep': '' });
  const project = createProject({}, { root: join(machine.project, 'packages/app') }, machine);
  const { files } = await project.turn(
    'cd packages/app; mkdir out node_modules; touch a.log out/a out.txt top node_modules/a',
  );

  expect(files.map(({ path }) => path)).toEqual(covered);
});

test('oversized files are reported, and never deleted or half restored', async () => {
  const big = new Uint8Array(MEGABYTE + 1);
  const project = createProject({ idle: big, shrinks: big, grows: 'a' }, { limits: { fileBytes: MEGABYTE } });
  const recording = await project.start();

  expect(recording.skipped).toBe('idle (over 1 MB), shrinks (over 1 MB)');
  await recording.finish();

  const { files, uncovered } = await project.turn('echo small > shrinks; cat idle >> grows; touch new');

  expect(files).toMatchObject([{ path: 'new' }]);
  expect(uncovered.sort()).toEqual(['grows (over 1 MB)', 'shrinks (over 1 MB)']);

  await project.undo();
  expect(Object.keys(project.tree()).sort()).toEqual(['/grows', '/idle', '/shrinks']);
});

test.each([{ entries: 6 }, { coveredBytes: 8 }, { intakeMs: 0 }])(
  'past the limit %j the rest is reported, survives an undo, and is still covered for file tools',
  async (limits) => {
    const deep = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`a/b/${index}`, 'text']));
    const project = createProject({ top: 't', ...deep }, { limits });
    const before = project.tree();
    const { uncovered } = await project.turn('rm -f nothing', { 'a/b/9': 'written', 'a/b/new': 'new' });

    expect(uncovered).toEqual([expect.stringContaining('too large to record whole')]);

    await project.undo();
    expect(project.tree()).toEqual(before);
  },
);

test('files that come under the limit during a turn are not taken for new ones', async () => {
  const project = createProject({ a: 'a', b: 'b', 'd/1': '1', 'd/2': '2' }, { limits: { entries: 3 } });
  const before = project.tree();

  await project.turn('rm a b');
  await project.undo();
  expect(project.tree()).toEqual(before);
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
    covered: ['src/a', 'src/later'],
    uncovered: [project.home, 'dist/', 'src/.env', 'src/.git/'],
  });
  expect(await recording.finish()).toMatchObject({ isKept: false });
});

test('coverage leaves out a file that only came into view during the turn', async () => {
  const project = createProject(IGNORING);
  const recording = await project.start();

  await recording.beforeCommand();
  project.sh('rm .gitignore; touch made');

  expect(await recording.coverage([project.project])).toEqual({
    covered: ['made'],
    uncovered: ['.env', 'dist/old.js'],
  });
  await recording.finish();
});

test('what the user saves while a prompt is open survives the undo of the command that follows', async () => {
  const project = createProject({ f: 'a' });
  const recording = await project.start();

  await recording.coverage([project.project]);
  project.write({ f: 'saved' });
  await recording.beforeCommand();
  project.sh('rm f');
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

test('turns that overlap in one workspace both finish, and say that they did', async () => {
  const project = createProject({ a: 'a', b: 'b' });

  const [commanding, writing] = await Promise.all([project.start(), project.start()]);

  await Promise.all([commanding.beforeCommand(), writing.beforeWrite(join(project.project, 'b'))]);
  project.write({ a: 'A', b: 'B' });

  const [, written] = await Promise.all([commanding.finish(), writing.finish()]);
  const { turns } = await readHistory(project.store);

  expect(written.files).toMatchObject([{ path: 'b' }]);
  expect(turns.find(({ id }) => id === commanding.id)?.cautions).toEqual([
    expect.stringContaining('Another Banana'),
  ]);
});

test('a damaged index or state is rebuilt', async () => {
  const project = createProject({ f: 'first' });

  await project.turn('echo second > f');

  for (const damaged of ['indexes/*', 'state.json']) {
    project.sh(`for file in '${project.store.path()}'/${damaged}; do echo junk > "$file"; done`);
    await project.turn('rm f');
    await project.undo();
    expect(project.read('f')).toBe('second\n');
  }
});
