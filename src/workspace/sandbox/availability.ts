import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runProgram } from '../../platform/programs.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { SandboxAvailability } from '../bounds/confinement.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import type { Access, Walls } from './layout.ts';
import { raiseWalls } from './walls.ts';

const PROBE_TIMEOUT_MS = 20_000;
const NO_NAMESPACES = /bwrap.*(?:namespace|uid map|RTM_NEWADDR|not permitted)/i;
const NAMESPACE_ADVICE = ' (the sandbox needs unprivileged user namespaces, which are off on this system)';

/** Succeeds only where the walls let through what they should, and nothing else. */
const PROBE = ': > write/a && ! (: > a) 2> /dev/null && ! (: < secret/a) 2> /dev/null';

async function tryWalls(walls: Walls, cwd: string): Promise<void> {
  const rules = new Map<string, Access>();

  for (const access of ['write', 'secret'] as const) {
    mkdirSync(join(cwd, access));
    writeFileSync(join(cwd, access, 'a'), '');
    rules.set(join(cwd, access), access);
  }

  const { shell, script, launcher } = walls.entrance({ rules, reserved: [] }, cwd, new Map());
  const args = ['--norc', '-c', script, shell, ...launcher, '--norc', '-c', PROBE];
  const { code, stderr } = await runProgram(shell, args, { cwd, env: {}, timeoutMs: PROBE_TIMEOUT_MS });

  if (code !== 0) {
    throw new Error(stderr.trim() || 'The sandbox did not hold a trial command in.');
  }
}

/** Finds out by confining a command. */
export async function probeSandbox({ env, root }: WorkspaceOptions): Promise<SandboxAvailability> {
  let walls: Walls | undefined;
  let directory: string | undefined;

  try {
    walls = await raiseWalls({
      root,
      env,
      admittedPorts: [],
      onProxyConnection: (socket) => socket.destroy(),
    });
    directory = mkdtempSync(join(realpathSync(resolve('/', env.TMPDIR || '/tmp')), 'banana-'));
    await tryWalls(walls, directory);

    return { available: true };
  } catch (error) {
    const [cause = ''] = messageOf(error).split('\n');

    return { available: false, reason: cause + (NO_NAMESPACES.test(cause) ? NAMESPACE_ADVICE : '') };
  } finally {
    await walls?.close();

    if (directory) {
      rmSync(directory, { recursive: true, force: true });
    }
  }
}
