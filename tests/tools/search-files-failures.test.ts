import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as runtime from '../../src/platform/runtime.ts';
import { resultsSent, serverFlags } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { createProject } from './project.ts';
import { scriptOf } from './steps.ts';

const args = { directory: '.', pattern: 'needle' };

test('a ripgrep that is killed is reported as that, and not as finding nothing', async () => {
  const machine = createMachine({ 'a.txt': 'needle' });
  const server = await modelServer(scriptOf([{ name: 'search_files', args }]));

  // Ripgrep waits for ever to read this.
  execFileSync('mkfifo', [join(machine.project, '.ignore')]);

  const { child, finished } = machine.start(['run', '--prompt', 'go', ...serverFlags(server)]);
  const searches = () =>
    spawnSync('pgrep', ['-P', `${child.pid}`, '-x', 'rg'], { encoding: 'utf8' }).stdout.match(/\d+/g) ?? [];

  await expect.poll(searches, { timeout: 20_000 }).toHaveLength(2);

  for (const id of searches()) {
    process.kill(Number(id), 'SIGKILL');
  }

  await finished;
  expect(resultsSent(server)[0]).toMatch(/^The search failed: ripgrep was ended by SIGKILL/);
});

test.each([
  ['echo "thread panicked" >&2; exit 101', {}, 'exit code 101: thread panicked'],
  ['echo "no libc" >&2; exit 1', {}, 'exit code 1: no libc'],
  ['printf "./a\\0001:1:needle\\n"; kill -SEGV $$', {}, 'SIGSEGV'],
  ['case "$*" in *--glob=src*) exit 1;; esac; kill -ABRT $$', { glob: 'src/*' }, 'SIGABRT'],
])('a ripgrep that crashes is an error with its cause: %s', async (script, more, cause) => {
  const { call, path } = createProject({ rg: `#!/bin/sh\n${script}\n` });
  const spy = vi.spyOn(runtime, 'ripgrepPath').mockReturnValue(path('rg'));

  onTestFinished(() => spy.mockRestore());
  chmodSync(path('rg'), 0o755);
  expect(await call('search_files', { ...args, ...more })).toEqual({
    isError: true,
    text: expect.stringContaining(cause),
  });
});
