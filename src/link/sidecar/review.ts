/** The critic loop over an external engine's work. We take no checkpoints of that, so only `repo/` has a patch. */
import { join } from 'node:path';
import type { FeatureServices } from '../../engine/feature.ts';
import { criticModel } from '../../engine/helper-models.ts';
import { followChat } from '../../features/review/ledger.ts';
import { repoOf } from '../../features/review/run-patch.ts';
import { createService } from '../../features/review/service.ts';
import { isCriticWanted } from '../../features/review/wanted.ts';
import { isDirectory } from '../../platform/paths.ts';
import type { FollowUp, ReviewService, TaskReview } from '../../protocol/client/review.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import { connectModel } from './local-session.ts';

const NO_PATCH = "An external engine's changes can be read only from a git tree in repo/.";

export function createReviewService(context: FeatureServices): ReviewService {
  const { configuration, client } = context;

  return {
    async follow(chatId, options, report): Promise<TaskReview> {
      const review = await createService(context).follow(chatId, options, report);
      const { ledger, stop } = followChat(client, chatId);

      return {
        async afterTurn(ending, signal): Promise<FollowUp | undefined> {
          if (repoOf(configuration)) {
            // With no model of ours, the review says that it is skipped, and why.
            if (isCriticWanted(configuration) && !criticModel(configuration).provider) {
              await connectModel(context.session(chatId), signal).catch(() => {});
            }

            return review.afterTurn(ending, signal);
          }

          report({
            kind: 'no_patch_source',
            reason: isDirectory(join(configuration.root, 'repo')) ? 'no_git' : 'no_repo_dir',
          });

          if (options.patchOut) {
            report({ kind: 'patch_failed', step: 'diff', error: NO_PATCH });
          }

          if (isCriticWanted(configuration)) {
            report({ kind: 'skipped', reason: NO_PATCH });
          }

          return undefined;
        },

        async finish(): Promise<{ receipt?: Receipt }> {
          const { receipt } = await review.finish();
          const changes = ledger.receipts.flatMap(({ files }) => files);

          stop();

          return {
            receipt: receipt && {
              ...receipt,
              files: [...new Map(changes.map((file) => [file.path, file])).values()],
            },
          };
        },
      };
    },
  };
}
