import { join } from 'node:path';
import { createWorkspace, type Workspace } from '../workspace/workspace.ts';
import { commandEnvironment } from './command-environment.ts';
import type { Configuration } from './configuration.ts';

export function openWorkspace({ root, options, directories }: Configuration, chatId: string): Workspace {
  return createWorkspace({
    root,
    home: options.host.home,
    env: commandEnvironment(options.host.env),
    scratchDirectory: join(directories.data, 'output', chatId),
  });
}
