import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../../protocol/errors.ts';
import type { SandboxAvailability } from '../confinement.ts';
import type { WorkspaceOptions } from '../workspace.ts';
import { bubblewrapCommand } from './bubblewrap.ts';
import type { Layout } from './layout.ts';
import { PrivateNetwork } from './private-network.ts';
import { findPrograms, type Programs } from './programs.ts';

const PROBE_TIMEOUT_MS = 20_000;
const NO_NAMESPACES = /namespace|uid map|RTM_NEWADDR|not permitted/i;
const NAMESPACE_ADVICE = ' It needs unprivileged user namespaces, which this system or container turns off.';

async function runProbe(programs: Programs): Promise<void> {
  const network = await PrivateNetwork.open(programs);

  try {
    const layout: Layout = { rules: new Map([['/sys', 'secret']]), reserved: [] };
    const enclosure = { programs, networkPid: network.pid, layout, cwd: '/' };
    const [program = '', ...args] = bubblewrapCommand({
      ...enclosure,
      searchFolders: [],
      standIns: new Map(),
    });

    await promisify(execFile)(program, [...args, '-c', ':'], {
      cwd: '/',
      env: {},
      timeout: PROBE_TIMEOUT_MS,
    });
  } catch (error) {
    throw new Error(messageOf(error).replace(/^Command failed.*\n/, ''));
  } finally {
    network.close();
  }
}

/** Finds out by confining a command. */
export async function probeSandbox({ env, root }: WorkspaceOptions): Promise<SandboxAvailability> {
  if (process.platform !== 'linux') {
    return { available: false, reason: 'The sandbox needs Linux.' };
  }

  try {
    await runProbe(findPrograms(env, root)).catch((error) => {
      const [cause = ''] = messageOf(error).trim().split('\n');

      throw new Error(
        `bubblewrap cannot run here (${cause}).${NO_NAMESPACES.test(cause) ? NAMESPACE_ADVICE : ''}`,
      );
    });

    return { available: true };
  } catch (error) {
    return { available: false, reason: messageOf(error) };
  }
}
