import { relative, sep } from 'node:path';
import { isWithin } from '../workspace/protected-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** `controls` are the files through which git or Banana can be made to run programs. */
export type Place = 'inside' | 'controls' | 'protected' | 'outside';

const CONTROL_DIRECTORY = /^\.(git|banana)$/i;

/** The user's skills folder is the one part of the config directory that is not protected. */
export function isInSkillsFolder({ protectedPaths }: Workspace, path: string): boolean {
  return protectedPaths.exceptPaths.some((folder) => isWithin(folder, path));
}

export function placeOf(workspace: Workspace, path: string, access: 'list' | 'read' | 'write'): Place {
  const { root, scratchDirectory, protectedPaths } = workspace;

  if (access !== 'write' && isWithin(scratchDirectory, path)) {
    return 'inside';
  }

  // The name and size of a secrets file in the workspace are no secret.
  if (protectedPaths.covers(path) && !(access === 'list' && isWithin(root, path))) {
    return 'protected';
  }

  if (!isWithin(root, path)) {
    return access !== 'write' && isInSkillsFolder(workspace, path) ? 'inside' : 'outside';
  }

  const names = relative(root, path).split(sep);

  return access === 'write' && names.some((name) => CONTROL_DIRECTORY.test(name)) ? 'controls' : 'inside';
}
