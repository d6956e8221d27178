import { join, relative, resolve } from 'node:path';
import { rulesOf } from '../../config/rules.ts';
import type { PermissionSettings } from '../../config/settings.ts';
import { projectSettingsPath } from '../../config/settings-file.ts';
import { BANYA_FILES } from '../../platform/environment.ts';
import { expandHome } from '../../platform/paths.ts';
import { withSlashes } from '../../platform/windows/names.ts';
import { copyOf, environmentIn } from '../../workspace/bounds/isolation.ts';
import { createProtectedPaths } from '../../workspace/bounds/protected-paths.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { createWorkspace, type Workspace } from '../../workspace/workspace.ts';
import type { Configuration } from './configuration.ts';
import { commandEnvironment } from './keys.ts';
import { entryFrom } from './project-settings.ts';

/** What the settings protect, and what they forbid reading, which searches and the sandbox must leave out too. */
function entriesOf(permissions: PermissionSettings = {}): string[] {
  const denied = rulesOf(permissions, 'deny', 'path').filter(({ access }) => access === 'read');

  return [...(permissions.protectedPaths ?? []), ...denied.map(({ path }) => path)];
}

/**
 * The user's own entries start from each folder up to the repository's root, so that they hold from a subfolder.
 * In a worktree, what is protected in either the checkout or the copy is protected in both.
 */
function protectedEntries({ rules, user, options, origin }: Configuration): string[] {
  const { worktree, host } = options;
  const above = foldersDownTo(origin)
    .slice(0, -1)
    .map((folder) => relative(origin, folder));
  const own = entriesOf(user.settings.permissions);
  const entries = [
    ...entriesOf(rules),
    ...above.flatMap((up) => [projectSettingsPath(up), ...own.map((entry) => entryFrom(up, entry))]),
  ];

  if (!worktree) {
    return entries;
  }

  const ofCheckout = [...entries, '.banana/settings.local.json']
    .filter((entry) => withSlashes(entry).includes('/'))
    .map((entry) => resolve(origin, expandHome(entry.trim(), host.home)));

  return [...entries, ...ofCheckout, ...ofCheckout.map((entry) => copyOf(worktree, entry))];
}

export function openWorkspace(configuration: Configuration, chatId: string): Workspace {
  const { root, options, directories, settings } = configuration;
  const { worktree } = options;
  const { home } = options.host;
  const { sandbox = {} } = settings;
  const env = commandEnvironment(configuration);
  // They hold keys, and a variable may have moved them from their usual, protected folder.
  const banyaFiles = configuration.banya ? BANYA_FILES.map((name) => join(directories.banya, name)) : [];

  return createWorkspace({
    root,
    home,
    worktree,
    env: worktree ? environmentIn(worktree, env) : env,
    scratchDirectory: join(directories.data, 'output', chatId),
    hostShell: options.hostShell,
    leaveRunning: options.leaveRunning && !worktree,
    sandbox: {
      allowedHosts: sandbox.allowedHosts ?? [],
      writablePaths: sandbox.writablePaths ?? [],
      ownDirectories: [directories.config, directories.data],
    },
    protectedPaths: createProtectedPaths({
      root,
      home,
      configDirectory: directories.config,
      skillFolders: configuration.imported.definitions?.ofUser('skills').map(({ path }) => path),
      extra: [...protectedEntries(configuration), ...banyaFiles],
    }),
  });
}
