import { join } from 'node:path';
import { isDirectory } from '../../platform/paths.ts';
import { originalOf } from '../bounds/isolation.ts';
import type { Workspace } from '../workspace.ts';
import { entriesNamed } from './any-case.ts';
import { foldersDownTo } from './repository.ts';

/** A folder of skills, commands or agents. */
export interface DefinitionFolder {
  path: string;
  /** The workspace that it came with. The user's own folder has none. */
  project?: Workspace;
}

export interface DefinitionPlaces {
  workspace: Workspace;
  configDirectory: string;
  /** `folder` is the workspace or a folder above it, in the user's own checkout. */
  isTrusted(folder: string): boolean;
}

/** The folders of that name, in any letter case, in the `.banana` of `folder`. */
export function definitionsIn(folder: string, name: string): string[] {
  return entriesNamed(join(folder, '.banana'), name).filter(isDirectory);
}

/** From the workspace up to the repository's root. */
export function projectFolders(
  name: string,
  { workspace, isTrusted }: DefinitionPlaces,
): { path: string; isTrusted: boolean }[] {
  return foldersDownTo(workspace.root)
    .toReversed()
    .flatMap((folder) =>
      definitionsIn(folder, name).map((path) => ({
        path,
        isTrusted: isTrusted(originalOf(workspace.worktree, folder)),
      })),
    );
}

/** Those that exist and may be used. The nearest comes first and the user's own last, since the first wins a name. */
export function definitionFolders(name: string, places: DefinitionPlaces): DefinitionFolder[] {
  const ofProject = projectFolders(name, places).filter(({ isTrusted }) => isTrusted);
  const ofUser = entriesNamed(places.configDirectory, name).filter(isDirectory);

  return [
    ...ofProject.map(({ path }) => ({ path, project: places.workspace })),
    ...ofUser.map((path) => ({ path })),
  ];
}
