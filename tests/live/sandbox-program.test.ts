import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { resultsSent, serverFlags, shell } from '../support/calls.ts';
import { createMachine, PROGRAM } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { processesIn } from '../support/processes.ts';
import { ADVICE, GIT_IDENTITY, outsideServer, sandboxTest as test } from './sandbox-project.ts';

const PATIENCE = { timeout: 30_000 };
const NOBODY = 65_534;
const USERS = process.getuid() === 0 ? [0, NOBODY] : [process.getuid()];

/** Runs a copy of the program, since another user may not be able to read this checkout. */
async function startAs(uid: number, machine, calls) {
  const server = await modelServer([...calls.map((call) => ({ calls: [call] })), { text: 'Done.' }]);
  const base = dirname(machine.project);
  const identity = uid === process.getuid() ? {} : { uid, gid: uid };

  for (const part of ['dist', 'package.json', 'node_modules/@vscode']) {
    cpSync(join(PROGRAM, '../..', part), join(base, part), { recursive: true });
  }

  if (identity.uid) {
    cpSync(process.execPath, join(base, 'node'));
    execFileSync('chown', ['-R', `${uid}:${uid}`, base]);
  }

  const args = [join(base, 'dist/banana.js'), 'run', '--sandbox', '--prompt', 'go', ...serverFlags(server)];
  const child = spawn(identity.uid ? join(base, 'node') : process.execPath, args, {
    ...identity,
    cwd: machine.project,
    env: { ...machine.env, ...GIT_IDENTITY },
    stdio: ['ignore', 'ignore', 'pipe'],
  });

  onTestFinished(() => void child.kill('SIGKILL'));

  return { child, server, finished: Promise.all([once(child, 'close'), text(child.stderr)]) };
}

test.each(USERS)('as user %i, run --sandbox lets work through and explains what it blocks', async (uid) => {
  const [allowed, other] = [await outsideServer(), await outsideServer()];
  const machine = createMachine({ '.env': 'SECRET', '.gitignore': '.env', 'show.sh': 'cat .env' });

  execFileSync('git', ['init', '-q'], { cwd: machine.project, env: machine.env });
  machine.configure({ sandbox: { allowedHosts: [`localhost:${allowed.port}`] } });

  const { server, finished } = await startAs(uid, machine, [
    shell('id -u > user && git add -A && git commit -qm first'),
    shell('touch ~/note.txt'),
    shell('sh show.sh'),
    shell(`curl -fsS http://localhost:${allowed.port}`),
    shell(`curl -fsS http://127.0.0.1:${other.port}`),
    { name: 'execute_command', args: { command: 'touch ~/note.txt', outside_sandbox: true } },
  ]);

  expect(await finished).toEqual([[0, null], '']);
  expect(resultsSent(server)).toEqual([
    'Exit code 0',
    expect.stringMatching(`note.txt cannot be written.*\n.*${ADVICE}`),
    expect.stringContaining('- .env is protected'),
    'Exit code 0\noutside',
    expect.stringContaining(`localhost:${other.port} runs outside`),
    expect.stringMatching(/^Not run/),
  ]);
  expect(machine.read('user')).toBe(`${uid}\n`);
  expect(existsSync(join(machine.home, 'note.txt'))).toBe(false);
  expect(other.requests).toEqual([]);
});

test.each(USERS)('as user %i, kill -9 leaves no confined process and no file of the sandbox', async (uid) => {
  const machine = createMachine({ '.env': 'SECRET' });
  const { child, finished } = await startAs(uid, machine, [
    shell(`setsid env -i sh -c 'trap "" TERM HUP; exec sleep 300' > /dev/null 2>&1 &`),
    shell('touch up; sleep 300'),
  ]);

  await expect.poll(() => existsSync(join(machine.project, 'up')), PATIENCE).toBe(true);
  expect(processesIn(machine.project).length).toBeGreaterThan(2);
  child.kill('SIGKILL');
  await finished;

  await expect.poll(() => processesIn(machine.project), PATIENCE).toEqual([]);
  expect(readdirSync(machine.project).sort()).toEqual(['.env', 'up']);
});
