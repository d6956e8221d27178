import type { AttemptReport } from '../../protocol/attempts.ts';

/** The attempts between which the critic and then the size decide. One that changed its tests is a last resort. */
export function finalistsOf(attempts: readonly AttemptReport[], hasCheck: boolean): AttemptReport[] {
  const passing = attempts.filter(
    ({ outcome, files_changed, check_passed }) =>
      outcome === 'done' && files_changed > 0 && (check_passed || !hasCheck),
  );
  const unflagged = passing.filter(({ changed_tests }) => changed_tests.length === 0);

  return unflagged.length > 0 ? unflagged : passing;
}

/** Higher is better. */
type Merit = (attempt: AttemptReport) => number;

const BY_VERDICT: Merit = ({ critic_passed }) => Number(critic_passed !== false);
const BY_SCORE: Merit = ({ critic_score }) => critic_score ?? 0;

const BY_SIZE: Merit[] = [
  ({ lines_added, lines_removed }): number => -(lines_added + lines_removed),
  ({ files_changed }): number => -files_changed,
];

/** A rejected one comes last. Scores count only when every finalist has one. Of equals, the first wins. */
export function bestOf(finalists: readonly AttemptReport[]): AttemptReport | undefined {
  const merits = finalists.every(({ critic_score }) => critic_score !== null)
    ? [BY_VERDICT, BY_SCORE, ...BY_SIZE]
    : [BY_VERDICT, ...BY_SIZE];

  return finalists.toSorted(
    (first, second) => merits.map((merit) => merit(second) - merit(first)).find(Boolean) ?? 0,
  )[0];
}
