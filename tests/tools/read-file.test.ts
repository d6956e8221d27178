import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject } from './project.ts';

const read = (content, range = {}) =>
  createProject({ a: content }).call('read_file', { filepath: 'a', ...range });

test('lines are numbered, the same with a BOM and CRLF as without', async () => {
  for (const content of ['é\n\n\tb\n', '\ufeffé\r\n\r\n\tb']) {
    expect((await read(content)).text).toBe('1\té\n2\t\n3\t\tb');
  }

  expect((await read('')).text).toBe('a is empty.');
});

test('a page says where it is and how to go on', async () => {
  expect((await read('a\nb\nc\n', { offset: 2, limit: 1 })).text).toBe(
    '2\tb\n[Lines 2-2 of 3. Continue with offset 3.]',
  );
  expect((await read('a\nb\nc\n', { offset: 9 })).text).toContain('only 3 lines');
  expect((await read('x\n'.repeat(5000), { limit: 9000 })).text).toContain('Lines 1-2000 of 5000');
});

test('following the pages gives back every line of a file once', async () => {
  const lines = Array.from({ length: 3000 }, (_, index) => `${index} ${'日本😀'.repeat(index % 40)}`);
  const { call } = createProject({ a: lines.join('\n') });
  const found = [];

  for (let offset = '1'; offset; ) {
    const { text } = await call('read_file', { filepath: 'a', offset });

    expect(text.length).toBeLessThan(55_000);
    found.push(...text.match(/(?<=^\d+\t).*/gm));
    offset = text.match(/offset (\d+)/)?.[1];
  }

  expect(found).toEqual(lines);
});

test('a 50 MB file is paged, even when most of it is one line', async () => {
  const { call } = createProject({ a: `first\n${'x'.repeat(50_000_000)}\nlast\n` });

  expect((await call('read_file', { filepath: 'a', limit: 1 })).text).toMatch(/^1\tfirst\n.*50000012 bytes/);
  expect((await call('read_file', { filepath: 'a', offset: 2 })).text).toMatch(
    /^2\tx{2000}…\[line cut\]\n3\tlast\n/,
  );
});

test('an image comes back as an image, whatever its name', async () => {
  const base64 = 'R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=';
  const image = Buffer.from(base64, 'base64');

  expect((await read(image)).images).toEqual([{ type: 'image', mimeType: 'image/gif', base64 }]);
  expect((await read(Buffer.concat([image], 4_000_000))).text).toContain('over the limit');
});

test('what is not text is named for what it is', async () => {
  const { call, path } = createProject({ 'src/a': '', binary: '\0\x01', latin: Buffer.from('é', 'latin1') });
  const textOf = async (filepath) => (await call('read_file', { filepath })).text;

  execFileSync('mkfifo', [path('pipe')]);
  expect(await textOf('src')).toContain('is a directory');
  expect(await textOf('binary')).toContain('is a binary file');
  expect(await textOf('pipe')).toContain('is a named pipe');
  expect(await textOf('/dev/null')).toContain('is a device');
  expect(await textOf('latin')).toContain('is not UTF-8');
});

test('a missing file suggests near names', async () => {
  const { call } = createProject({ 'src/Parser.tsx': '', 'src/other.ts': '' });
  const textOf = async (filepath) => (await call('read_file', { filepath })).text;

  expect(await textOf('src/parser.js')).toBe('src/parser.js does not exist. Did you mean src/Parser.tsx?');
  expect(await textOf('scr/other.ts')).toContain('Did you mean src/other.ts?');
  expect(await textOf('src/unheard-of.md')).toContain('search_files');
});

test('a read through a symlink declares the real file', async () => {
  const { prepare, path, home } = createProject();

  symlinkSync(home, path('out'));
  expect((await prepare('read_file', { filepath: 'out/key' })).effects).toEqual([
    { kind: 'read', path: `${home}/key` },
  ]);
});
