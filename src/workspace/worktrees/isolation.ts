/** How the paths of a worktree and of the user's own checkout correspond. */
import { join, relative } from 'node:path';
import { isWithin } from '../protected-paths.ts';

/** Every path is absolute, with symlinks resolved. */
export interface Isolation {
  /** The top of the user's checkout. */
  original: string;
  /** The top of the worktree. */
  copy: string;
  /** The workspace, relative to either top. */
  folder: string;
  /** The checkout's git data, which may lie outside it. */
  gitDirectories: string[];
}

/** A path outside the worktree stays as it is. */
export function originalOf(isolation: Isolation | undefined, path: string): string {
  return isolation && isWithin(isolation.copy, path)
    ? join(isolation.original, relative(isolation.copy, path))
    : path;
}

/** A path outside the checkout stays as it is. */
export function copyOf({ original, copy }: Isolation, path: string): string {
  return isWithin(original, path) && !isWithin(copy, path) ? join(copy, relative(original, path)) : path;
}

export function isInCheckout({ original, copy, gitDirectories }: Isolation, path: string): boolean {
  return !isWithin(copy, path) && [original, ...gitDirectories].some((folder) => isWithin(folder, path));
}
