/** Opens this system's sandbox, and finds out whether it works. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runProgram } from '../../platform/programs.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { SandboxAvailability } from '../bounds/confinement.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import type { Access, Backend, BackendOptions } from './layout.ts';

const PROBE_TIMEOUT_MS = 20_000;
const NO_NAMESPACES = /bwrap.*(?:namespace|uid map|RTM_NEWADDR|not permitted)/i;
const NAMESPACE_ADVICE = ' (the sandbox needs unprivileged user namespaces, which are off on this system)';

/** Succeeds only where the sandbox lets through what it should, and nothing else. */
const PROBE = ': > write/a && ! (: > a) 2> /dev/null && ! (: < secret/a) 2> /dev/null';

export async function openBackend(options: BackendOptions): Promise<Backend> {
  switch (process.platform) {
    case 'linux':
      return (await import('./bubblewrap.ts')).openBubblewrap(options);
    case 'darwin':
      return (await import('./seatbelt.ts')).openSeatbelt(options);
    default:
      throw new Error(
        process.platform === 'win32'
          ? 'Windows has no sandbox. For one, run Banana in WSL.'
          : 'The sandbox needs Linux or macOS.',
      );
  }
}

async function tryBackend(backend: Backend, cwd: string): Promise<void> {
  const rules = new Map<string, Access>();

  for (const access of ['write', 'secret'] as const) {
    mkdirSync(join(cwd, access));
    writeFileSync(join(cwd, access, 'a'), '');
    rules.set(join(cwd, access), access);
  }

  const { shell, script, launcher } = backend.wrap({ rules, reserved: [] }, cwd, new Map());
  const args = ['--norc', '-c', script, shell, ...launcher, '--norc', '-c', PROBE];
  const { code, stderr } = await runProgram(shell, args, { cwd, env: {}, timeoutMs: PROBE_TIMEOUT_MS });

  if (code !== 0) {
    throw new Error(stderr.trim() || 'The sandbox did not hold a trial command in.');
  }
}

/** Finds out by confining a command. */
export async function probeSandbox({ env, root }: WorkspaceOptions): Promise<SandboxAvailability> {
  let backend: Backend | undefined;
  let directory: string | undefined;

  try {
    backend = await openBackend({
      root,
      env,
      admittedPorts: [],
      onProxyConnection: (socket) => socket.destroy(),
    });
    directory = mkdtempSync(join(realpathSync(resolve('/', env.TMPDIR || '/tmp')), 'banana-'));
    await tryBackend(backend, directory);

    return { available: true };
  } catch (error) {
    const [cause = ''] = messageOf(error).split('\n');

    return { available: false, reason: cause + (NO_NAMESPACES.test(cause) ? NAMESPACE_ADVICE : '') };
  } finally {
    await backend?.close();

    if (directory) {
      rmSync(directory, { recursive: true, force: true });
    }
  }
}
