import { expect, test } from 'vitest';
import { runProgram } from '../../src/platform/programs.ts';

const env = { PATH: process.env.PATH };
const shell = (script, options = {}) => runProgram('/bin/sh', ['-c', script], { env, ...options });

test('a program gets its input, and its failure is a result with both outputs', async () => {
  expect(await shell('cat; echo bad >&2; exit 3', { input: 'in' })).toEqual({
    stdout: Buffer.from('in'),
    stderr: 'bad\n',
    code: 3,
    signal: null,
  });
});

test('a program need not read its input', async () => {
  expect(await shell('exit 0', { input: Buffer.alloc(4_000_000) })).toMatchObject({ code: 0 });
});

test('a program that passes a limit is stopped, and the result names the limit', async () => {
  expect(await shell('exec yes', { maxBytes: 1000 })).toMatchObject({ code: null, passedLimit: 'size' });
  expect(await shell('exec sleep 60', { timeoutMs: 50 })).toMatchObject({ code: null, passedLimit: 'time' });
});

test('a run is rejected when the program is missing or the signal aborts', async () => {
  await expect(runProgram('/no/such/program', [], { env })).rejects.toMatchObject({ code: 'ENOENT' });
  await expect(shell('exec sleep 60', { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
    name: 'AbortError',
  });
});
