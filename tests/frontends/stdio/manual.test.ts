import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { resultsSent, shell } from '../../support/calls.ts';
import { commandOf, createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { startCore, writeProgram } from '../../support/stdio.ts';
import { DONE } from './open-core.ts';

const MANUAL = readFileSync(new URL('../../../docs/stdio.md', import.meta.url), 'utf8');

const block = (language: string) => MANUAL.split(`\`\`\`${language}\n`)[1].split('```')[0];

/** A machine with `banana` on its path, and a model in its environment. */
async function installed(script: Script) {
  const machine = createMachine({ 'ask.mjs': block('js') });
  const server = await modelServer(script);
  const env = {
    ...machine.env,
    PATH: `${machine.home}:${machine.env.PATH}`,
    BANANA_MAIN_ENDPOINT: server.url,
    BANANA_MAIN_MODEL: 'scripted',
  };

  writeProgram(machine, 'banana', `#!/bin/sh\nexec '${commandOf().join("' '")}' "$@"\n`);

  return { machine, server, env };
}

test("the manual's example denies a command, prints the answer and ends", async () => {
  const { machine, server, env } = await installed([{ calls: [shell('touch made')] }, DONE]);
  const { stdout } = await promisify(execFile)(process.execPath, ['ask.mjs', 'go'], {
    cwd: machine.project,
    env,
  });

  expect(stdout).toBe(DONE.text);
  expect(resultsSent(server)).toEqual([expect.stringMatching(/denied/i)]);
});

test("the manual's wrapper is an engine, and a retry of the hosted model does not double the text", async () => {
  const { machine, env } = await installed([{ text: 'Void.', cut: 'before_finish' }, DONE]);
  const wrapper = writeProgram(machine, 'wrapper', block('sh'));

  expect(await machine.run(['-p', 'go', '--sidecar', wrapper], { env })).toMatchObject({
    code: 0,
    stdout: 'Done.\n',
  });
});

test("with the manual's wrapper, a client that shows its model's text itself gets no second copy", async () => {
  const flags = /banana core (.*)/.exec(block('sh'))[1].split(' ');
  const core = startCore(createMachine(), flags, { host: { 'llm.chat': () => ({ content: 'Done.' }) } });

  expect(await core.turn('go')).toMatchObject({ text: '', error: undefined });
  expect(core.asked('llm.chat')).toHaveLength(1);
});
