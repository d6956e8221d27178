import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { currentInputs, isBuilt, recordBuild, reusableFiles } from '../scripts/build-record.ts';
import { createMachine } from './support/machine.ts';

function builtProject() {
  const { project, write } = createMachine({ 'src/main.ts': 'one', 'scripts/build.ts': 'one' });
  const build = (work: () => void) => recordBuild(currentInputs(project), ['a.js', 'b.js'], work, project);
  const state = () => ({
    isBuilt: isBuilt(currentInputs(project), project),
    reusable: [...reusableFiles(currentInputs(project), project)],
  });

  build(() => write({ 'dist/a.js': '', 'dist/b.js': '' }));

  return { project, write, build, state };
}

test.each([
  ['docs/page.md', true, ['a.js', 'b.js']],
  ['src/main.ts', false, ['a.js', 'b.js']],
  ['phone/public/new.png', false, ['a.js', 'b.js']],
  ['scripts/build.ts', false, []],
  ['src/loader/chunks.ts', false, []],
  ['package-lock.json', false, []],
  ['dist/.built.json', false, []],
])('after a change to %s, a build keeps only what still holds', (path, isBuilt, reusable) => {
  const { write, state } = builtProject();

  write({ [path]: 'two' });
  expect(state()).toEqual({ isBuilt, reusable });
});

test('a built file that was deleted is made again', () => {
  const { project, state } = builtProject();

  rmSync(join(project, 'dist/a.js'));
  expect(state()).toEqual({ isBuilt: false, reusable: ['b.js'] });
});

test('another version of Node keeps nothing', () => {
  const { state } = builtProject();
  const version = vi.spyOn(process, 'version', 'get').mockReturnValue('v99.0.0');

  onTestFinished(() => version.mockRestore());
  expect(state()).toEqual({ isBuilt: false, reusable: [] });
});

test('a build that was cut short keeps nothing', () => {
  const { build, state } = builtProject();

  expect(() => build(() => expect.unreachable('the disk is full'))).toThrow('the disk is full');
  expect(state()).toEqual({ isBuilt: false, reusable: [] });
});
