/** Matches the rules that name a path: `read:<path>` and `write:<path>`. */
import { type PathRule, rulesOf } from '../config/rules.ts';
import { displayPath } from '../platform/paths.ts';
import { entryMatcher, realOrAsGiven } from '../workspace/bounds/protected-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Surroundings } from './context.ts';
import type { Part } from './shell/parts.ts';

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
  { workspace, stance }: Surroundings,
  access: Access,
  path: string,
): string | undefined {
  return rulesOf(stance.rules, 'deny', 'path').find(
    (rule) => (rule.access === 'read' || access === 'write') && isNamedBy(workspace, rule, path),
  )?.written;
}

/** The deny rule that keeps a command from a file that it is seen to use. */
export function ruleDenyingFiles(surroundings: Surroundings, parts: readonly Part[]): string | undefined {
  for (const part of parts) {
    const rule =
      part.kind === 'file' &&
      part.path &&
      part.access !== 'list' &&
      denyingRule(surroundings, part.access === 'write' ? 'write' : 'read', part.path);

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
export function isPathAllowed({ workspace, stance }: Surroundings, access: Access, path: string): boolean {
  const { protectedPaths } = workspace;
  const namesProtected = (entry: string): boolean =>
    [entry, entry.replaceAll('*', '')].some((text) => protectedPaths.covers(realOrAsGiven(workspace, text)));

  return rulesOf(stance.rules, 'allow', 'path').some(
    (rule) =>
      (rule.access === 'write' || access === 'read') &&
      isNamedBy(workspace, rule, path) &&
      (!protectedPaths.covers(path) || namesProtected(rule.path)),
  );
}

/** The allow rule that would open a protected path. */
export function ruleToOpen({ workspace }: Surroundings, access: Access, path: string): string {
  return `${access}:${displayPath(workspace, path)}`;
}
