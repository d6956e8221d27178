import { expect, test } from 'vitest';
import { createMachine } from '../support/machine.ts';
import { createProject } from './project.ts';
import { runSteps } from './steps.ts';

const NAMES = ['a,b.md', 'a.js', 'my docs/d.md', 'src/b.test.ts', 'src/b.ts'];
const FILES = Object.fromEntries(NAMES.map((name) => [name, 'needle']));
const CODE = ['a.js', 'src/b.test.ts', 'src/b.ts'];

test('a list of globs finds the matches, and one far along a line is shown in a window', async () => {
  const machine = createMachine({ ...FILES, 'a.js': `${'é '.repeat(250)}needle(42)${' y'.repeat(400)}\n` });
  const args = { directory: '.', pattern: 'needle', glob: '*.js,*.ts' };
  const { results } = await runSteps(machine, [{ name: 'search_files', args }]);

  expect(results[0]).toMatch(
    /^a\.js:1: \[from column 401\]…(é ){50}needle\(42\)( y)+…\[line cut\]\nsrc\/b\.test\.ts:1/,
  );
});

test.each([
  ['*.js, *.ts', CODE],
  ['*.js *.ts', CODE],
  ['*.js;*.ts', CODE],
  ['*.js|*.ts', CODE],
  ['*.js,ts', CODE],
  ['.js,.ts', CODE],
  ['*.{js, ts}', CODE],
  ['**/*.(js|ts)', CODE],
  ['src/**/*.ts,*.js', CODE],
  ['!*.test.ts,*.{js,ts}', ['a.js', 'src/b.ts']],
  ['!*.md,!*.js', ['src/b.test.ts', 'src/b.ts']],
  ['a,b.md', ['a,b.md']],
  ['my docs/*.md', ['my docs/d.md']],
])('the glob %s means what it looks like', async (glob, names) => {
  const { text } = await createProject(FILES).call('search_files', { directory: '.', pattern: '', glob });

  expect(text.split('\n')).toEqual(names);
});

test('a glob that no file fits is told from a pattern that none holds', async () => {
  const { call } = createProject(FILES);
  const search = async (glob) => (await call('search_files', { directory: '.', pattern: 'hay', glob })).text;

  expect(await search('*.py')).toContain('No file there fits the glob *.py');
  expect(await search('*.js')).not.toContain('fits the glob');
});

test('a window holds its match after bytes that are not UTF-8, and no cut halves a token', async () => {
  const token = `ghp_${'a1B2c3'.repeat(6)}`;
  const { call } = createProject({
    legacy: Buffer.from(`${'\xb0 '.repeat(900)}needle${' z'.repeat(900)}`, 'latin1'),
    token: `${'x '.repeat(990)}${token}${' y'.repeat(40)} needle${' y'.repeat(400)}`,
  });
  const search = async (directory) => (await call('search_files', { directory, pattern: 'needle' })).text;

  expect(await search('legacy')).toContain('needle');
  expect(await search('token')).toContain(token);
  expect((await call('read_file', { filepath: 'token' })).text).not.toContain('ghp_');
});
