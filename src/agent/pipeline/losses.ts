/** Tells the user, before they approve, what a destructive command would take and what undo could not give back. */
import type { Destruction } from '../../permissions/shell/parts.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Turn } from '../turn.ts';

const MAX_NAMED = 8;

function inWords(paths: readonly string[]): string {
  const unnamed = paths.length - MAX_NAMED;

  return paths.slice(0, MAX_NAMED).join(', ') + (unnamed > 0 ? ` and ${unnamed} more` : '');
}

/** Takes a snapshot first, so that what it says can be restored already has been saved. */
export async function describeLosses(
  { journal, workspace }: Turn,
  destroys: readonly Destruction[],
): Promise<string[]> {
  const paths = [...new Set(destroys.flatMap((destruction) => destruction.paths))];
  const { covered, uncovered } = (await journal.coverage(paths)) ?? {
    covered: [],
    uncovered: paths.map((path) => displayPath(workspace, path)),
  };
  const loss = destroys.every(({ kind }) => kind === 'discard-changes')
    ? 'discards the uncommitted changes in'
    : 'destroys';

  return [
    ...(covered.length > 0 ? [`It ${loss} ${inWords(covered)}, which /undo can restore.`] : []),
    ...(uncovered.length > 0 ? [`It ${loss} ${inWords(uncovered)}, which CANNOT be restored.`] : []),
  ];
}
