/** Where a path lies, and the rules that name one: `read:<path>` and `write:<path>`. */

import { relative, sep } from 'node:path';
import { type PathRule, rulesOf } from '../config/rules.ts';
import { displayPath, isWithin } from '../platform/paths.ts';
import { withSlashes } from '../platform/windows/names.ts';
import { isInCheckout } from '../workspace/bounds/isolation.ts';
import { entryMatcher, realOrAsGiven } from '../workspace/bounds/protected-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Analysis } from './shell/analysis/analyse.ts';
import type { Part } from './shell/parts.ts';
import type { PolicyScope, Verdict } from './verdict.ts';

/** `controls` are the files through which git or Banana can be made to run programs. */
export type Place = 'inside' | 'controls' | 'protected' | 'outside';

const CONTROL_DIRECTORY = /^\.(git|banana|claude)$/i;

/** The user's skills folder is the one part of the config directory that is not protected. */
export function isInSkillsFolder({ protectedPaths }: Workspace, path: string): boolean {
  return protectedPaths.exceptPaths.some((folder) => isWithin(folder, path));
}

/** The project's skills may lie above a workspace that is one of its subfolders. */
function isInSkillsAbove({ root }: Workspace, path: string): boolean {
  const folder = /^(.*)\/\.(?:banana|claude|agents)\/skills(\/|$)/i.exec(withSlashes(path))?.[1];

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

type Access = PathRule['access'];

/** Kept, because a search or a deletion is checked file by file. */
const matchers = new WeakMap<Workspace, Map<string, (path: string) => boolean>>();

function isNamedBy(workspace: Workspace, rule: PathRule, path: string): boolean {
  const known = matchers.get(workspace) ?? new Map();
  const matches = known.get(rule.path) ?? entryMatcher(workspace, [rule.path]);

  matchers.set(workspace, known.set(rule.path, matches));

  return matches(path);
}

/** The deny rule that keeps a call from the path. What may not be read may not be changed either. */
export function denyingRule(
  { workspace, permissionState }: PolicyScope,
  access: Access,
  path: string,
): string | undefined {
  return rulesOf(permissionState.rules, 'deny', 'path').find(
    (rule) => (rule.access === 'read' || access === 'write') && isNamedBy(workspace, rule, path),
  )?.written;
}

/** The deny rule that keeps a command from a file that it is seen to use. */
export function ruleDenyingFiles(scope: PolicyScope, parts: readonly Part[]): string | undefined {
  for (const part of parts) {
    const rule =
      part.kind === 'file' &&
      part.path &&
      part.access !== 'list' &&
      denyingRule(scope, part.access === 'write' ? 'write' : 'read', part.path);

    if (rule) {
      return rule;
    }
  }

  return undefined;
}

/**
 * Whether an allow rule covers the path. One for writing covers reading too. A protected path is covered only by a
 * rule that names something protected, as `.env*` and `~/.aws` do, and `**` and `src` do not.
 */
export function isPathAllowed(
  { workspace, permissionState }: PolicyScope,
  access: Access,
  path: string,
): boolean {
  const { protectedPaths } = workspace;
  const namesProtected = (entry: string): boolean =>
    [entry, entry.replaceAll('*', '')].some((text) => protectedPaths.covers(realOrAsGiven(workspace, text)));

  return rulesOf(permissionState.rules, 'allow', 'path').some(
    (rule) =>
      (rule.access === 'write' || access === 'read') &&
      isNamedBy(workspace, rule, path) &&
      (!protectedPaths.covers(path) || namesProtected(rule.path)),
  );
}

/** The allow rule that would open a protected path. */
export function ruleToOpen({ workspace }: PolicyScope, access: Access, path: string): string {
  return `${access}:${displayPath(workspace, path)}`;
}
