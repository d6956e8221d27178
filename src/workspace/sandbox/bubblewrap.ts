/** The command line that holds a program to a layout on Linux. */
import { existsSync, statSync } from 'node:fs';
import { accessAt, ancestorsOf, type Layout } from './layout.ts';
import type { Programs } from './programs.ts';

/** Bubblewrap takes 9,000 arguments, and its time grows with the square of the mounts. */
const MAX_MOUNTS = 1200;
const ISOLATION = ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'];

/**
 * Bash code that runs its arguments. No descriptor goes in but the standard three, since any other may lead
 * out. The signals are for Ctrl+C in a terminal, which must reach the command without ending bubblewrap.
 */
export const LAUNCH_SCRIPT =
  `for open in /proc/self/fd/*; do open=\${open##*/}; ((open > 2)) && exec {open}>&-; done; ` +
  `trap '' INT QUIT; exec "$@"`;

interface Enclosure {
  programs: Programs;
  /** A process in the network to join. */
  networkPid: number;
  layout: Layout;
  cwd: string;
  /** Folders of programs, kept in view even where they lie among sockets, as on NixOS or with fnm. */
  searchFolders: string[];
  /** By the path of a secret file, a harmless file to show in its place. */
  standIns: ReadonlyMap<string, string>;
}

/**
 * A directory that is a mount point anywhere cannot be renamed, so nothing guarded can be moved aside and
 * replaced. These mounts go first and are covered by the others, or moving a file out of one would fail.
 */
export function pinnedDirectories(layout: Layout): string[] {
  const above = new Set([...layout.rules.keys()].flatMap(ancestorsOf));

  return [...above].filter((path) => !layout.rules.has(path) && accessAt(layout, path) === 'write').sort();
}

/** Ends with the shell inside, whose arguments follow. */
export function bubblewrapCommand(enclosure: Enclosure): string[] {
  const { programs, networkPid, layout, cwd, searchFolders, standIns } = enclosure;
  const pins = pinnedDirectories(layout);
  const mounts = pins.map((path) => ['--ro-bind-try', path, path]);
  const seals: string[] = [];

  if (pins.length + layout.rules.size > MAX_MOUNTS) {
    throw new Error(
      `the workspace has more protected files and repositories than its ${MAX_MOUNTS} mounts cover`,
    );
  }

  for (const [path, access] of [...layout.rules].sort(([first], [second]) => first.length - second.length)) {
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

  for (const folder of new Set(searchFolders)) {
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
