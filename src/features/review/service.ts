/** Follows a task from its first turn. Every run loads this, so what only some need comes later. */

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { FeatureServices } from '../../engine/feature.ts';
import { criticModel } from '../../engine/helper-models.ts';
import { isDirectory } from '../../platform/paths.ts';
import type { Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import type {
  FollowUp,
  ReviewOutcome,
  ReviewStep,
  TaskReviewOptions,
  TurnEnding,
} from '../../protocol/review.ts';
import { costSince } from '../../protocol/spending.ts';
import { followChat } from './ledger.ts';
import type { Rounds } from './rounds.ts';
import { isCriticWanted } from './wanted.ts';

const NO_EXTERNAL_PATCH = "An external engine's changes can be read only from a git tree in repo/.";

interface TaskReview {
  afterTurn(ending: TurnEnding, signal: AbortSignal): Promise<FollowUp | undefined>;
  finish(): Promise<ReviewOutcome>;
}

async function follow(
  context: FeatureServices,
  chatId: string,
  options: TaskReviewOptions,
): Promise<TaskReview> {
  const { configuration, client, emit, external } = context;
  const session = context.session(chatId);
  const { chat } = session;
  const spentBefore = chat.spending;
  const checkpointsBefore = chat.checkpoints.length;
  const { ledger, stop } = followChat(client, chatId);
  const top = join(configuration.root, 'repo');
  const hasRepo = (): boolean => existsSync(join(top, '.git'));
  const start = hasRepo()
    ? await (await import('../../workspace/staging.ts')).headOf({
        top,
        env: configuration.options.host.env,
      })
    : undefined;
  let rounds: Rounds | undefined;
  let wasReviewed = false;

  function report(step: ReviewStep): void {
    wasReviewed ||= step.kind === 'verdict' || step.kind === 'critic_failed';
    emit({ type: 'review_step', chatId, step });
  }

  async function afterTurn(ending: TurnEnding, signal: AbortSignal): Promise<FollowUp | undefined> {
    if (!hasRepo()) {
      report({ kind: 'no_patch_source', reason: isDirectory(top) ? 'no_git' : 'no_repo_dir' });

      // We take no checkpoints of an external engine's work, so only `repo/` has a patch.
      if (external && options.patchOut) {
        report({ kind: 'patch_failed', step: 'diff', error: NO_EXTERNAL_PATCH });
      }

      if (external && isCriticWanted(configuration)) {
        report({ kind: 'skipped', reason: NO_EXTERNAL_PATCH });
      }

      if (external || (!options.patchOut && !isCriticWanted(configuration))) {
        return undefined;
      }
    }

    // With no model of ours, the review says that it is skipped, and why.
    if (external && isCriticWanted(configuration) && !criticModel(configuration).provider) {
      await external.connectModel(session, signal).catch(() => {});
    }

    const { refreshPatch } = await import('./run-patch.ts');
    const checkpoints = chat.checkpoints.slice(checkpointsBefore);
    const patch = await refreshPatch({ session, checkpoints, start, patchOut: options.patchOut }, report);

    rounds ??= new (await import('./rounds.ts')).Rounds(session, options, ledger, report);

    return rounds.next(ending, patch, signal);
  }

  /** A file that one turn adds and the next deletes is no change. */
  async function filesChanged(): Promise<Receipt['files']> {
    const changing = ledger.receipts.filter(({ files }) => files.length > 0);
    const listed = [
      ...new Map(changing.flatMap(({ files }) => files).map((file) => [file.path, file])).values(),
    ];

    if (external || changing.length <= 1) {
      return listed;
    }

    const { filesOfTurns } = await import('./run-patch.ts');

    return filesOfTurns(configuration, chat.checkpoints.slice(checkpointsBefore)).catch(() => listed);
  }

  /** A test that one turn weakens and the next restores is as it was. */
  async function weakenedInAll(): Promise<Receipt['weakened']> {
    const changing = ledger.receipts.filter(({ files }) => files.length > 0);
    let weakened = changing.flatMap((receipt) => receipt.weakened ?? []);

    if (!external && changing.length > 1 && weakened.length > 0) {
      const { weakenedByTurns } = await import('./run-patch.ts');

      weakened = await weakenedByTurns(configuration, chat.checkpoints.slice(checkpointsBefore)).catch(
        () => weakened,
      );
    }

    return weakened.length > 0 ? weakened : undefined;
  }

  async function finish(): Promise<ReviewOutcome> {
    const { receipts, checks } = ledger;
    const required = receipts.flatMap((receipt) => receipt.checks).findLast((check) => check.required);

    stop();

    if (receipts.length === 0 && !wasReviewed) {
      return {};
    }

    return {
      receipt: {
        files: await filesChanged(),
        checks,
        ...costSince(spentBefore, chat.spending),
        uncovered: [...new Set(receipts.flatMap(({ uncovered }) => uncovered))],
        // A proof speaks of the files as its turn left them.
        proof: receipts.findLast(({ files }) => files.length > 0)?.proof,
        weakened: await weakenedInAll(),
      },
      failedCheck: external || required?.exitCode === 0 ? undefined : required?.command,
    };
  }

  return { afterTurn, finish };
}

export function createService(context: FeatureServices): Service<'review'> {
  const reviews = new Map<string, TaskReview>();

  function reviewOf(chatId: string): TaskReview {
    const review = reviews.get(chatId);

    if (!review) {
      throw new BananaError('not_found', `No review of the chat ${chatId} has begun.`);
    }

    return review;
  }

  return {
    begin: async ({ chatId, ...options }) => void reviews.set(chatId, await follow(context, chatId, options)),
    afterTurn: ({ chatId, ending }, signal) => reviewOf(chatId).afterTurn(ending, signal),
    finish: ({ chatId }) =>
      reviewOf(chatId)
        .finish()
        .finally(() => reviews.delete(chatId)),
  };
}
