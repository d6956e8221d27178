import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restore } from '../../../src/workspace/checkpoints/restoring.ts';
import { SED_IN_PLACE } from '../../support/system.ts';
import { createProject, treeOf } from './project.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';

test.each(['\n', '\r\n'])('later edits are kept, in the same file too, with %j endings', async (ending) => {
  const text = (lines: string) => lines.replaceAll(' ', ending);
  const project = createProject({ f: text('one two three four five ') });

  await project.turn(`${SED_IN_PLACE} s/one/ONE/ f`);
  project.sh(`${SED_IN_PLACE} s/five/mine/ f; chmod 600 f; echo mine > other`);

  const edited = project.tree();

  expect(await project.undo()).toMatchObject({ merged: ['f'], conflicts: [] });
  expect(project.tree()).toEqual({ ...edited, '/f': `100600 ${text('one two three four mine ')}` });

  await project.redo();
  expect(project.tree()).toEqual(edited);
});

test.each([
  ['the same line', `${SED_IN_PLACE} s/one/ONE/ f`, `${SED_IN_PLACE} s/ONE/mine/ f`, 'f', 'same lines'],
  ['a new file', 'echo new > n', 'echo mine >> n', 'n', 'changed since'],
  ['a deleted file', 'rm f', 'echo mine > f', 'f', 'made again'],
  ['a file that the user deleted', 'echo x >> f', 'rm f', 'f', 'deleted since'],
  ['a binary file', "printf '\\0' >> f", `${SED_IN_PLACE} s/one/mine/ f`, 'f', 'binary'],
  ['a mode', 'chmod 600 f', 'chmod 640 f', 'f', 'mode'],
])(
  'a conflict over %s is left alone, and overwriting it can be redone',
  async (_name, change, edit, path, why) => {
    const project = createProject({ f: LINES });
    const original = project.tree();

    await project.turn(change);
    project.sh(edit);

    const edited = project.tree();

    expect((await project.undo()).conflicts).toMatchObject([{ path, reason: expect.stringContaining(why) }]);
    expect(project.tree()).toEqual(edited);

    await project.redo();
    await project.undo(true);
    expect(project.tree()).toEqual(original);

    await project.redo();
    expect(project.tree()).toEqual(edited);
  },
);

test("a folder that the turn made stays for the user's file in it", async () => {
  const project = createProject();

  await project.turn('mkdir d; touch d/its');
  project.sh('touch d/mine');

  expect((await project.undo()).conflicts).toEqual([]);
  expect(Object.keys(project.tree())).toEqual(['/d', '/d/mine']);
});

test('nothing is written through a symlink that has taken the place of a folder or file', async () => {
  const project = createProject({ 'd/gone': 'a', 'd/edited': 'a', f: 'a' });

  await project.turn('rm d/gone; echo b > d/edited; echo b > d/new; echo b > f');
  project.sh('mkdir ../outside; mv d f ../outside; ln -s ../outside/d d; ln -s ../outside/f f');

  const outside = treeOf(join(project.project, '../outside'));
  const { conflicts } = await project.undo(true);

  expect(treeOf(join(project.project, '../outside'))).toEqual(outside);
  expect(conflicts).toContainEqual({
    path: 'd/gone',
    reason: 'd is no longer a folder',
    canOverwrite: false,
  });
  expect(project.tree()['/f']).toBe('100644 a');
});

test('a preview that no longer holds changes nothing, and cannot be applied twice', async () => {
  const project = createProject({ f: LINES });

  await project.turn(`${SED_IN_PLACE} s/one/ONE/ f; touch new`);

  const preview = await project.previewLatest();

  project.sh('echo mine >> f');
  expect(await restore(project.store, preview)).toBe('outdated');
  expect(existsSync(join(project.project, 'new'))).toBe(true);

  const fresh = await project.previewLatest();

  expect(await restore(project.store, fresh)).toEqual([]);
  expect(await restore(project.store, fresh)).toBe('outdated');
});

test('what the user changes during a turn that runs no command is not counted as its work', async () => {
  const project = createProject({ f: 'a', mine: 'a' });
  const recording = await project.start();

  project.write({ f: 'saved during the prompt', mine: 'b' });
  await project.call(recording, { f: 'written' });

  expect((await recording.finish()).files).toMatchObject([{ path: 'f' }]);

  await project.undo();
  expect([project.read('f'), project.read('mine')]).toEqual(['saved during the prompt', 'b']);
});
