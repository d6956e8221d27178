import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, serverFlags, shell } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning, processesIn } from '../support/processes.ts';
import { SERVER, serverAnswers, WAIT_FOR_SERVER } from '../support/web-server.ts';
import { pidIn } from '../workspace/living.ts';

const JOB = { name: 'execute_command', args: { command: 'node server.cjs', background: true } };

async function runWith(start: object, flags: string[], env = {}) {
  const machine = createMachine({ 'server.cjs': SERVER });
  const server = await modelServer([{ calls: [start, shell(WAIT_FOR_SERVER)] }, { text: 'Done.' }]);
  const args = ['run', '--prompt', 'Serve.', '--yolo', ...serverFlags(server), ...flags];

  return { machine, ...(await machine.run(args, { env })) };
}

test.each([
  ['a job', JOB, {}],
  ['a job whose output is a socket', JOB, { TMPDIR: '/dev/null/none' }],
  ['a command with &', shell('node server.cjs &'), {}],
  ['a terminal', { name: 'execute_command_in_terminal', args: { command: 'echo go; node server.cjs' } }, {}],
])('with --leave-running, the server of %s goes on answering after the run', async (_, start, env) => {
  const { machine, code, stdout } = await runWith(start, ['--leave-running'], env);

  expect(await serverAnswers(machine.project)).toEqual(['up', 'up', 'up']);
  expect(code).toBe(0);
  expect(JSON.stringify(parseLines(stdout).at(-1))).toContain('"reason":"done"');

  if (process.platform === 'linux') {
    process.kill(await pidIn(join(machine.project, 'pid')));
    await expect.poll(() => processesIn(machine.project)).toEqual([]);
  }
});

test('without it, the server ends with the run', async () => {
  const { machine } = await runWith(JOB, []);

  expect(isRunning(await pidIn(join(machine.project, 'pid')))).toBe(false);
});

test('a run that fails keeps its exit code', async () => {
  const { machine, code } = await runWith(JOB, ['--leave-running', '--check', 'false']);

  expect(await serverAnswers(machine.project)).toEqual(['up', 'up', 'up']);
  expect(code).toBeGreaterThan(0);
});

test.each(['--sandbox', '--background', '--worktree'])('it is refused with %s', async (flag) => {
  const { code, stderr } = await createMachine().run(['run', '--prompt', 'Go.', '--leave-running', flag]);

  expect([code, stderr]).toEqual([1, expect.stringContaining(`cannot be used with option '${flag}'`)]);
});
