import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { bytecodePath } from '../src/loader/chunks.ts';
import { createMachine, PROGRAM, temporaryDirectory } from './support/machine.ts';

/** A copy of the built program, and the path of its main chunk. */
function copyOfProgram() {
  const directory = temporaryDirectory();

  cpSync(dirname(PROGRAM), directory, { recursive: true });

  const [chunk = ''] = /main-\w+\.js/.exec(readFileSync(PROGRAM, 'utf8')) ?? [];

  return { directory, chunk, program: join(directory, 'banana.js') };
}

test('the program runs from its bytecode', async () => {
  const { directory, chunk, program } = copyOfProgram();
  const path = join(directory, chunk);

  // V8 checks only the length of the source, so the old words show that the source was not compiled.
  writeFileSync(path, readFileSync(path, 'utf8').replace('An AI coding agent', 'An XX coding agent'));

  expect((await createMachine().run(['--help'], { program })).stdout).toContain('An AI coding agent');
});

test('bytecode that this Node cannot use is passed over', async () => {
  const { directory, program } = copyOfProgram();

  for (const chunk of readdirSync(directory).filter((name) => name.endsWith('.js'))) {
    writeFileSync(bytecodePath(directory, chunk), 'made by another Node');
  }

  expect(await createMachine().run(['config'], { program })).toMatchObject({ code: 0, stderr: '' });
});
