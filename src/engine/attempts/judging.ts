/** Picks the winner: by the check, then the critic, then the smaller diff. */
import { messageOf } from '../../protocol/errors.ts';
import { typedTextOf } from '../../protocol/messages.ts';
import { bestOf, finalistsOf } from '../../workflows/attempts/ranking.ts';
import { MAX_FILES } from '../../workflows/critic/dossier.ts';
import { textIn } from '../../workspace/worktrees/work.ts';
import { reviewPatch } from '../review.ts';
import type { Attempt, Contest } from './attempt.ts';

async function consultCritic(
  { session, turn, issue }: Contest,
  { worktree, work, evidence, report }: Attempt,
): Promise<void> {
  const prompt = turn.chat.history.prompts.at(-1);
  const task = issue ?? (prompt ? typedTextOf(prompt) : '');
  const files = await Promise.all(
    work.files
      .filter(({ change, added }) => change !== 'deleted' && added !== null)
      .slice(0, MAX_FILES)
      .map(async ({ path }) => ({ path, text: await textIn(worktree, work.tree, path) })),
  );
  const { ok, total, isUnreadable } = await reviewPatch(
    session,
    { task, patch: work.patch.toString(), files, directory: worktree.original, ...evidence },
    turn.signal,
  );

  if (!isUnreadable) {
    report.critic_score = total;
    report.critic_passed = ok;
  }
}

/** The critic is asked only where its word can decide. */
export async function findWinner(
  contest: Contest,
  attempts: readonly Attempt[],
): Promise<Attempt | undefined> {
  const { session, turn, check } = contest;
  const { configuration } = session.services;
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

  const judged = attempts.filter(({ report }) => finalists.includes(report));
  const differ = new Set(judged.map(({ work }) => work.tree)).size > 1;

  if (differ && configuration.options.critic !== false) {
    await Promise.all(judged.map((attempt) => consultCritic(contest, attempt).catch(warn)));
  }

  const best = bestOf(finalists);

  return attempts.find(({ report }) => report === best);
}
