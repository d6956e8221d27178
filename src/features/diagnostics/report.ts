import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Turn } from '../../agent/turn.ts';
import { displayPath, isWithin } from '../../platform/paths.ts';
import { headOf, withoutControlCodes } from '../../workspace/processes/plain-text.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Finding } from './comparison.ts';

const MAX_LISTED = 10;
const MAX_MESSAGE_CHARACTERS = 400;

/** An error can quote its file, so a protected one is neither shown to a server nor reported on. */
export function isCheckable({ root, protectedPaths }: Workspace, path: string): boolean {
  return isWithin(root, path) && !protectedPaths.covers(path);
}

/** One line for each error, those of the file `first` ahead of the rest. Empty when there is none. */
export function listProblems({ workspace, keys }: Turn, findings: Finding[], first?: string): string {
  const problems = findings
    .filter(({ path }) => isCheckable(workspace, path))
    .sort((one, other) => Number(other.path === first) - Number(one.path === first))
    .flatMap(({ introduced }) => introduced.toSorted((one, other) => one.line - other.line));
  const lines = problems.slice(0, MAX_LISTED).map(({ path, line, column, code, message }) => {
    const words = headOf(concealKeys(message, keys).replace(/\s+/g, ' '), MAX_MESSAGE_CHARACTERS);

    return withoutControlCodes(
      `${displayPath(workspace, path)}:${line}:${column} ${words}${code && ` (${code})`}`,
    );
  });
  const unlisted = problems.length - lines.length;

  return [...lines, ...(unlisted > 0 ? [`… +${unlisted}`] : [])].join('\n');
}
