/** What is particular to a command line that reaches a protected path. */
import { rulesOf } from '../config/rules.ts';
import { isDirectory } from '../platform/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Concern, searchTrees } from './concerns.ts';
import { placeOf, ruleDenyingFiles, ruleToOpen } from './places.ts';
import type { Analysis } from './shell/analysis/analyse.ts';
import type { Part } from './shell/parts.ts';
import type { PolicyScope, Question } from './verdict.ts';

const SEARCH_ADVICE =
  'Use search_files, which leaves protected files out. Or search only the folders that you need, or leave those files out, as in grep -r --exclude=NAME --exclude-dir=FOLDER.';
const COMMAND_ADVICE =
  "Leave that path out of the command (git diff takes -- . ':!PATH', and find takes ! -name NAME), or tell the user what you need. Do not reach it another way.";

/** The deny rule for a file that the line names, that one of its recursive searches would read, or that it deletes with a folder. */
export async function ruleDenyingPaths(
  scope: PolicyScope,
  { parts, destroys }: Pick<Analysis, 'parts' | 'destroys'>,
): Promise<string | undefined> {
  if (rulesOf(scope.permissionState.rules, 'deny', 'path').length === 0) {
    return undefined;
  }

  const { filesBelow } = await import('./probes.ts');
  const { strays } = await searchTrees(scope, parts);
  const deleted = destroys.flatMap(({ kind, paths, search }) => (kind === 'delete' && !search ? paths : []));
  let used = [...parts, ...strays];

  for (const folder of deleted.filter(isDirectory)) {
    const files = (await filesBelow(scope.workspace, folder, ['--no-ignore', '--hidden'])) ?? [];

    used = used.concat(files.map((path) => ({ kind: 'file', text: '', path, access: 'write' })));
  }

  return ruleDenyingFiles(scope, used);
}

export function namesProtected(workspace: Workspace, parts: readonly Part[]): boolean {
  return parts.some(
    (part) =>
      part.kind === 'file' &&
      part.path &&
      part.access !== 'list' &&
      placeOf(workspace, part.path, 'read') === 'protected',
  );
}

/** Leaves a question to a person if one of its concerns is a protected path. */
export function guardProtected(
  scope: PolicyScope,
  question: Question,
  concerns: readonly Concern[],
): Question {
  const first = concerns.find(({ place }) => place === 'protected');

  if (!first) {
    return question;
  }

  return {
    ...question,
    terms: { ...question.terms, opensProtected: true },
    grants: question.grants?.map((grant) =>
      grant.kind === 'command' ? { ...grant, opensProtected: true } : grant,
    ),
    personOnly: true,
    advice: first.isInTree ? SEARCH_ADVICE : COMMAND_ADVICE,
    openingRule:
      first.path && !first.isInTree
        ? ruleToOpen(scope, first.isWrite ? 'write' : 'read', first.path)
        : undefined,
  };
}
