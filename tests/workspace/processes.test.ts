import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { createMachine } from '../support/machine.ts';
import { isRunning, processesIn } from '../support/processes.ts';
import { createProject } from '../tools/project.ts';
import { pidIn, stubborn } from './living.ts';

const OWNER = fileURLToPath(new URL('owner.ts', import.meta.url));
const isLinux = process.platform === 'linux';

function startOwner(mode: string, command: string) {
  const { project, env } = createMachine();
  const owner = spawn(process.execPath, ['--import', 'tsx', OWNER, project, mode, command], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });

  onTestFinished(() => void owner.kill('SIGKILL'));

  return { owner, project };
}

test.each(['command', 'terminal'])(
  'after kill -9, nothing that a %s started is left running',
  async (mode) => {
    const children = { background: stubborn('background'), bare: `env -i ${stubborn('bare')}` };
    const escapees = { session: `setsid ${stubborn('session')}`, job: `set -m; env -i ${stubborn('job')}` };
    const all = { ...children, ...(isLinux ? escapees : {}) };
    const { owner, project } = startOwner(mode, `${Object.values(all).join(' & ')} & ${stubborn('front')}`);
    const pids = await Promise.all([...Object.keys(all), 'front'].map((name) => pidIn(join(project, name))));

    expect(pids.filter(isRunning)).toEqual(pids);
    owner.kill('SIGKILL');
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  },
);

test('after kill -9, the background child of a finished command ends too', async () => {
  const { owner, project } = startOwner('command', `env -i ${stubborn('pid')} &`);

  await once(owner.stdout, 'data');

  const pid = await pidIn(join(project, 'pid'));

  expect(isRunning(pid)).toBe(true);
  owner.kill('SIGKILL');
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test.runIf(isLinux)('kill -9 in the instant after a spawn leaves nothing running', async () => {
  const { owner, project } = startOwner('die-at-spawn', `exec env -i ${stubborn('pid')}`);

  expect(await once(owner, 'exit')).toEqual([null, 'SIGKILL']);
  await expect.poll(() => processesIn(project)).toEqual([]);
});

test.runIf(isLinux)('memory stays flat while a command prints 1 GB', async () => {
  const { owner } = startOwner('measure', 'yes a line of output | head -c 1000000000');
  const [growth] = await once(owner.stdout, 'data');

  expect(Number(growth)).toBeLessThan(40_000_000);
  expect(await once(owner, 'exit')).toEqual([0, null]);
});

test('closing a workspace ends its commands and terminals, and no others', async () => {
  const [closed, other] = [createProject(), createProject()];

  await closed.call('execute_command', { command: `${stubborn('server')} &` });
  await closed.call('execute_command_in_terminal', { command: `echo up; ${stubborn('terminal')}` });
  await other.call('execute_command', { command: `${stubborn('server')} &` });

  const pids = await Promise.all(
    [closed.path('server'), closed.path('terminal'), other.path('server')].map(pidIn),
  );

  await closed.workspace.close();
  expect(pids.map(isRunning)).toEqual([false, false, true]);
  expect((await closed.call('execute_command', { command: 'touch ran' })).text).toContain('closed');
  expect(existsSync(closed.path('ran'))).toBe(false);
});

test.runIf(isLinux)('commands leave no descriptors open behind them', async () => {
  const { call } = createProject();
  const descriptors = () => readdirSync('/proc/self/fd').length;

  await call('execute_command', { command: 'true' });

  const before = descriptors();

  for (let round = 0; round < 30; round += 1) {
    expect((await call('execute_command', { command: `echo ${round}` })).text).toBe(`Exit code 0\n${round}`);
  }

  expect(descriptors()).toBeLessThanOrEqual(before + 2);
});

/** `environment` is a command's, which names its watchdog. */
async function killWatchdog(environment: string) {
  const marker = environment.match(/BANANA_JOB_\w+/)[0];
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ');
  const watchdog = Number(
    children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(marker)),
  );

  process.kill(watchdog, 'SIGKILL');
  await expect.poll(() => existsSync(`/proc/${watchdog}`)).toBe(false);
}

test.runIf(isLinux)('commands still run after their watchdog was killed', async () => {
  const { call } = createProject();

  await killWatchdog((await call('execute_command', { command: 'env' })).text);
  expect((await call('execute_command', { command: 'echo fine' })).text).toBe('Exit code 0\nfine');
});

test.runIf(isLinux)(
  'a command outlives a watchdog that dies as its shell starts, and SIGPIPE works in it',
  async () => {
    const { project, read, write } = createMachine({
      start: 'env > "$FOLDER/started"; until [ -e "$FOLDER/go" ]; do sleep 0.02; done',
    });
    const { call } = createProject({}, { BASH_ENV: join(project, 'start'), FOLDER: project });
    const result = call('execute_command', { command: 'set -o pipefail; yes | head -1; echo $?' });

    await expect.poll(() => read('started')).toMatch(/BANANA_JOB_\w+=/);
    await killWatchdog(read('started'));
    write({ go: '' });

    expect((await result).text).toBe('Exit code 0\ny\n141');
  },
);

test.runIf(isLinux)('a command cannot reach a terminal through an inherited descriptor', async () => {
  const { call } = createProject();

  await call('execute_command_in_terminal', { command: 'echo up; cat' });
  expect((await call('execute_command', { command: 'ls -l /proc/$$/fd' })).text).not.toMatch(/ptmx/);
  expect((await call('execute_command_in_terminal', { command: 'ls -l /proc/$$/fd' })).text).not.toMatch(
    /ptmx/,
  );
});
