import { relative, sep } from 'node:path';
import { isWithin } from '../platform/paths.ts';
import { isInCheckout } from '../workspace/bounds/isolation.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Analysis } from './shell/analysis/analyse.ts';
import type { Verdict } from './verdict.ts';

/** `controls` are the files through which git or Banana can be made to run programs. */
export type Place = 'inside' | 'controls' | 'protected' | 'outside';

const CONTROL_DIRECTORY = /^\.(git|banana)$/i;

/** The user's skills folder is the one part of the config directory that is not protected. */
export function isInSkillsFolder({ protectedPaths }: Workspace, path: string): boolean {
  return protectedPaths.exceptPaths.some((folder) => isWithin(folder, path));
}

/** The project's skills may lie above a workspace that is one of its subfolders. */
function isInSkillsAbove({ root }: Workspace, path: string): boolean {
  const folder = /^(.*)\/\.banana\/skills(\/|$)/i.exec(path)?.[1];

  return folder !== undefined && isWithin(folder, root);
}

/** In a worktree, nothing may write to the checkout that it is a copy of, whoever allows it. */
export function refuseCheckoutWrite({ worktree }: Workspace, path: string): Verdict | undefined {
  return worktree && isInCheckout(worktree, path)
    ? {
        kind: 'deny',
        reason: `this could change ${path}, in the user's own checkout. You work in a copy of it: use the same path under ${worktree.copy}.`,
      }
    : undefined;
}

/** Entering a folder counts as listing it, so a line that lists the checkout must be proved to change nothing. */
export function refuseCheckoutCommand(workspace: Workspace, analysis: Analysis): Verdict | undefined {
  const paths = (analysis.changesNothing ? [] : analysis.parts).flatMap((part) =>
    part.kind === 'file' && part.access !== 'read' ? (part.path ?? []) : [],
  );

  return paths.map((path) => refuseCheckoutWrite(workspace, path)).find(Boolean);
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
    const isSkill = isInSkillsFolder(workspace, path) || isInSkillsAbove(workspace, path);

    return access !== 'write' && isSkill ? 'inside' : 'outside';
  }

  const names = relative(root, path).split(sep);

  return access === 'write' && names.some((name) => CONTROL_DIRECTORY.test(name)) ? 'controls' : 'inside';
}
