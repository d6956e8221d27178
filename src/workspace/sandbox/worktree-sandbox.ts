/** Keeps a command's writes to its worktree. It shares the machine's network, processes and files in all else. */

import { isWithin } from '../../platform/paths.ts';
import { checkoutFolders, type Isolation } from '../bounds/isolation.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import { isReadOnlyRefusal } from './blocks.ts';
import {
  type Access,
  existingRealPaths,
  type Layout,
  sharedWritablePaths,
  withWorktreeMounts,
} from './layout.ts';
import { makeCache, userCacheOf } from './package-caches.ts';
import type { CommandSandbox } from './sandbox.ts';

const NEEDS_OWNERS = /no new privileges|sudo.*(?:owned by uid|setuid)|Bad owner or permissions/i;

/** An attempt may lose, so it must leave no trace. A chat in a worktree need only spare the checkout. */
function planLayout({ home, sandbox }: WorkspaceOptions, worktree: Isolation, writable: string[]): Layout {
  const checkout = existingRealPaths(checkoutFolders(worktree));
  const shared = writable.filter((path) => !checkout.some((folder) => isWithin(folder, path)));
  const layers: [Access, readonly string[]][] =
    worktree.purpose === 'attempt'
      ? [
          ['read', ['/', home]],
          ['write', shared],
          ['read', sandbox.ownDirectories],
        ]
      : [['write', ['/']]];

  layers.push(['read', checkout], ['write', [worktree.copy]]);

  return {
    rules: new Map(
      layers.flatMap(([access, paths]) => existingRealPaths(paths).map((path) => [path, access])),
    ),
    reserved: [],
  };
}

/** Returns the way to confine a command that starts in `cwd`. */
export function openWorktreeSandbox(options: WorkspaceOptions): (cwd: string) => Promise<CommandSandbox> {
  const { env, home, worktree } = options;
  const cache = userCacheOf(home, env);

  if (!worktree) {
    throw new Error('the workspace is not a worktree.');
  }

  makeCache(cache);

  const writable = [...sharedWritablePaths(options), ...existingRealPaths([cache])];
  const rule =
    worktree.purpose === 'attempt'
      ? `only your copy ${worktree.copy}, temp and caches are writable`
      : `the user's own checkout is read-only; use the same path under ${worktree.copy}`;

  return async (cwd): Promise<CommandSandbox> => {
    const layout = withWorktreeMounts(planLayout(options, worktree, writable), worktree);
    const wrapper =
      process.platform === 'darwin'
        ? (await import('./seatbelt.ts')).writeOnlyWrapper(layout)
        : (await import('./bubblewrap.ts')).writeOnlyWrapper(options, layout, cwd);

    return {
      ...wrapper,
      env: {},
      review: async (output, hasSucceeded): Promise<string[]> => [
        ...(isReadOnlyRefusal(output) ? [`a write failed: ${rule}`] : []),
        ...(!hasSucceeded && NEEDS_OWNERS.test(output)
          ? ["no program can gain privileges, and root's files seem to be nobody's"]
          : []),
      ],
    };
  };
}
