/** Picks the winner: by the check, then the critic, then the smaller diff. */

import type { AttemptReport } from '../../protocol/attempts.ts';
import { messageOf } from '../../protocol/errors.ts';
import { typedTextOf } from '../../protocol/messages.ts';
import { textIn } from '../../workspace/worktrees/work.ts';
import { isCriticWanted, loadCritic } from '../review/index.ts';
import type { Attempt, Contest } from './attempt.ts';

/** The attempts between which the critic and then the size decide. One that changed its tests is a last resort. */
function finalistsOf(attempts: readonly AttemptReport[], hasCheck: boolean): AttemptReport[] {
  const passing = attempts.filter(
    ({ outcome, files_changed, check_passed }) =>
      outcome === 'done' && files_changed > 0 && (check_passed || !hasCheck),
  );
  const unflagged = passing.filter(({ changed_tests }) => changed_tests.length === 0);

  return unflagged.length > 0 ? unflagged : passing;
}

/** Higher is better. */
type Criterion = (attempt: AttemptReport) => number;

const BY_VERDICT: Criterion = ({ critic_passed }) => Number(critic_passed !== false);
const BY_SCORE: Criterion = ({ critic_score }) => critic_score ?? 0;

const BY_SIZE: Criterion[] = [
  ({ lines_added, lines_removed }): number => -(lines_added + lines_removed),
  ({ files_changed }): number => -files_changed,
];

/** A rejected one comes last. Scores count only when every finalist has one. Of equals, the first wins. */
function bestOf(finalists: readonly AttemptReport[]): AttemptReport | undefined {
  const criteria = finalists.every(({ critic_score }) => critic_score !== null)
    ? [BY_VERDICT, BY_SCORE, ...BY_SIZE]
    : [BY_VERDICT, ...BY_SIZE];

  return finalists.toSorted(
    (first, second) => criteria.map((criterion) => criterion(second) - criterion(first)).find(Boolean) ?? 0,
  )[0];
}

/** `equals` made the same changes, so one verdict serves them all. */
async function consultCritic(
  { session, turn, issue }: Contest,
  equals: [Attempt, ...Attempt[]],
): Promise<void> {
  const { MAX_FILES, feedbackOf, reviewPatch } = await loadCritic();
  const [{ worktree, work, evidence }] = equals;
  const prompt = turn.chat.history.prompts.at(-1);
  const task = issue ?? (prompt ? typedTextOf(prompt) : '');
  const files = await Promise.all(
    work.files
      .filter(({ change, added }) => change !== 'deleted' && added !== null)
      .slice(0, MAX_FILES)
      .map(async ({ path }) => ({ path, text: await textIn(worktree, work.tree, path) })),
  );
  const verdict = await reviewPatch(
    session,
    { task, patch: work.patch.toString(), files, directory: worktree.original, ...evidence },
    turn.signal,
  );

  for (const attempt of verdict.isUnreadable ? [] : equals) {
    attempt.verdict = verdict;
    attempt.report.critic_score = verdict.total;
    attempt.report.critic_passed = verdict.ok;
    attempt.report.critic_feedback = verdict.ok ? undefined : feedbackOf(verdict);
  }
}

/** The critic is asked where the patches differ, or the user has switched it on. The winner may be one that it rejects. */
export async function findWinner(
  contest: Contest,
  attempts: readonly Attempt[],
): Promise<Attempt | undefined> {
  const { session, turn, check } = contest;
  const { configuration } = session;
  const finalists = finalistsOf(
    attempts.map(({ report }) => report),
    check !== undefined,
  );

  function warn(error: unknown): void {
    if (!turn.signal.aborted) {
      session.tellOnce(
        'warning',
        configuration.say(
          'The critic could not rank the attempts, so the smaller diff decides. {0}',
          messageOf(error),
        ),
      );
    }
  }

  const byTree = new Map<string, [Attempt, ...Attempt[]]>();

  for (const attempt of attempts.filter(({ report }) => finalists.includes(report))) {
    byTree.set(attempt.work.tree, [attempt, ...(byTree.get(attempt.work.tree) ?? [])]);
  }

  const isWanted = byTree.size > 1 || isCriticWanted(configuration) || configuration.settings.autoReview;

  if (isWanted && configuration.options.critic !== false) {
    await Promise.all([...byTree.values()].map((equals) => consultCritic(contest, equals).catch(warn)));
  }

  const best = bestOf(finalists);

  return attempts.find(({ report }) => report === best);
}
