import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { SED_IN_PLACE } from '../../support/system.ts';
import { COMMIT, createProject, treeOf } from './project.ts';

async function expectRoundTrip(project: ReturnType<typeof createProject>, change: string | (() => void)) {
  const before = project.tree();
  const summary = await project.turn(change);
  const after = project.tree();

  expect(await project.undo()).toMatchObject({ conflicts: [], failures: [] });
  expect(project.tree()).toEqual(before);
  expect(await project.redo()).toMatchObject({ conflicts: [], failures: [] });
  expect(project.tree()).toEqual(after);

  return summary;
}

test('what a command edited, created and deleted comes back, outside any git project', async () => {
  const project = createProject({ 'edited.txt': 'a\nb\n', 'deep/er/gone.txt': 'x\n', bin: 'a\0b' });
  const { files } = await expectRoundTrip(
    project,
    `${SED_IN_PLACE} 's/b/B\\nC/' edited.txt; rm -r deep; mkdir -p new/empty; echo n > new/file; echo >> bin`,
  );

  expect(files).toEqual([
    { path: 'bin', change: 'modified', added: null, removed: null },
    { path: 'deep/er/gone.txt', change: 'deleted', added: 0, removed: 1 },
    { path: 'edited.txt', change: 'modified', added: 2, removed: 1 },
    { path: 'new/file', change: 'added', added: 1, removed: 0 },
  ]);
});

test.each([
  ['a mode that git does not keep', 'echo k > key; chmod 600 key', 'chmod 664 key'],
  ['a deleted private file and folder', 'mkdir -m 700 d; echo k > d/key; chmod 400 d/key', 'rm -rf d'],
  ["a folder's mode", 'mkdir d', 'chmod 2750 d'],
  ['a read-only folder', 'mkdir d; touch d/a; chmod 555 d', 'chmod 755 d; rm -r d'],
  ['an empty folder that was there before', 'mkdir d', 'touch d/a'],
  ['a file that became a folder', 'echo a > a', 'rm a; mkdir -p a/b; echo c > a/b/c'],
  ['a folder that became a file', 'mkdir -p a/b; echo c > a/b/c', 'rm -r a; echo a > a'],
  ['a folder that became a symlink', 'mkdir a b; echo 1 > a/f; echo 2 > b/f', 'rm -r a; ln -s b a'],
  ['a dangling symlink', 'ln -s nowhere l', 'ln -sfn elsewhere l'],
  ['a renamed folder', 'mkdir a; echo 1 > a/f', 'mv a b'],
  [
    'a rewrite that keeps size and time',
    'echo 1 > f; touch -t 200101010000 f',
    'echo 2 > f; touch -t 200101010000 f',
  ],
])('%s is restored exactly', async (_name, setUp, change) => {
  const project = createProject();

  project.sh(setUp);
  await expectRoundTrip(project, change);
});

test("the user's git settings, environment, attributes and hooks change nothing and run nothing", async () => {
  const machine = createMachine({
    '.gitattributes':
      '* text eol=crlf ident filter=spy diff=spy merge=spy\n*.u working-tree-encoding=UTF-16\n',
    'mixed.txt': 'a\r\nb\n$Id: kept $\n',
    'wide.u': 'not UTF-16',
  });
  const spy = join(machine.home, 'spy');
  const config = `[core]\nautocrlf = true\nsymlinks = false\nfileMode = false\nfsmonitor = '${spy}'
[filter "spy"]\nclean = '${spy}'\nsmudge = '${spy}'\nrequired = true\n`;
  const env = {
    ...machine.env,
    GIT_DIR: '/nowhere',
    GIT_INDEX_FILE: join(machine.home, 'index'),
    GIT_OBJECT_DIRECTORY: '/nowhere',
    GIT_CONFIG_GLOBAL: join(machine.home, '.gitconfig'),
  };
  const project = createProject({}, { env }, machine);

  project.sh('git init -q');
  fs.writeFileSync(spy, '#!/bin/sh\ntouch "$0.ran"\n', { mode: 0o755 });
  fs.appendFileSync(join(machine.project, '.git/config'), config);
  writeFiles(machine.home, { '.gitconfig': config, '.config/git/ignore': '*\n' });

  await expectRoundTrip(project, "rm wide.u; printf 'c\\r\\n' >> mixed.txt; chmod +x mixed.txt; ln -s x l");
  expect(fs.readdirSync(machine.home).sort()).toEqual(['.config', '.gitconfig', 'checkpoints', 'spy']);
});

test('files in nested repositories and submodules are covered, and their git data is untouched', async () => {
  const project = createProject({ 'top.txt': 't\n', 'inner/a.txt': 'a\n', 'inner/unborn/b.txt': 'b\n' });

  project.sh(`(cd inner; git init -q; ${COMMIT}; git -C unborn init -q); git init -q
    git -c protocol.file.allow=always submodule -q add "$PWD/inner" module; ${COMMIT}`);

  const { files } = await expectRoundTrip(
    project,
    'echo x >> inner/a.txt; rm inner/unborn/b.txt; echo x >> module/a.txt; echo n > module/new; echo n > inner/unborn/c',
  );

  expect(files).toHaveLength(5);
});

test('the store is for its owner alone', async () => {
  const project = createProject({ a: 'a' });

  await project.turn('rm a');
  expect(treeOf(project.home)['/checkpoints']).toBe('40700');
});

const NAMES = [
  'a',
  'b',
  'c d',
  '-rf',
  ':(top)*',
  'new\nline',
  'tab\t"q"\\',
  '\xff\xfe',
  '\xc3\xa9',
  '__proto__',
  'git~1',
];

const node = fc.oneof(
  fc.record({
    bytes: fc.oneof(fc.uint8Array({ maxLength: 8 }), fc.constantFrom('x\r\n', 'x\n', '')),
    mode: fc.constantFrom(0o644, 0o644, 0o600, 0o755, 0o444, 0o4750),
  }),
  fc.record({ target: fc.constantFrom('a', '..', 'b/a', '/nowhere') }),
  fc.record({ folderMode: fc.constantFrom(0o755, 0o700) }),
  fc.constant(null),
);
const name = fc.oneof(fc.constantFrom('a', 'b'), fc.constantFrom(...NAMES));
const edits = fc.array(fc.tuple(fc.array(name, { minLength: 1, maxLength: 3 }), node), { maxLength: 10 });

function applyEdits(root: string, list: typeof edits extends fc.Arbitrary<infer Edits> ? Edits : never) {
  for (const [parts, made] of list) {
    const at = (depth: number) =>
      Buffer.concat([Buffer.from(`${root}/`), Buffer.from(parts.slice(0, depth).join('/'), 'latin1')]);
    const path = at(parts.length);

    for (let depth = 1; depth < parts.length; depth += 1) {
      const status = fs.lstatSync(at(depth), { throwIfNoEntry: false });

      if (!status?.isDirectory()) {
        status && fs.unlinkSync(at(depth));
        fs.mkdirSync(at(depth));
      }
    }

    fs.rmSync(path, { recursive: true, force: true });

    if (made && 'bytes' in made) {
      fs.writeFileSync(path, made.bytes);
      fs.chmodSync(path, made.mode);
    } else if (made && 'target' in made) {
      fs.symlinkSync(made.target, path);
    } else if (made) {
      fs.mkdirSync(path, made.folderMode);
    }
  }
}

// Other systems refuse names that are not UTF-8.
test.runIf(process.platform === 'linux')(
  'undo then redo restores any covered tree exactly, turn after turn',
  async () => {
    const property = fc.asyncProperty(edits, edits, edits, async (initial, first, second) => {
      const project = createProject();

      applyEdits(project.project, initial);

      for (const [index, list] of [first, second].entries()) {
        await expectRoundTrip(project, () => {
          applyEdits(project.project, list);
          project.write({ turn: String(index) });
        });
      }
    });

    await fc.assert(property, { seed: 7, numRuns: 25 });
  },
  180_000,
);
