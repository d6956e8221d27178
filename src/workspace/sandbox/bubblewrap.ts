/** The sandbox on Linux. */
import { existsSync, statSync } from 'node:fs';
import { oneLine } from '../../platform/one-line.ts';
import { findProgram, isWithin, searchFolders } from '../../platform/paths.ts';
import { runProgram } from '../../platform/programs.ts';
import type { Overlay } from '../bounds/isolation.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import {
  type Access,
  accessAt,
  type Backend,
  type BackendOptions,
  type Layout,
  pinnedDirectories,
  rulesOutsideIn,
  type Wrapper,
} from './layout.ts';
import { overlayArguments } from './overlays.ts';
import { PortForwards } from './port-forwards.ts';
import { PrivateNetwork } from './private-network.ts';

/** Bubblewrap takes 9,000 arguments, and its time grows with the square of the mounts. */
const MAX_MOUNTS = 1200;
const ISOLATION = ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'];

/**
 * Bash code that runs its arguments. No descriptor goes in but the standard three, since any other may lead
 * out. The signals are for Ctrl+C in a terminal, which must reach the command without ending bubblewrap.
 */
const LAUNCH_SCRIPT =
  `for open in /proc/self/fd/*; do open=\${open##*/}; ((open > 2)) && exec {open}>&-; done; ` +
  `trap '' INT QUIT; exec "$@"`;

const PACKAGES = { bwrap: 'bubblewrap', nsenter: 'util-linux', env: 'coreutils', bash: 'bash' };

type Programs = Record<keyof typeof PACKAGES, string>;

/** Never from the workspace, where a confined command could have put its own. */
function findPrograms({ env, root }: Pick<BackendOptions, 'env' | 'root'>): Programs {
  const folders = searchFolders(env).filter((folder) => root === '/' || !isWithin(root, folder));

  function find(name: keyof Programs): string {
    const path = findProgram(name, folders);

    if (path === undefined) {
      throw new Error(
        `${PACKAGES[name]} is not installed. Install it with: sudo apt install ${PACKAGES[name]}`,
      );
    }

    return path;
  }

  return { bwrap: find('bwrap'), nsenter: find('nsenter'), env: find('env'), bash: find('bash') };
}

/** `command` is bubblewrap with its mounts. */
function wrapperOf({ bash, env }: Programs, command: string[], cwd: string): Wrapper {
  const launcher = [...command, '--chdir', cwd, env, '--default-signal=INT,QUIT', bash];

  return { shell: bash, script: LAUNCH_SCRIPT, launcher };
}

function bind({ mounts }: Layout, path: string, access: Access): string[] {
  const source = mounts?.get(path) ?? path;

  return typeof source === 'string'
    ? [access === 'write' ? '--bind' : '--ro-bind', source, path]
    : overlayArguments(source, path);
}

/** Runs a command of our own with the overlay mounted. Only its layer can be written. */
export async function runWithOverlay(
  site: Pick<BackendOptions, 'env' | 'root'>,
  overlay: Overlay,
  command: string[],
): Promise<void> {
  const { layer, target } = overlay;
  const mounts = ['--ro-bind', '/', '/', '--bind', layer, layer, ...overlayArguments(overlay, target)];
  const args = ['--unshare-user', '--die-with-parent', ...mounts, ...command];
  const { code, stderr } = await runProgram(findPrograms(site).bwrap, args, {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
  });

  if (code !== 0) {
    throw new Error(`${overlay.lower} could not be copied: ${oneLine(stderr)}`);
  }
}

/** `programFolders` are kept in view even where they lie among sockets, as on NixOS or with fnm. */
function mountsOf(layout: Layout, programFolders: string[], standIns: ReadonlyMap<string, string>): string[] {
  const pins = pinnedDirectories(layout);
  // A mount point cannot be renamed even when covered. Left uncovered, it would stop files from moving out.
  const mounts = pins.map((path) => ['--ro-bind-try', path, path]);
  const seals: string[] = [];

  if (pins.length + layout.rules.size > MAX_MOUNTS) {
    throw new Error(
      `the workspace has more protected files and repositories than its ${MAX_MOUNTS} mounts cover`,
    );
  }

  for (const [path, access] of rulesOutsideIn(layout)) {
    const status = statSync(path, { throwIfNoEntry: false });

    if (access === 'write' || access === 'read') {
      mounts.push(bind(layout, path, access));
    } else if (status?.isDirectory()) {
      mounts.push(['--perms', '0111', '--tmpfs', path]);
      seals.push('--remount-ro', path);
    } else if (status) {
      // This mount allows no devices, so opening the file fails. An empty file could get committed.
      mounts.push(['--ro-bind', standIns.get(path) ?? '/dev/null', path]);
    }
  }

  for (const folder of new Set(programFolders)) {
    if (accessAt(layout, folder) === 'socket' && existsSync(folder)) {
      mounts.push(['--ro-bind', folder, folder]);
    }
  }

  return ['--ro-bind', '/', '/', ...mounts.flat(), ...seals, '--dev', '/dev', '--proc', '/proc'];
}

/** Limits only where a command writes. The layout must have a rule for `/`. */
export function writeOnlyWrapper(options: WorkspaceOptions, layout: Layout, cwd: string): Wrapper {
  const programs = findPrograms(options);
  const mounts = rulesOutsideIn(layout).flatMap(([path, access]) => bind(layout, path, access));
  const system = ['--dev-bind', '/dev', '/dev', '--bind', '/proc', '/proc'];

  return wrapperOf(programs, [programs.bwrap, '--unshare-user', ...mounts, ...system], cwd);
}

export async function openBubblewrap(options: BackendOptions): Promise<Backend> {
  const programs = findPrograms(options);
  const network = await PrivateNetwork.open(programs.bwrap);
  const joinNetwork = [
    programs.nsenter,
    `--target=${network.pid}`,
    '--user',
    '--net',
    '--preserve-credentials',
  ];
  const forwards = new PortForwards(network);
  let entered = 0;

  async function close(): Promise<void> {
    network.close();
    await forwards.close();
  }

  for (const admitted of options.admittedPorts) {
    await forwards.admit(admitted);
  }

  const port = await forwards.openExit({ host: '0.0.0.0', port: 0 }, options.onProxyConnection);

  if (port === undefined) {
    await close();
    throw new Error('The proxy of the sandbox did not start.');
  }

  return {
    forwards,
    isOpen: () => network.isOpen,
    wrap(layout, cwd, standIns): ReturnType<Backend['wrap']> {
      const mounts = mountsOf(layout, searchFolders(options.env), standIns);

      entered += 1;

      return {
        ...wrapperOf(programs, [...joinNetwork, programs.bwrap, ...ISOLATION, ...mounts], cwd),
        // A loopback address for each command tells the proxy whose request it refused.
        proxy: { host: `127.1.${(entered >> 8) % 256}.${entered % 256}`, port },
      };
    },
    close,
  };
}
