/** Follows a task from its first turn. Every run loads this, so what only some need comes later. */

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { FeatureServices } from '../../engine/feature.ts';
import { isDirectory } from '../../platform/paths.ts';
import type {
  FollowUp,
  ReviewService,
  ReviewStep,
  TaskReview,
  TaskReviewOptions,
  TurnEnding,
} from '../../protocol/client/review.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import { costSince } from '../../protocol/spending.ts';
import { followChat } from './ledger.ts';
import type { Rounds } from './rounds.ts';
import { isCriticWanted } from './wanted.ts';

async function follow(
  context: FeatureServices,
  chatId: string,
  options: TaskReviewOptions,
  report: (step: ReviewStep) => void,
): Promise<TaskReview> {
  const { configuration, client } = context;
  const session = context.session(chatId);
  const { chat } = session;
  const spentBefore = chat.spending;
  const checkpointsBefore = chat.checkpoints.length;
  const { ledger, stop } = followChat(client, chatId);
  const top = join(configuration.root, 'repo');
  const hasRepo = (): boolean => existsSync(join(top, '.git'));
  const start = hasRepo()
    ? await (await import('./git-tree.ts')).headOf({
        top,
        env: configuration.options.host.env,
      })
    : undefined;
  let rounds: Rounds | undefined;
  let wasReviewed = false;

  function pass(step: ReviewStep): void {
    wasReviewed ||= step.kind === 'verdict' || step.kind === 'critic_failed';
    report(step);
  }

  async function afterTurn(ending: TurnEnding, signal: AbortSignal): Promise<FollowUp | undefined> {
    if (!hasRepo()) {
      report({ kind: 'no_patch_source', reason: isDirectory(top) ? 'no_git' : 'no_repo_dir' });

      if (!options.patchOut && !isCriticWanted(configuration)) {
        return undefined;
      }
    }

    const { refreshPatch } = await import('./run-patch.ts');
    const checkpoints = chat.checkpoints.slice(checkpointsBefore);
    const patch = await refreshPatch({ session, checkpoints, start, patchOut: options.patchOut }, report);

    rounds ??= new (await import('./rounds.ts')).Rounds(session, options, ledger, pass);

    return rounds.next(ending, patch, signal);
  }

  /** A file that one turn adds and the next deletes is no change. */
  async function filesChanged(): Promise<Receipt['files']> {
    const changing = ledger.receipts.filter(({ files }) => files.length > 0);
    const listed = [
      ...new Map(changing.flatMap(({ files }) => files).map((file) => [file.path, file])).values(),
    ];

    if (changing.length <= 1) {
      return listed;
    }

    const { filesOfTurns } = await import('./run-patch.ts');

    return filesOfTurns(configuration, chat.checkpoints.slice(checkpointsBefore)).catch(() => listed);
  }

  async function finish(): Promise<{ receipt?: Receipt; failedCheck?: string }> {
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
      },
      failedCheck: required?.exitCode === 0 ? undefined : required?.command,
    };
  }

  return { afterTurn, finish };
}

export function createService(context: FeatureServices): ReviewService {
  return {
    follow: (chatId, options, report): Promise<TaskReview> => follow(context, chatId, options, report),
  };
}
