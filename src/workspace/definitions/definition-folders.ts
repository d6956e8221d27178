import { join } from 'node:path';
import { isDirectory } from '../../platform/paths.ts';
import { type Isolation, originalOf } from '../bounds/isolation.ts';
import type { Workspace } from '../workspace.ts';
import { entriesNamed } from './any-case.ts';
import { foldersDownTo } from './repository.ts';

/** A folder of skills, commands or agents. */
export interface DefinitionFolder {
  path: string;
  /** The workspace that it came with. The user's own folder has none. */
  project?: Workspace;
  /** Set for another agent's folder, whose files follow Claude Code's conventions. */
  foreign?: ForeignFolder;
}

export interface ForeignFolder {
  /** Goes before each name, as `plugin:` does. */
  prefix: string;
  /** What `${NAME}` stands for in its files. */
  variables: Record<string, string>;
  /** Whether a deny rule names this skill or agent. */
  isDenied(name: string): boolean;
}

/** Other agents' folders of one kind, such as `skills`. */
export interface ImportedDefinitions {
  inFolder(kind: string, folder: string, worktree: Isolation | undefined): DefinitionFolder[];
  ofUser(kind: string): DefinitionFolder[];
}

export interface DefinitionPlaces {
  workspace: Workspace;
  configDirectory: string;
  imported?: ImportedDefinitions;
  /** `folder` is the workspace or a folder above it, in the user's own checkout. */
  isTrusted(folder: string): boolean;
}

/** Fills in what another agent's file may use, such as `${CLAUDE_PLUGIN_ROOT}`. `folder` holds the file. */
export function withVariables(text: string, { foreign }: DefinitionFolder, folder: string): string {
  const values = new Map(foreign && Object.entries({ ...foreign.variables, CLAUDE_SKILL_DIR: folder }));

  return text.replace(/\$\{(\w+)\}/g, (whole, name: string) => values.get(name) ?? whole);
}

/** The folders of that name, in any letter case, in the `.banana` of `folder`. */
export function definitionsIn(folder: string, name: string): string[] {
  return entriesNamed(join(folder, '.banana'), name).filter(isDirectory);
}

/** From the workspace up to the repository's root. */
export function projectFolders(
  name: string,
  { workspace, imported, isTrusted }: DefinitionPlaces,
): (DefinitionFolder & { isTrusted: boolean })[] {
  return foldersDownTo(workspace.root)
    .toReversed()
    .flatMap((folder) =>
      [
        ...definitionsIn(folder, name).map((path) => ({ path })),
        ...(imported?.inFolder(name, folder, workspace.worktree) ?? []),
      ].map((found) => ({
        ...found,
        project: workspace,
        isTrusted: isTrusted(originalOf(workspace.worktree, folder)),
      })),
    );
}

/** Those that exist and may be used. The nearest comes first and the user's own last, since the first wins a name. */
export function definitionFolders(name: string, places: DefinitionPlaces): DefinitionFolder[] {
  const ofProject = projectFolders(name, places).filter(({ isTrusted }) => isTrusted);
  const ofUser = entriesNamed(places.configDirectory, name).filter(isDirectory);

  return [...ofProject, ...ofUser.map((path) => ({ path })), ...(places.imported?.ofUser(name) ?? [])];
}
