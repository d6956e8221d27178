/** How the paths of a worktree and of the user's own checkout correspond. */
import { delimiter, join, relative } from 'node:path';
import { isWithin } from '../../platform/paths.ts';
import type { Environment } from '../../protocol/host.ts';

/** A git hook that starts us passes these, and they would aim every command at the user's repository. */
const AIMING_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/** These say where programs and packages are found, or are installed. */
const PATH_VARIABLES = ['PATH', 'VIRTUAL_ENV', 'PYTHONPATH', 'NODE_PATH', 'UV_PROJECT_ENVIRONMENT'];

/** A folder of the user's that confined commands find at `target` in the copy. What they write goes to `layer`. */
export interface Overlay {
  lower: string;
  target: string;
  layer: string;
}

/** Every path is absolute, with symlinks resolved. */
export interface Isolation {
  purpose: 'attempt' | 'chat' | 'proof';
  /** The top of the user's checkout. */
  original: string;
  /** The top of the worktree. */
  copy: string;
  /** The workspace, relative to either top. */
  folder: string;
  /** The checkout's git data, which may lie outside it. */
  gitDirectories: string[];
  /** Set when the checkout is itself a worktree, as for the attempts of a chat under `--worktree`. */
  outer?: Isolation;
  overlays?: Overlay[];
}

/**
 * Whether commands find the copy mounted where the checkout is. Then an absolute path, a link or an editable
 * install leads to the copy just as it is written.
 */
export function isInPlace({ purpose }: Isolation): boolean {
  return purpose === 'proof' && process.platform === 'linux';
}

/** Where confined commands find a path of the copy. */
export function mountedAt(isolation: Isolation | undefined, path: string): string {
  return isolation && isInPlace(isolation) ? originalOf({ ...isolation, outer: undefined }, path) : path;
}

/** A path outside the worktree stays as it is. */
export function originalOf(isolation: Isolation | undefined, path: string): string {
  return isolation && isWithin(isolation.copy, path)
    ? originalOf(isolation.outer, join(isolation.original, relative(isolation.copy, path)))
    : path;
}

/** A path outside the checkout stays as it is. */
export function copyOf({ original, copy, outer }: Isolation, given: string): string {
  const path = outer ? copyOf(outer, given) : given;

  return isWithin(original, path) && !isWithin(copy, path) ? join(copy, relative(original, path)) : path;
}

/** The folders that work in the worktree must leave alone. */
export function checkoutFolders({ original, gitDirectories, outer }: Isolation): string[] {
  return [original, ...gitDirectories, ...(outer ? checkoutFolders(outer) : [])];
}

export function isInCheckout(isolation: Isolation, path: string): boolean {
  return (
    !isWithin(isolation.copy, path) && checkoutFolders(isolation).some((folder) => isWithin(folder, path))
  );
}

export function withoutGitVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !AIMING_VARIABLE.test(name)));
}

/** The environment of a command in the worktree, in which an activated Python environment is the copy's. */
export function environmentIn(isolation: Isolation, env: Environment): Environment {
  const moved = PATH_VARIABLES.filter((name) => env[name] && !isInPlace(isolation)).map((name) => [
    name,
    env[name]
      ?.split(delimiter)
      .map((path) => copyOf(isolation, path))
      .join(delimiter),
  ]);

  return { ...withoutGitVariables(env), ...Object.fromEntries(moved) };
}
