import { expect, test } from 'vitest';
import { createProject } from './project.ts';

const FILES = {
  '.gitignore': 'built/\nsecret.ts\n',
  '.git/config': 'needle',
  '.hidden': 'needle',
  'built/out.ts': 'needle',
  'src/secret.ts': 'needle',
  'src/a b.ts': 'x\r\nNeedle\r\n',
  'src/deep/c.js': '-needle(',
  binary: 'needle\0',
};

async function search(args, files = FILES) {
  return (await createProject(files).call('search_files', { directory: '.', ...args })).text;
}

test('hits come in order from dotfiles too, but not from .git, ignored or binary files', async () => {
  expect(await search({ pattern: 'needle' })).toBe(
    '.hidden:1: needle\nsrc/a b.ts:2: Needle\nsrc/deep/c.js:1: -needle(',
  );
});

test("ignore files hold outside a repository, and the user's ripgrep settings do not apply", async () => {
  const { call } = createProject(
    { '.gitignore': 'b', a: 'hit', b: 'hit', rc: '--count' },
    { RIPGREP_CONFIG_PATH: 'rc' },
  );

  expect((await call('search_files', { directory: '.', pattern: 'hit' })).text).toBe('a:1: hit');
});

test.each([
  [{ pattern: 'Needle$' }, 'src/a b.ts:2: Needle'],
  [{ pattern: '-needle' }, 'src/deep/c.js:1: -needle('],
  [{ pattern: 'needle(?=\\()' }, 'src/deep/c.js:1: -needle('],
  [{ pattern: 'x', directory: 'src/a b.ts' }, 'src/a b.ts:1: x'],
  [{ pattern: 'needle', directory: 'built' }, 'built/out.ts:1: needle'],
  [{ pattern: '', glob: '*.{ts,js}' }, 'src/a b.ts\nsrc/deep/c.js'],
  [{ pattern: '', glob: '**/*' }, '.gitignore\n.hidden\nbinary\nsrc/a b.ts\nsrc/deep/c.js'],
  [{ pattern: '', glob: 'src/**/*.ts' }, 'src/a b.ts'],
  [{ pattern: 'needle', glob: 'src/**' }, 'src/a b.ts:2: Needle\nsrc/deep/c.js:1: -needle('],
  [{ pattern: '', glob: 'src/deep/*.js', directory: 'src' }, 'src/deep/c.js'],
  [{ pattern: '', glob: 'deep/*.js', directory: 'src' }, 'src/deep/c.js'],
  [{ pattern: '', glob: '!*.js', directory: 'src' }, 'src/a b.ts'],
])('%j finds what it should', async (args, expected) => {
  expect(await search(args)).toBe(expected);
});

test('no hits, a bad pattern and a missing directory each say what to do', async () => {
  expect(await search({ pattern: 'absent' })).toMatch(/^No matches in/);
  expect(await search({ pattern: 'a', glob: '*.none' })).toMatch(/^No matches in.*\n\[No file there fits/);
  expect(await search({ pattern: 'needle(' })).toMatch(/unclosed group[\s\S]*Put \\ before/);
  expect(await search({ pattern: 'a', directory: 'sr' })).toContain('Did you mean src?');
});

test('many hits are capped to the first, with a count of the rest', async () => {
  const lines = (
    await search({ pattern: 'hit' }, { b: 'hit\n'.repeat(30_000), a: `hit${'x'.repeat(9000)}` })
  ).split('\n');

  expect(lines).toHaveLength(201);
  expect(lines[0]).toMatch(/^a:1: hitx{297,600}…\[line cut\]$/);
  expect(lines.slice(-2)).toEqual(['b:199: hit', expect.stringContaining('29801 more matches')]);
});

test.each([60, 300])(
  'the count of the hits in %i files leaves out context and protected files, and any page can be had',
  async (count) => {
    const names = Array.from({ length: count }, (_, file) => `é${file}`).sort();
    const files = Object.fromEntries([...names, 'z.pem'].map((name) => [name, 'hit\n1-near\n'.repeat(300)]));
    const lines = (await search({ pattern: 'hit', context: 1 }, files)).split('\n');

    expect(lines.slice(0, 2)).toEqual(['é0:1: hit', 'é0-2- 1-near']);
    expect(lines.at(-2)).toContain(`[${count * 300 - 200} more matches`);
    expect(await search({ pattern: 'hit', offset: 3000, limit: 1 }, files)).toContain(
      `${names[10]}:1: hit\n[${count * 300 - 3001} more`,
    );
  },
);

test('a common word shows the first hits of many files, also where a name is not plain text', async () => {
  const common = Array.from({ length: 200 }, (_, file) => [`z${file}`, 'hit\n'.repeat(500)]);
  const single = Array.from({ length: 250 }, (_, file) => [`a${1000 + file}`, 'hit']);
  const files = { ...Object.fromEntries([...common, ...single]), '.env': 'hit', binary: 'hit\0' };
  const lines = (await search({ pattern: 'hit' }, files)).split('\n');

  expect(lines.slice(0, 200)).toEqual(single.slice(0, 200).map(([name]) => `${name}:1: hit`));
  expect(lines[200]).toContain('[100050 more matches');
  expect(await search({ pattern: 'hit' }, { ...files, 'a\ufffd': 'hit' })).toContain('[100051 more matches');
});

test('protected files are left out and named, whether or not they match, unless one is the target', async () => {
  const files = { 'app/.env': 'KEY=needle', 'app/.env.example': 'KEY=needle', 'a.txt': '' };
  const note = '[Left out as protected: app/.env. Naming one as directory asks the user.]';

  expect(await search({ pattern: 'needle' }, files)).toBe(`app/.env.example:1: KEY=needle\n${note}`);
  expect(await search({ pattern: 'absent', directory: 'app' }, files)).toContain(note);
  expect(await search({ pattern: 'needle', glob: '.env' }, files)).toMatch(/^No matches.*\n\[Left out/);
  expect(await search({ pattern: 'needle', glob: '*.txt' }, files)).not.toContain('protected');
  expect(await search({ pattern: 'needle', directory: 'app/.env' }, files)).toBe('app/.env:1: KEY=needle');
});
