import { join } from 'node:path';
import { isDirectory } from '../workspace/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** A folder of skills, commands or agents. */
export interface DefinitionFolder {
  path: string;
  /** The workspace that it came with. The user's own folder has none. */
  project?: Workspace;
}

export interface DefinitionPlaces {
  workspace: Workspace;
  configDirectory: string;
  isTrusted(): boolean;
}

export function projectFolder(root: string, name: string): string {
  return join(root, '.banana', name);
}

/** Those that exist and may be used. The project's comes first, since its definitions win. */
export function definitionFolders(
  name: string,
  { workspace, configDirectory, isTrusted }: DefinitionPlaces,
): DefinitionFolder[] {
  const folders: DefinitionFolder[] = [
    { path: projectFolder(workspace.root, name), project: workspace },
    { path: join(configDirectory, name) },
  ];

  return folders.filter(({ path, project }) => isDirectory(path) && (!project || isTrusted()));
}
