/** The walls on Linux. */

import { existsSync, statSync } from 'node:fs';
import { searchFolders } from '../../platform/paths.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import type { Entrance, ProxiedEntrance, WallOptions, Walls } from './layout.ts';
import { accessAt, type Layout, pinnedDirectories, rulesOutsideIn } from './layout.ts';
import { PortForwards } from './port-forwards.ts';
import { PrivateNetwork } from './private-network.ts';
import { findPrograms, type Programs } from './programs.ts';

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

interface Enclosure {
  programs: Programs;
  /** A process in the network to join. */
  networkPid: number;
  layout: Layout;
  cwd: string;
  /** Folders of programs, kept in view even where they lie among sockets, as on NixOS or with fnm. */
  programFolders: string[];
  standIns: ReadonlyMap<string, string>;
}

/** Ends with the shell inside, whose arguments follow. */
function bubblewrapCommand(enclosure: Enclosure): string[] {
  const { programs, networkPid, layout, cwd, programFolders, standIns } = enclosure;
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
      mounts.push([access === 'write' ? '--bind' : '--ro-bind', path, path]);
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

  return [
    ...[programs.nsenter, `--target=${networkPid}`, '--user', '--net', '--preserve-credentials'],
    ...[programs.bwrap, ...ISOLATION, '--ro-bind', '/', '/', ...mounts.flat(), ...seals],
    ...['--dev', '/dev', '--proc', '/proc', '--chdir', cwd],
    ...[programs.env, '--default-signal=INT,QUIT', programs.bash],
  ];
}

/** Limits only where a command writes. The layout must have a rule for `/`. */
export function writeOnlyEntrance({ env, root }: WorkspaceOptions, layout: Layout, cwd: string): Entrance {
  const programs = findPrograms(env, root);
  const mounts = rulesOutsideIn(layout).flatMap(([path, access]) => [
    access === 'write' ? '--bind' : '--ro-bind',
    path,
    path,
  ]);

  return {
    shell: programs.bash,
    script: LAUNCH_SCRIPT,
    launcher: [
      ...[
        programs.bwrap,
        '--unshare-user',
        ...mounts,
        '--dev-bind',
        '/dev',
        '/dev',
        '--bind',
        '/proc',
        '/proc',
        '--chdir',
        cwd,
      ],
      ...[programs.env, '--default-signal=INT,QUIT', programs.bash],
    ],
  };
}

export async function raiseBubblewrap(options: WallOptions): Promise<Walls> {
  const programs = findPrograms(options.env, options.root);
  const programFolders = searchFolders(options.env);
  const network = await PrivateNetwork.open(programs);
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
    isStanding: () => network.isOpen,
    entrance(layout, cwd, standIns): ProxiedEntrance {
      entered += 1;

      return {
        shell: programs.bash,
        script: LAUNCH_SCRIPT,
        launcher: bubblewrapCommand({
          programs,
          networkPid: network.pid,
          layout,
          cwd,
          programFolders,
          standIns,
        }),
        // A loopback address for each command tells the proxy whose request it refused.
        proxy: { host: `127.1.${(entered >> 8) % 256}.${entered % 256}`, port },
      };
    },
    close,
  };
}
