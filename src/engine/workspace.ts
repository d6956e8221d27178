import { join } from 'node:path';
import { createProtectedPaths } from '../workspace/protected-paths.ts';
import { createWorkspace, type Workspace } from '../workspace/workspace.ts';
import type { Configuration } from './configuration.ts';
import { commandEnvironment } from './keys.ts';

export function openWorkspace(configuration: Configuration, chatId: string): Workspace {
  const { root, options, directories, settings } = configuration;
  const { home } = options.host;
  const { sandbox = {} } = settings;

  return createWorkspace({
    root,
    home,
    env: commandEnvironment(configuration),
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
      extra: settings.permissions?.protectedPaths ?? [],
    }),
  });
}
