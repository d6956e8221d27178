/** Keeps a command's writes to its worktree. It shares the machine's network, processes and files in all else. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../platform/paths.ts';
import { checkoutFolders, type Isolation } from '../bounds/isolation.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import { isReadOnlyRefusal } from './blocks.ts';
import { type Access, existingRealPaths, type Layout, sharedWritablePaths } from './layout.ts';
import type { Cell } from './sandbox.ts';

const NEEDS_OWNERS = /no new privileges|sudo.*(?:owned by uid|setuid)|Bad owner or permissions/i;

export class CopyCells {
  private readonly worktree: Isolation;
  private readonly shared: string[];

  constructor(private readonly options: WorkspaceOptions) {
    const { env, home, worktree } = options;

    if (!worktree) {
      throw new Error('the workspace is not a worktree.');
    }

    const cache =
      env.XDG_CACHE_HOME || join(home, process.platform === 'darwin' ? 'Library/Caches' : '.cache');

    try {
      mkdirSync(cache, { recursive: true });
    } catch {
      // No command could have made it either.
    }

    this.worktree = worktree;
    this.shared = [...sharedWritablePaths(options), ...existingRealPaths([cache])];
  }

  async enclose(cwd: string): Promise<Cell> {
    const { copy, purpose } = this.worktree;
    const layout = this.plan();
    const entrance =
      process.platform === 'darwin'
        ? (await import('./seatbelt.ts')).writeOnlyEntrance(layout)
        : (await import('./bubblewrap.ts')).writeOnlyEntrance(this.options, layout, cwd);
    const rule =
      purpose === 'attempt'
        ? `only your copy ${copy}, temp and caches are writable`
        : `the user's own checkout is read-only; use the same path under ${copy}`;

    return {
      ...entrance,
      env: {},
      review: async (output, hasSucceeded): Promise<string[]> => [
        ...(isReadOnlyRefusal(output) ? [`a write failed: ${rule}`] : []),
        ...(!hasSucceeded && NEEDS_OWNERS.test(output)
          ? ["no program can gain privileges, and root's files seem to be nobody's"]
          : []),
      ],
    };
  }

  /** An attempt may lose, so it must leave no trace. A chat in a worktree need only spare the checkout. */
  private plan(): Layout {
    const { home, sandbox } = this.options;
    const checkout = existingRealPaths(checkoutFolders(this.worktree));
    const shared = this.shared.filter((path) => !checkout.some((folder) => isWithin(folder, path)));
    const layers: [Access, readonly string[]][] =
      this.worktree.purpose === 'attempt'
        ? [
            ['read', ['/', home]],
            ['write', shared],
            ['read', sandbox.ownDirectories],
          ]
        : [['write', ['/']]];

    layers.push(['read', checkout], ['write', [this.worktree.copy]]);

    return {
      rules: new Map(
        layers.flatMap(([access, paths]) => existingRealPaths(paths).map((path) => [path, access])),
      ),
      reserved: [],
    };
  }
}
