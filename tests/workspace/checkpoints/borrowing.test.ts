import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createProtectedPaths } from '../../../src/workspace/bounds/protected-paths.ts';
import type { StoreOptions } from '../../../src/workspace/checkpoints/store.ts';
import { serverFlags, shell } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { bash, COMMIT, createProject, storedText, treeOf } from './project.ts';

const UNTOUCHED = 'no turn changes this';
const FILES = { a: 'first\n', 'sub/b': 'second\n', 'sub/é c': 'third\n', untouched: UNTOUCHED };
const PACKED = `git init -q; ${COMMIT}; git repack -adq`;
const WRECK = 'rm -rf .git sub; echo wrecked > a';
const OTHER_DISK = '/dev/shm';

function borrowing(setUp: string, files: Record<string, string> = {}, options: Partial<StoreOptions> = {}) {
  const machine = createMachine({ ...FILES, ...files });
  const protectedPaths = createProtectedPaths({ ...machine, root: machine.project, extra: [] });
  const project = createProject({}, { protectedPaths, limits: { copiedFiles: 0 }, ...options }, machine);

  project.sh(setUp);

  return project;
}

function withoutGit(tree: Record<string, string>) {
  return Object.fromEntries(Object.entries(tree).filter(([name]) => !/^\/\.git(\/|$)/.test(name)));
}

async function expectRoundTrip(project: ReturnType<typeof borrowing>, ...commands: string[]) {
  const before = withoutGit(project.tree());

  await project.turn(...commands);

  const after = withoutGit(project.tree());

  expect(after).not.toEqual(before);
  expect((await project.undo()).failures).toEqual([]);
  expect(withoutGit(project.tree())).toEqual(before);
  await project.redo();
  expect(withoutGit(project.tree())).toEqual(after);
}

const FROM_ORIGIN = `${PACKED}; echo more >> a; ${COMMIT}; git repack -adq; git config uploadpack.allowFilter true
  mkdir ../origin; mv .git * ../origin; origin="$PWD/../origin"`;
const ROT13 = `git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'`;
const FILTERED = `git init -q; ${ROT13}; echo 'a filter=rot' > .gitattributes; touch -d 2020-01-01 a; ${PACKED}`;
const STEALTHY = `touch -d 2020-01-01 a; ${PACKED}; git config core.trustctime false; git config core.checkStat minimal
  echo FIRST > a; touch -d 2020-01-01 a; test -z "$(git status -s)"`;

test.each([
  ['a plain repository', PACKED],
  ['a filter that keeps the length', FILTERED],
  [
    'a filter that has since been removed',
    `${FILTERED}; rm .gitattributes; git config --remove-section filter.rot`,
  ],
  ['autocrlf', `git init -q; git config core.autocrlf true; printf 'x\\r\\ny\\r\\n' > a; ${PACKED}`],
  [
    'attributes for line ends, ids and encodings',
    `printf 'a text ident\\nsub/b working-tree-encoding=UTF-16LE\\n' > .gitattributes
    printf '$Id: 1 $\\r\\n' > a; printf 'b\\0' > sub/b; ${PACKED}`,
  ],
  ['an edit that leaves the size and time as the index has them', STEALTHY],
  ['assume-unchanged', `${PACKED}; git update-index --assume-unchanged a; echo local > a`],
  ['skip-worktree', `${PACKED}; git update-index --skip-worktree a; echo local > a`],
  ['a sparse checkout', `mkdir far; echo far > far/f; ${PACKED}; git sparse-checkout set --sparse-index sub`],
  ['a shallow clone', `${FROM_ORIGIN}; git -c fetch.unpackLimit=1 clone -q --depth 1 "file://$origin" .`],
  ['a partial clone', `${FROM_ORIGIN}; git clone -q --filter=blob:none "file://$origin" .`],
  ['alternates', `${FROM_ORIGIN}; git clone -q --shared "$origin" .`],
  ['a linked worktree', `${FROM_ORIGIN}; git -C "$origin" worktree add -q "$PWD"`],
  ['a replaced blob', `${PACKED}; git replace $(git rev-parse :a :sub/b)`],
  [
    'loose, staged and untracked files',
    `${PACKED}; echo new > sub/b; ${COMMIT}; echo staged > a; git add a; echo u > sub/u`,
  ],
  [
    'links, modes and odd names',
    `ln -s ../a sub/l; chmod 640 a; echo n > sub/$'n\\nl'; echo q > 'sub/"q'; ${PACKED}`,
  ],
])('with %s, files are borrowed and come back exactly once the repository is gone', async (_name, setUp) => {
  const project = borrowing(setUp);

  await expectRoundTrip(project, `${WRECK}; rm -rf ../origin`);
  expect(storedText(project.store.path())).not.toContain(UNTOUCHED);
});

test.each([
  ['SHA-256 ids', `git init -q --object-format=sha256; ${COMMIT}; git repack -adq`],
  [
    'a pack that is cut short',
    `${PACKED}; chmod u+w .git/objects/pack/*; truncate -s 40 .git/objects/pack/*.pack`,
  ],
  ['an index of version 1', `git init -q; git config pack.indexVersion 1; ${PACKED}`],
])('with %s, files are copied', async (_name, setUp) => {
  const project = borrowing(setUp);

  await expectRoundTrip(project, WRECK);
  expect(storedText(project.store.path())).toContain(UNTOUCHED);
});

test.skipIf(!fs.existsSync(OTHER_DISK) || fs.statSync(OTHER_DISK).dev === fs.statSync(tmpdir()).dev)(
  'a store on another file system copies the files',
  async () => {
    const directory = fs.mkdtempSync(join(OTHER_DISK, 'banana-'));

    onTestFinished(() => fs.rmSync(directory, { recursive: true }));

    const project = borrowing(PACKED, {}, { directory });

    await expectRoundTrip(project, WRECK);
    expect(storedText(project.store.path())).toContain(UNTOUCHED);
  },
);

const LOSSES = [
  ['deleted', 'rm -rf .git'],
  ['repacked', `echo new > new; ${COMMIT}; git repack -adfq; rm new`],
  [
    'collected with its history dropped',
    'git read-tree --empty; git update-ref -d HEAD; git reflog expire --expire=now --all; git gc -q --prune=now',
  ],
];

test.each(LOSSES)(
  'a repository that is %s during, between or after turns loses nothing',
  async (_name, loss) => {
    await expectRoundTrip(borrowing(PACKED), loss, 'rm -r sub', 'echo x >> a');

    const project = borrowing(PACKED);

    await project.turn('rm a');
    project.sh(loss);
    await project.undo();
    expect(project.read('a')).toBe(FILES.a);
    await expectRoundTrip(project, 'rm -r sub');
  },
);

test('a borrowed file that is only touched, moved or given a new mode comes back, in a later turn too', async () => {
  const project = borrowing(PACKED);

  await project.turn('touch a sub/b new');
  await expectRoundTrip(project, 'touch a', 'chmod +x a; mv sub/b moved', 'rm -rf .git');
});

test('a workspace that is a folder of the repository borrows the files beside it', async () => {
  const machine = createMachine(FILES);

  bash(machine, PACKED);

  const project = createProject(
    {},
    { root: join(machine.project, 'sub'), limits: { copiedFiles: 0 } },
    machine,
  );

  await expectRoundTrip(project, 'rm a sub/b');
  expect(storedText(project.store.path())).not.toContain(UNTOUCHED);
});

test('pruning keeps what was borrowed for the turns that stay', async () => {
  const project = borrowing(PACKED, {}, { limits: { copiedFiles: 0, turns: 1 } });

  await project.turn('echo x >> a');
  await expectRoundTrip(project, 'rm -r sub');
  await expectRoundTrip(project, 'rm -rf .git untouched');
});

test("the user's repository is left as it was, with no link to it after the turn", async () => {
  const project = borrowing(PACKED);
  const packs = join(project.project, '.git/objects/pack');
  const statuses = () =>
    fs
      .readdirSync(packs)
      .map((name) => fs.statSync(join(packs, name)))
      .map(({ nlink, mtimeMs }) => [nlink, mtimeMs]);
  const before = [treeOf(join(project.project, '.git')), statuses()];

  await project.turn('rm a');
  await project.undo();
  expect([treeOf(join(project.project, '.git')), statuses()]).toEqual(before);
});

test('secrets in the history and committed protected files leave the store with the turn, and so do their ids', async () => {
  const files = { 'old.txt': 'secret of the past', '.env': 'secret of today' };
  const project = borrowing(`${PACKED}; git rm -q old.txt; ${COMMIT}; git repack -adq`, files);

  await project.turn('rm a');

  const stored = storedText(project.store.path());

  expect(stored).toContain(FILES.a);
  expect(stored).not.toContain('secret of');
  expect(stored).not.toContain(project.sh('git rev-parse :.env').trim());
  expect(Object.keys(treeOf(project.store.path())).filter((name) => /\.pack$/.test(name))).toEqual([]);
  await expectRoundTrip(project, 'rm -rf .env .git');
});

test('a file whose bytes in the pack were overwritten is named as beyond undo, and the others come back', async () => {
  const project = borrowing(PACKED);
  const folder = join(project.project, '.git/objects/pack');
  const pack = join(folder, fs.readdirSync(folder).find((name) => name.endsWith('.pack')) ?? '');
  const offset = Number(
    project.sh('git show-index < .git/objects/pack/*.idx | grep $(git rev-parse :a)').split(' ')[0],
  );

  const { uncovered } = await project.turn(() => {
    fs.chmodSync(pack, 0o600);
    fs.writeFileSync(pack, fs.readFileSync(pack).fill(0xff, offset + 3, offset + 9));
    project.sh('rm -r sub; echo wrecked > a');
  });

  await project.undo();
  expect(uncovered).toEqual(['a (its copy in .git is damaged)']);
  expect([project.read('a'), project.read('sub/b')]).toEqual(['wrecked\n', FILES['sub/b']]);
});

test('a turn that is killed after it deleted the repository is undone, and its links go', async () => {
  const many = Array.from({ length: 1100 }, (_, file) => [`many/${file}`, `${UNTOUCHED} ${file}`]);
  const machine = createMachine({ ...FILES, ...Object.fromEntries(many) });
  const server = await modelServer([{ calls: [shell('rm -rf .git sub; kill -9 $PPID')] }]);
  const stores = join(machine.home, '.local/share/banana-code/checkpoints');
  const hasLinks = () => Object.keys(treeOf(stores)).some((name) => name.endsWith('.pack'));

  bash(machine, `git init -q; git config core.bigFileThreshold 1; ${COMMIT}`);
  await machine.run(['run', '--yolo', '--prompt', 'Go.', ...serverFlags(server)]);
  expect(hasLinks()).toBe(true);

  await machine.run(['undo', '--yes']);
  expect(machine.read('sub/b')).toBe(FILES['sub/b']);
  expect(hasLinks()).toBe(false);
});
