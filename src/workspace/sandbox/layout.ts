/** What a confined command may do at each path. */

import { lstatSync, mkdirSync, realpathSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { ancestorsOf, expandHome, isPresent, isWithin, repositoryTopOf } from '../../platform/paths.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Confinement } from '../bounds/confinement.ts';
import {
  checkoutFolders,
  type Isolation,
  isInCheckout,
  isInPlace,
  mountedAt,
  type Overlay,
} from '../bounds/isolation.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import { commitDirectories, gitControls } from './git-directories.ts';
import { overlaysOf } from './overlays.ts';
import { preparePackageCaches } from './package-caches.ts';
import type { PortForwards } from './port-forwards.ts';
import type { Endpoint } from './private-network.ts';
import { hostSocketPaths } from './sockets.ts';
import { TreeScan } from './tree-scan.ts';

const TEMPORARY = ['/tmp', '/var/tmp'];
/** Where other programs take orders, including those that start later. */
const SOCKET_FOLDERS = ['/run', '/mnt/wsl', '/mnt/wslg', '/tmp/.X11-unix', `/tmp/tmux-${process.getuid?.()}`];

/** `secret` and `socket` are both out of reach, for different reasons. */
export type Access = 'write' | 'read' | 'secret' | 'socket';

export interface Layout {
  /** By real, existing path. The nearest rule above a path holds, and with none it can be read. */
  rules: Map<string, Access>;
  /** Read-only paths that do not exist, and so cannot be mounted over. */
  reserved: string[];
  /** By the path of a rule, the folder or overlay that is shown there in place of what the disk has. */
  mounts?: Map<string, string | Overlay>;
}

/** A proof must not see the user's checkout: its copy covers that, or else it is out of reach. */
export function withWorktreeMounts(layout: Layout, worktree: Isolation | undefined): Layout {
  const rules = new Map(layout.rules);
  const mounts = new Map<string, string | Overlay>(
    overlaysOf(worktree).map((overlay) => [mountedAt(worktree, overlay.target), overlay]),
  );

  if (worktree && isInPlace(worktree)) {
    mounts.set(worktree.original, worktree.copy);
  } else if (worktree?.purpose === 'proof') {
    rules.set(worktree.original, 'secret');
  }

  for (const path of mounts.keys()) {
    if (rules.get(path) === 'secret') {
      mounts.delete(path);
    } else {
      rules.set(path, 'write');
    }
  }

  return { ...layout, rules, mounts };
}

export function accessAt({ rules }: Layout, path: string): Access {
  return [path, ...ancestorsOf(path)].map((each) => rules.get(each)).find(Boolean) ?? 'read';
}

export function rulesOutsideIn({ rules }: Layout): [string, Access][] {
  return [...rules].sort(([first], [second]) => first.length - second.length);
}

/** Writable directories that must keep their names, or what is guarded in them could be moved and replaced. */
export function pinnedDirectories(layout: Layout): string[] {
  const above = new Set([...layout.rules.keys()].flatMap(ancestorsOf));

  return [...above].filter((path) => !layout.rules.has(path) && accessAt(layout, path) === 'write').sort();
}

export function existingRealPaths(paths: readonly string[]): string[] {
  return paths.filter(isPresent).flatMap((path) => tryOr(() => realpathSync.native(path), []));
}

/** It exists, and no part of it is a symlink. */
export function isOwnRealPath(path: string): boolean {
  return existingRealPaths([path])[0] === path;
}

/** The directory that everything matched by an absolute glob is in. */
function baseOf(glob: string): string {
  const fixed = /^(?:\\.|[^*?[{\\])*/s.exec(glob)?.[0] ?? '';

  return dirname(`${fixed.replace(/\\(.)/gs, '$1')}x`);
}

/** Resolve them once, so that no command can lead the next one elsewhere by leaving a symlink. */
export function sharedWritablePaths({ root, home, env, sandbox }: WorkspaceOptions): string[] {
  return existingRealPaths([
    ...TEMPORARY,
    ...(env.TMPDIR ? [resolve('/', env.TMPDIR)] : []),
    ...preparePackageCaches(home, env),
    ...sandbox.writablePaths.map((path) => resolve(root, expandHome(path, home))),
  ]);
}

/** Looks at the disk anew for each command, since secrets, repositories and sockets come and go. */
export class LayoutPlanner {
  private readonly scan: TreeScan;
  private readonly writable: string[];

  constructor(private readonly options: WorkspaceOptions) {
    for (const directory of options.sandbox.ownDirectories) {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
    }

    this.scan = new TreeScan(options.protectedPaths);
    this.writable = sharedWritablePaths(options);
  }

  plan(confinement: Exclude<Confinement, 'none' | 'copy'>): Layout {
    const { root, home, protectedPaths, scratchDirectory, sandbox, worktree } = this.options;
    const layout: Layout = { rules: new Map(), reserved: [] };
    const isReadOnly = confinement === 'read-only';
    const elsewhere = protectedPaths.globs.map(baseOf).filter((base) => !isWithin(root, base));
    const checkout = worktree ? checkoutFolders(worktree) : [];
    const inView = worktree ? [worktree.copy, ...checkout] : [];
    const found = this.scan.find([root, ...elsewhere, ...inView], [home, ...ancestorsOf(root)]);
    const top = repositoryTopOf(root);
    const ownEntry = top ? [join(top, '.git')] : [];
    const project = [root, ...ownEntry.flatMap(commitDirectories).filter((path) => !isWithin(root, path))];
    const controls = [
      join(root, '.banana'),
      ...[join(root, '.claude')].filter(isPresent),
      ...gitControls([...ownEntry, ...found.gitEntries]),
    ];
    const writable = this.writable.filter(
      (path) =>
        isOwnRealPath(path) &&
        !protectedPaths.covers(path) &&
        !(worktree && isInCheckout(worktree, path)) &&
        !(isReadOnly && isWithin(root, path)),
    );

    function set(access: Access, paths: readonly string[], unless: readonly Access[] = []): void {
      for (const path of existingRealPaths(paths)) {
        if (!unless.includes(accessAt(layout, path))) {
          layout.rules.set(path, access);
        }
      }
    }

    // A home below a temporary directory is still a home.
    set('read', isWithin(root, home) ? [] : [home]);
    set('socket', SOCKET_FOLDERS);
    set('write', writable);
    set(isReadOnly ? 'read' : 'write', project);
    set('secret', sandbox.ownDirectories);
    // A worktree lies in our own directory, and its checkout may lie in a temporary one.
    set('read', inView);
    set(isReadOnly ? 'read' : 'write', worktree ? project : []);
    set('secret', [...protectedPaths.paths, ...found.secrets], ['secret', 'socket']);
    set('read', controls, ['read', 'secret', 'socket']);
    set('socket', hostSocketPaths().filter(isSocket), ['secret', 'socket']);
    set('read', [scratchDirectory, ...protectedPaths.exceptPaths].filter(isReal));

    layout.reserved = controls.filter((path) => !isPresent(path) && accessAt(layout, path) === 'write');

    return isReadOnly ? layout : withWorktreeMounts(layout, worktree);
  }
}

function isSocket(path: string): boolean {
  return isPresent(path) && lstatSync(path, { throwIfNoEntry: false })?.isSocket() === true;
}

function isReal(path: string): boolean {
  return isPresent(path) && !lstatSync(path).isSymbolicLink();
}

/** How to start one confined command. */
export interface Wrapper {
  /** The shell outside, and the code for it that runs `launcher`. */
  shell: string;
  script: string;
  /** Starts a shell inside, with the arguments that follow. */
  launcher: string[];
}

export interface BackendOptions {
  root: string;
  env: Environment;
  /** Ports of the machine's loopback that confined commands may reach. */
  admittedPorts: number[];
  onProxyConnection(socket: Socket): void;
}

/** What one operating system confines commands with. */
export interface Backend {
  /** Absent where confined commands share the machine's loopback. */
  forwards?: PortForwards;
  isOpen(): boolean;
  /**
   * `standIns` has, by the path of a secret file, a harmless one to show in its place if that can be done.
   * `proxy` is where the command finds the proxy.
   */
  wrap(layout: Layout, cwd: string, standIns: ReadonlyMap<string, string>): Wrapper & { proxy: Endpoint };
  close(): Promise<void>;
}
