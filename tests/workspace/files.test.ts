import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createMachine } from '../support/machine.ts';

test('a write that runs out of room midway leaves the original and nothing else', () => {
  const { project, env, read } = createMachine({ a: 'original' });
  const script = `
    import { replaceFile } from '${new URL('../../src/platform/files.ts', import.meta.url)}';
    replaceFile(process.argv[1], Buffer.alloc(8_000_000));`;
  const node = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', script, join(project, 'a')];
  // A limit on file size gives a short write and then an error, just as a full disk does.
  const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 2048; exec "$@"', 'sh', ...node], {
    env,
    encoding: 'utf8',
  });

  expect(stderr).toContain('EFBIG');
  expect(read('a')).toBe('original');
  expect(readdirSync(project)).toEqual(['a']);
});
