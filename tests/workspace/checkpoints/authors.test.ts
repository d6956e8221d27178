import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unifiedDiff } from '../../../src/workspace/checkpoints/patch.ts';
import { previewRestore, readHistory, restore } from '../../../src/workspace/checkpoints/restoring.ts';
import { createMachine } from '../../support/machine.ts';
import { SED_IN_PLACE } from '../../support/system.ts';
import { createProject } from './project.ts';

type Project = ReturnType<typeof createProject>;

const LINES = 'one\ntwo\nthree\nfour\nfive\n';

async function undoTurn({ store }: Project, id: string) {
  const turns = (await readHistory(store)).turns.filter((turn) => turn.id === id);

  expect(await restore(store, await previewRestore(store, turns))).toEqual([]);
}

test("edits before, between and after a turn's changes to one file stay through undo and redo", async () => {
  const project = createProject({ f: LINES });
  const recording = await project.start();

  project.sh(`${SED_IN_PLACE} s/one/1/ f`);
  await project.call(recording, { f: project.read('f').replace('two', 'TWO') });
  project.sh(`${SED_IN_PLACE} s/three/3/ f; chmod 600 f`);
  await project.call(recording, `${SED_IN_PLACE} s/four/FOUR/ f`);
  project.sh(`${SED_IN_PLACE} s/five/5/ f`);

  expect((await recording.finish()).files).toEqual([{ path: 'f', change: 'modified', added: 2, removed: 2 }]);

  const { store } = project;
  const changes = (await readHistory(store)).turns.flatMap((turn) => turn.changes);
  const { diff } = await store.locked(() => unifiedDiff(store, changes));

  expect(diff.match(/^[+-]\w+$/gm)).toEqual(['-two', '+TWO', '-four', '+FOUR']);
  expect((await project.undo()).conflicts).toEqual([]);
  expect(project.tree()).toEqual({ '/f': '100600 1\ntwo\n3\nfour\n5\n' });

  await project.redo();
  expect(project.tree()).toEqual({ '/f': '100600 1\nTWO\n3\nFOUR\n5\n' });
});

test("an edit to the turn's own line is a conflict, and the turn's later change to that file still goes", async () => {
  const project = createProject({ f: LINES });
  const recording = await project.start();

  await project.call(recording, `${SED_IN_PLACE} s/one/ONE/ f`);
  project.sh(`${SED_IN_PLACE} s/ONE/mine/ f`);
  await project.call(recording, `${SED_IN_PLACE} s/five/FIVE/ f`);

  expect((await recording.finish()).files).toMatchObject([{ added: 2, removed: 2 }]);

  const edited = project.read('f');

  for (let round = 0; round < 2; round += 1) {
    expect((await project.undo()).conflicts).toMatchObject([{ path: 'f' }]);
    expect(project.read('f')).toBe(LINES.replace('one', 'mine'));

    await project.redo();
    expect(project.read('f')).toBe(edited);
  }

  await project.undo(true);
  expect(project.read('f')).toBe(LINES);
});

test('a file that the turn made, the user added to and the turn then deleted comes back with their lines', async () => {
  const project = createProject();
  const recording = await project.start();

  await project.call(recording, { n: 'made\n' });
  project.sh('echo mine >> n');
  await project.call(recording, 'rm n');
  await recording.finish();
  await project.undo();

  expect(project.read('n')).toBe('made\nmine\n');
});

test('whoever edits which lines in whatever order, undo leaves exactly the edits of the user', async () => {
  const edit = fc.record({
    line: fc.nat(7),
    by: fc.constantFrom('user', 'tool', 'command'),
    becomes: fc.constantFrom('', 'a\n', 'a\nb\n'),
  });
  const property = fc.asyncProperty(
    fc.uniqueArray(edit, { minLength: 2, selector: ({ line }) => line }),
    async (edits) => {
      // Each has a line of its own after it, so that no two edits add lines at one place.
      const lines = Array.from({ length: 8 }, (_, index) => `line ${index}\n`);
      const textOf = (parts: string[]) => parts.map((part, index) => `${part}end ${index}\n`).join('');
      const usersLines = [...lines];
      const project = createProject({ f: textOf(lines) });
      const recording = await project.start();

      await project.call(recording, { made: '' });

      for (const { line, by, becomes } of edits) {
        lines[line] = becomes.replaceAll('\n', ` ${line}\n`);

        const files = { f: textOf(lines) };

        if (by === 'user') {
          usersLines[line] = lines[line];
          project.write(files);
        } else {
          await project.call(recording, by === 'tool' ? files : () => project.write(files));
        }
      }

      await recording.finish();
      expect((await project.undo()).conflicts).toEqual([]);
      expect(project.read('f')).toBe(textOf(usersLines));

      await project.redo();
      expect(project.read('f')).toBe(textOf(lines));
    },
  );

  await fc.assert(property, { seed: 3, numRuns: 12 });
}, 120_000);

test.each([
  ['a file tool', { f: LINES.replace('one', 'ONE').replace('five', 'theirs'), other: 'theirs' }],
  ['a command', `${SED_IN_PLACE} s/five/theirs/ f; printf theirs > other`],
])("what another chat does with %s while a command runs is not that command's", async (_name, step) => {
  const project = createProject({ f: LINES });
  const [mine, theirs] = [await project.start(), await project.start()];

  await project.call(mine, async () => {
    project.sh(`${SED_IN_PLACE} s/one/ONE/ f`);
    await project.call(theirs, step);
    expect((await theirs.finish()).files).toMatchObject([{ path: 'f', added: 1 }, { path: 'other' }]);
    project.sh(`${SED_IN_PLACE} s/three/THREE/ f`);
  });

  expect((await mine.finish()).files).toEqual([{ path: 'f', change: 'modified', added: 2, removed: 2 }]);

  await undoTurn(project, mine.id);
  expect([project.read('f'), project.read('other')]).toEqual([LINES.replace('five', 'theirs'), 'theirs']);
});

test('of two commands that run at once, each owns the file that it names, and a doubt is said', async () => {
  const project = createProject();
  const [first, second] = [await project.start(), await project.start()];
  const long = await first.beforeCommand([join(project.project, 'a')]);
  const short = await second.beforeCommand([join(project.project, 'b')]);

  project.sh('touch a b unnamed');
  await second.afterCall(short);
  await first.afterCall(long);

  expect((await first.finish()).files).toMatchObject([{ path: 'a' }]);
  expect((await second.finish()).files).toMatchObject([{ path: 'b' }, { path: 'unnamed' }]);
  expect((await readHistory(project.store)).turns.find(({ id }) => id === second.id)?.cautions).toEqual([
    expect.stringContaining('another chat'),
  ]);
});

test('chats in two folders of one repository keep their work apart too', async () => {
  const machine = createMachine({ '.git/HEAD': '', 'app/a': 'a', 'lib/f': LINES });
  const app = createProject({}, { root: join(machine.project, 'app') }, machine);
  const lib = createProject({}, { root: join(machine.project, 'lib') }, machine);

  await app.turn(async () => {
    await lib.turn({ f: LINES.replace('one', 'theirs') });
    appendFileSync(join(machine.project, 'lib/f'), 'six\n');
  });
  await app.undo();

  expect(machine.read('lib/f')).toBe(LINES.replace('one', 'theirs'));
});

test("an undo in another chat while a command runs is not that command's", async () => {
  const project = createProject({ f: 'old' });

  await project.turn({ f: 'new' });
  expect(await project.turn(() => project.undo())).toMatchObject({ isKept: false });
});

test("a file tool's write between the overlapping commands of one turn is counted once", async () => {
  const project = createProject({ f: LINES });
  const recording = await project.start();
  const outer = await recording.beforeCommand();

  await project.call(recording, `${SED_IN_PLACE} s/one/ONE/ f`);
  await project.call(recording, { f: project.read('f').replace('three', 'THREE') });
  project.sh(`${SED_IN_PLACE} s/five/FIVE/ f`);
  await recording.afterCall(outer);

  expect((await recording.finish()).files).toMatchObject([{ added: 3, removed: 3 }]);

  await project.undo();
  expect(project.read('f')).toBe(LINES);
});
