import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { bytecodePath } from '../src/loader/chunks.ts';
import { createMachine, PROGRAM, temporaryDirectory } from './support/machine.ts';

/** A copy of the built program, and the names of its scripts. */
function copyOfProgram() {
  const directory = temporaryDirectory();

  cpSync(dirname(PROGRAM), directory, { recursive: true });

  const scripts = readdirSync(directory).filter((name) => name.endsWith('.js'));

  return { directory, scripts, program: join(directory, 'banana.js') };
}

test('the program runs from its bytecode', async () => {
  const { directory, scripts, program } = copyOfProgram();

  // V8 checks only the length of the source, so the old words show that the source was not compiled.
  for (const path of scripts.map((name) => join(directory, name))) {
    writeFileSync(path, readFileSync(path, 'utf8').replace('An AI coding agent', 'An XX coding agent'));
  }

  expect((await createMachine().run(['--help'], { program })).stdout).toContain('An AI coding agent');
});

test('bytecode, which only a start and a first turn need, takes far less room than the scripts', () => {
  const directory = dirname(PROGRAM);
  const bytesOf = (ending: string) =>
    readdirSync(directory)
      .filter((name) => name.endsWith(ending))
      .reduce((sum, name) => sum + statSync(join(directory, name)).size, 0);

  expect(bytesOf('.bin')).toBeLessThan(bytesOf('.js') * 0.7);
});

test('a chunk that is in a pack is never loaded beside it', async () => {
  const { directory, program } = copyOfProgram();
  const packed = [...readFileSync(program, 'utf8').matchAll(/"(\.\/[\w-]+\.js)":"\.\/pack-/g)];

  for (const [, name] of packed) {
    rmSync(join(directory, name));
  }

  expect(packed.length).toBeGreaterThan(50);
  expect(await createMachine().run(['config'], { program })).toMatchObject({ code: 0, stderr: '' });
});

test('bytecode that this Node cannot use is passed over', async () => {
  const { directory, scripts, program } = copyOfProgram();

  for (const chunk of scripts) {
    writeFileSync(bytecodePath(directory, chunk), 'made by another Node');
  }

  expect(await createMachine().run(['config'], { program })).toMatchObject({ code: 0, stderr: '' });
});
