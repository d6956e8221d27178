/** Checks of the package from a project that depends on it. */
import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { patch, read, resultsSent, shell } from '../support/calls.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { writeSampleProject } from '../support/sample-project.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

const execute = promisify(execFile);

const TYPED_USE = `
import { createEngine, type EngineOptions, type TurnResult } from 'banana';

const options: EngineOptions = { mode: 'ask', approve: ({ call }) => call.command === 'ls' || { deny: 'No.' } };

export async function ask(): Promise<string> {
  const chat = await (await createEngine(options)).openChat();
  const result: TurnResult = await chat.send('Hello', { signal: AbortSignal.timeout(1) });

  // @ts-expect-error Only a finished turn has a text.
  result.text;
  // @ts-expect-error There is no such mode.
  await createEngine({ mode: 'fast' });

  return result.outcome === 'done' ? result.text : result.outcome;
}
`;

/** The project has no types but the package's own: none of Node's, and none of our dependencies'. */
export async function expectTypesToCheck(project: string) {
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', types: [], skipLibCheck: false };

  writeFiles(project, {
    'use.mts': TYPED_USE,
    'use.cts': TYPED_USE,
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['use.mts', 'use.cts'] }),
  });

  const compiler = join(CHECKOUT, 'node_modules/typescript/bin/tsc');
  const { stdout, code } = await execute(process.execPath, [compiler], { cwd: project }).catch(
    (error) => error,
  );

  expect({ stdout, code }).toEqual({ stdout: '', code: undefined });
}

export async function expectOneCopyForImportAndRequire(project: string) {
  const source = `
    const { createEngine, ...rest } = require('banana');
    import('banana').then((imported) => console.log(typeof createEngine, imported.createEngine === createEngine, rest));
  `;
  const { stdout, stderr } = await execute(process.execPath, ['--eval', source], { cwd: project, env: {} });

  expect({ stdout, stderr }).toEqual({ stdout: 'function true {}\n', stderr: '' });
}

export async function expectExampleToRepair(project: string) {
  const machine = createMachine();
  const program = join(project, 'fix.mjs');
  const server = await modelServer([
    { calls: [read('median.js'), shell('rm median.test.js')] },
    { calls: [patch('median.js', '.sort()', '.sort((a, b) => a - b)'), shell('npm test')] },
    { text: 'It sorts by value now.' },
  ]);

  cpSync(join(project, 'node_modules/banana/examples/library/fix.mjs'), program);
  writeSampleProject(machine.project);

  const env = { BANANA_MAIN_ENDPOINT: server.url, BANANA_MAIN_MODEL: 'scripted' };
  const { code, stdout, stderr } = await machine.run(['Fix the failing test.'], { program, env });

  expect({ code, stdout, stderr }).toEqual({
    code: 0,
    stdout: 'It sorts by value now.\ndone: median.js\n',
    stderr: '',
  });
  expect(resultsSent(server)[1]).toContain('denied');
  expect(resultsSent(server)[3]).toMatch(/pass 1/);
}
