import { join, resolve } from 'node:path';
import { expandHome } from '../workspace/paths.ts';
import { createProtectedPaths } from '../workspace/protected-paths.ts';
import { createWorkspace, type Workspace } from '../workspace/workspace.ts';
import { copyOf, environmentIn } from '../workspace/worktrees/isolation.ts';
import type { Configuration } from './configuration.ts';
import { commandEnvironment } from './keys.ts';

/** In a worktree, what is protected in either the checkout or the copy is protected in both. */
function protectedEntries({ settings, options, origin }: Configuration): string[] {
  const { worktree, host } = options;
  const entries = settings.permissions?.protectedPaths ?? [];

  if (!worktree) {
    return entries;
  }

  const ofCheckout = [...entries, '.banana/settings.local.json']
    .filter((entry) => entry.includes('/'))
    .map((entry) => resolve(origin, expandHome(entry.trim(), host.home)));

  return [...entries, ...ofCheckout, ...ofCheckout.map((entry) => copyOf(worktree, entry))];
}

export function openWorkspace(configuration: Configuration, chatId: string): Workspace {
  const { root, options, directories, settings } = configuration;
  const { worktree } = options;
  const { home } = options.host;
  const { sandbox = {} } = settings;
  const env = commandEnvironment(configuration);

  return createWorkspace({
    root,
    home,
    worktree,
    env: worktree ? environmentIn(worktree, env) : env,
    scratchDirectory: join(directories.data, 'output', chatId),
    hostShell: options.hostShell,
    sandbox: {
      allowedHosts: sandbox.allowedHosts ?? [],
      writablePaths: sandbox.writablePaths ?? [],
      ownDirectories: [directories.config, directories.data],
    },
    protectedPaths: createProtectedPaths({
      root,
      home,
      configDirectory: directories.config,
      extra: protectedEntries(configuration),
    }),
  });
}
