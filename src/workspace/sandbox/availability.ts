import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { SandboxAvailability } from '../confinement.ts';

const PROBE = ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', '--dev', '/dev', 'true'];

/** Finds out by starting a sandbox. */
export async function probeSandbox(env: Environment): Promise<SandboxAvailability> {
  try {
    await promisify(execFile)('bwrap', PROBE, { cwd: '/', env: { PATH: env.PATH } });

    return { available: true };
  } catch (error) {
    const reason =
      systemCodeOf(error) === 'ENOENT'
        ? 'bubblewrap is not installed. Install it with: sudo apt install bubblewrap'
        : `bubblewrap cannot start a sandbox here (${messageOf(error).trim().split('\n').at(-1)})`;

    return { available: false, reason };
  }
}
