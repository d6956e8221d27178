import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { processesIn } from '../support/processes.ts';
import { ADVICE, createConfined, sandboxTest as test } from './sandbox-project.ts';

const PATIENCE = { timeout: 15_000 };

test('other processes cannot be seen or signalled', async () => {
  const other = spawn('sleep', ['300']);
  const text = await createConfined().run(`[ ! -e /proc/${other.pid} ] && kill -0 ${other.pid}`);

  onTestFinished(() => void other.kill());
  expect(text).toContain('cannot be seen or signalled');
});

test('a command keeps its directory, exit code, marker and line numbers', async () => {
  const { call, path } = createConfined({ 'my app/a': '' });
  const command = 'pwd; env | grep -c ^BANANA_JOB_\nno-such-program';

  expect(await call('execute_command', { command, cwd: 'my app' }, { confinement: 'sandbox' })).toMatchObject(
    {
      exitCode: 127,
      text: expect.stringMatching(`^Exit code 127\n${path('my app')}\n1\n.*line 2: no-such-program`),
    },
  );
});

test('an interrupt ends all that a confined command started, however it hides', async () => {
  const { call, project, path } = createConfined();
  const controller = new AbortController();
  const command = `setsid env -i sh -c 'trap "" TERM; touch up; exec sleep 300' & sleep 300`;
  const running = call('execute_command', { command }, { confinement: 'sandbox', signal: controller.signal });

  await expect.poll(() => existsSync(path('up')), PATIENCE).toBe(true);
  expect(processesIn(project)).not.toEqual([]);
  controller.abort();

  expect((await running).text).toBe('Interrupted');
  await expect.poll(() => processesIn(project), PATIENCE).toEqual([]);
});

test('a confined terminal takes keys, survives Ctrl+C and explains what is blocked', async () => {
  const { startTerminal, home } = createConfined();
  const { type } = await startTerminal('bash --norc');

  await type('echo "up $((1 + 1))"; sleep 300\n');
  await expect.poll(() => type(' '), PATIENCE).toContain('up 2');
  await type('\u0003');
  await type('touch ~/note.txt\n');
  await expect.poll(() => type(' '), PATIENCE).toContain(ADVICE);

  expect(await type(' ')).not.toContain('no job control');
  expect(existsSync(join(home, 'note.txt'))).toBe(false);
});

test('Ctrl+C reaches a program that handles it, and ends one that does not', async () => {
  const { startTerminal } = createConfined();
  const script =
    'process.once("SIGINT", () => console.log("caught")); console.log("up"); setInterval(() => {}, 1e3)';
  const { type } = await startTerminal(`node -e '${script}'`);

  await expect.poll(() => type(' '), PATIENCE).toMatch(/^up/m);
  await type('\u0003');
  await expect.poll(() => type(' '), PATIENCE).toContain('caught');
  expect(await type(' ')).not.toContain('Exit code');
  await type('\u0003');
  await expect.poll(() => type(' '), PATIENCE).toContain('Exit code 130');
});

test('a confined command holds no descriptor of an unconfined terminal', async () => {
  const { startTerminal, run } = createConfined();

  await startTerminal('echo up; sleep 300', 'none');

  expect(await run('ls /proc/self/fd')).toBe('Exit code 0\n0\n1\n2\n3');
});
