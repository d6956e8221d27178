/** These hold on any disk. They can fail only where `TMPDIR` ignores letter case, as on macOS. */
import { expect, test } from 'vitest';
import { createProject } from './project.ts';

test.each([
  ['a file', ['mv readme.md README.md']],
  ['a file that is also edited', ['mv readme.md README.md; echo more >> README.md']],
  ['a folder', ['mv src other; mv other Src']],
  ['a file that a file tool wrote', [{ 'readme.md': 'new\n' }, 'mv readme.md README.md']],
])('undo and redo take back and repeat a change of letter case in %s', async (_, steps) => {
  const project = createProject({ 'readme.md': 'mine\n', 'src/a.ts': 'a\n' });
  const before = project.tree();

  await project.turn(...steps);

  const after = project.tree();

  expect(after).not.toEqual(before);
  expect(await project.undo()).toMatchObject({ failures: [] });
  expect(project.tree()).toEqual(before);
  expect(await project.redo()).toMatchObject({ failures: [] });
  expect(project.tree()).toEqual(after);
});
