import { existsSync, lstatSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { createProject } from './project.ts';

test('a new file and its parents are made only when the call runs', async () => {
  const { prepare, path, read } = createProject();
  const call = await prepare('write_file', { filepath: 'new folder/a.txt', content: 'one\n' });

  expect(call.preview.diff).toBe('--- /dev/null\n+++ new folder/a.txt\n@@ -0,0 +1,1 @@\n+one\n');
  expect(existsSync(path('new folder'))).toBe(false);
  expect((await call.run()).text).toBe('Created new folder/a.txt (1 line).');
  expect(read('new folder/a.txt')).toBe('one\n');
});

test('a replaced file keeps one BOM and CRLF', async () => {
  const { call, read } = createProject({ a: '\ufeffold\r\n' });

  await call('write_file', { filepath: 'a', content: 'x\ny\n' });
  expect(read('a')).toBe('\ufeffx\r\ny\r\n');
  await call('write_file', { filepath: 'a', content: '\ufeffz\r\n' });
  expect(read('a')).toBe('\ufeffz\r\n');
});

test.each([[{ a: 'old' }], [{}]])("the user's save during approval survives (%j)", async (files) => {
  const { prepare, read, write } = createProject(files);
  const call = await prepare('write_file', { filepath: 'a', content: 'model' });

  write({ a: 'user' });
  expect((await call.run()).text).toContain('while approval was pending');
  expect(read('a')).toBe('user');
});

test.each([
  ['latin1', 'café', /not UTF-8/],
  ['utf16le', '\ufeffcafé', /UTF-16/],
])('a %s file is not rewritten in another encoding', async (encoding, text, message) => {
  const { call, bytes } = createProject({ a: Buffer.from(text, encoding) });

  expect((await call('write_file', { filepath: 'a', content: 'café!' })).text).toMatch(message);
  expect(bytes('a')).toEqual(Buffer.from(text, encoding));
});

test('effects name the real place of a file that does not exist yet', async () => {
  const { prepare, path, home, read } = createProject();
  const write = (filepath) => prepare('write_file', { filepath, content: 'x' });

  symlinkSync(home, path('out'));
  symlinkSync('out/deep/new', path('dangling'));

  for (const filepath of ['out/deep/new', 'dangling', '~/deep/new', '../home/deep/new']) {
    expect((await write(filepath)).effects).toEqual([{ kind: 'write', path: join(home, 'deep/new') }]);
  }

  await (await write('dangling')).run();
  expect(read('dangling')).toBe('x');
  expect(lstatSync(path('dangling')).isSymbolicLink()).toBe(true);
});

test('a directory, a symlink loop and a path through a file are refused by name', async () => {
  const { call, path } = createProject({ 'src/a': '' });
  const write = async (filepath) => (await call('write_file', { filepath, content: '' })).text;

  symlinkSync('loop', path('loop'));
  expect(await write('src')).toContain('is a directory');
  expect(await write('new/')).toContain('names a directory');
  expect(await write('loop')).toContain('loop of symbolic links');
  expect(await write('src/a/b')).toContain('Could not write src/a/b');
});

test('a rewrite too large to compare still gets a true diff', async () => {
  const lines = (word) => Array.from({ length: 40_000 }, (_, index) => `${word} ${index}`).join('\n');
  const { prepare } = createProject({ a: `${lines('old')}\n` });
  const { preview } = await prepare('write_file', { filepath: 'a', content: lines('new') });

  expect(applyPatch(`${lines('old')}\n`, preview.diff) === lines('new')).toBe(true);
});
