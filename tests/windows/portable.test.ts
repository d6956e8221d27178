import { readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { PORTABLE } from './portable.ts';

const names = readdirSync(new URL('..', import.meta.url), { recursive: true, encoding: 'utf8' }).flatMap(
  (path) => /^(?!live\/|install\/)(.*)\.test\.ts$/.exec(path.replaceAll('\\', '/'))?.[1] ?? [],
);

function covers(entry: string, name: string) {
  return entry === name || entry === `${posix.dirname(name)}/`;
}

test('each entry of the list for Windows names a test file', () => {
  expect(PORTABLE.filter((entry) => !names.some((name) => covers(entry, name)))).toEqual([]);
});

for (const name of process.platform === 'win32' ? names : []) {
  if (!PORTABLE.some((entry) => covers(entry, name))) {
    test.skip(`${name} needs POSIX, or has not been tried on Windows`);
  }
}
