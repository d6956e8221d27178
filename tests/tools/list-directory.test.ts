import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject } from './project.ts';

test('one level is listed, directories first and links with their targets', async () => {
  const { call, path } = createProject({ 'z dir/deep': '', b: '', '.env': '' });

  symlinkSync('b', path('link'));
  expect((await call('list_directory', { directoryPath: '.' })).text).toBe('z dir/\n.env\nb\nlink -> b');
  expect((await call('list_directory', { directoryPath: 'b' })).text).toContain('Use read_file');
  expect((await call('list_directory', { directoryPath: '~' })).text).toContain('is empty');
});

test('a long list says how many entries were left out', async () => {
  const { call } = createProject(Object.fromEntries(Array.from({ length: 510 }, (_, index) => [index, ''])));

  expect((await call('list_directory', { directoryPath: '' })).text).toContain('[10 more left out');
});
