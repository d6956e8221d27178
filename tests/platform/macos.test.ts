/** The code for macOS, run on any system by naming that one `darwin`. Linux's `ps` takes the same words. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { analyse } from '../../src/permissions/shell/analysis/analyse.ts';
import { isRunning as isAlive, ownBirth } from '../../src/platform/liveness.ts';
// Loaded now, while ripgrep's package can still tell the real system.
import '../../src/platform/runtime.ts';
import { Watchdog } from '../../src/platform/watchdog.ts';
import { createMachine } from '../support/machine.ts';
import { isRunning } from '../support/processes.ts';
import { createProject } from '../tools/project.ts';
import { pidIn, stubborn } from '../workspace/living.ts';

const { platform } = process;
const nameSystem = (value: string) => void Object.defineProperty(process, 'platform', { value });

beforeEach(() => nameSystem('darwin'));
afterEach(() => nameSystem(platform));

function startSleeper(env = {}) {
  const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 300_000)'], { env, detached: true });

  onTestFinished(() => void child.kill('SIGKILL'));

  return child;
}

function analysed(line: string) {
  const machine = createMachine({ 'a.txt': '' });
  const { parts, changesNothing } = analyse(line, machine.project, machine);

  return {
    changesNothing,
    isHidden: parts.some(({ kind }) => kind === 'hidden'),
    written: parts.flatMap((part) =>
      part.kind === 'file' && part.access === 'write' ? basename(part.path ?? '') : [],
    ),
  };
}

test('a process that started after a mark was made is not the one that made it', () => {
  const pid = Number(startSleeper().pid);
  const now = Math.floor(Date.now() / 1000);

  expect(isAlive(pid, String(now))).toBe(true);
  expect(isAlive(pid, String(now - 60))).toBe(false);
  expect(isAlive(process.pid, ownBirth())).toBe(true);
  expect(isAlive(process.pid, String(Number(ownBirth()) - 60))).toBe(false);
});

test('an interrupt ends jobs in groups of their own, even with no environment, and spares other commands', async () => {
  const { call, path } = createProject();
  const controller = new AbortController();

  await call('execute_command', { command: `${stubborn('other')} &` });

  const command = `set -m; ${stubborn('a')} & env -i ${stubborn('b')} & wait`;
  const running = call('execute_command', { command }, controller);
  const pids = await Promise.all(['a', 'b', 'other'].map((name) => pidIn(path(name))));

  controller.abort();
  await running;
  expect(pids.map(isRunning)).toEqual([false, false, true]);
});

test('the watchdog finds a process by its variable, and no other', async () => {
  const marker = `BANANA_TEST_${process.pid}`;
  const [marked, other] = [startSleeper({ [marker]: '1.' }), startSleeper({ [`${marker}_OTHER`]: '1.' })];

  new Watchdog(process.env.PATH, marker).trigger();

  expect(await once(marked, 'exit')).toEqual([null, 'SIGTERM']);
  expect(isRunning(Number(other.pid))).toBe(true);
});

test('a protected folder is protected in every spelling, before it exists', () => {
  const { workspace, home, project } = createProject({}, {}, { protectedPaths: ['ops/prod'] });
  const { covers } = workspace.protectedPaths;
  const spellings = [
    ...['.SSH/authorized_keys', '.ſsh/config', '.Config/Banana-Code/config.json'].map((name) =>
      join(home, name),
    ),
    ...[join(home, '.aws/credentials'), join(project, 'ops/prod/a')].map(
      (path) => `/System/Volumes/Data${path}`,
    ),
  ];

  expect(spellings.filter((path) => !covers(path))).toEqual([]);
  expect([join(home, '.sshx'), join(project, 'ops/a')].filter(covers)).toEqual([]);
});

test.each(["sed -i '' /x/d a.txt", 'sed -i .bak -e s/a/b/ a.txt', "sed -Ei '' s/a/b/ a.txt"])(
  '%s writes its file, and takes no script for one',
  (line) => expect(analysed(line).written).toEqual(['a.txt']),
);

test.each(["sed -l 'w b.txt' p", "sed 'w b.txt' -e p", 'uniq a.txt -c'])(
  '%s is not proved to change nothing, since the BSD program writes',
  (line) => expect(analysed(line).changesNothing).toBe(false),
);

test.each([
  ["echo $(cat <<'E'\n) ; touch b ; (\nE\n)", true],
  [`echo "$(cat <<'E'\nit's\nE\n)"`, true],
  ["cat <(cat <<'END'\nEN\\\nD\ntouch b\nEND\n)", true],
  ['echo $(case a in a) echo;; esac)', true],
  [`echo "$(cat <<'E'\nFix "it" (#12)\n\n## Why\nE\n)"`, false],
  [`echo "$(grep -c '#)' "$(echo a.txt)")"`, false],
  ["cat <<'E'\nit's )\nE", false],
])('whether bash 3.2 may find other commands in %j: %s', (line, isHidden) => {
  expect(analysed(line).isHidden).toBe(isHidden);
});

test.each([
  ['set -eu; ./pytest; touch after', [null]],
  ["sh -ec './pytest; touch after'", [null]],
  ['set -o pipefail -e; ./pytest; touch after', [null]],
  ['./pytest | cat', [3]],
])('%j gets probes only if none can get in the way of stopping on an error', async (command, codes) => {
  const { call, path } = createProject({ pytest: '#!/bin/sh\nexit 3\n' });

  chmodSync(path('pytest'), 0o755);

  expect((await call('execute_command', { command })).checks.map(({ exitCode }) => exitCode)).toEqual(codes);
  expect(existsSync(path('after'))).toBe(false);
});
