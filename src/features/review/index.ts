import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { followChat, Ledger } from './ledger.ts';

export { isCriticWanted } from './wanted.ts';
export { Ledger };

export function reviewFeature(services: FeatureServices): Feature {
  const { configuration, client } = services;

  function attach(session: ChatContext): ChatFeature {
    if (session.parent) {
      return {};
    }

    const { ledger, stop } = followChat(client, session.chat.id);
    let review: ((turn: Turn) => Promise<boolean>) | undefined;

    return {
      async beforeEnd(turn): Promise<boolean> {
        const { interactive, attended } = configuration.options;

        // A script has the loop of `banana run` instead.
        if (!(interactive || attended) || !configuration.settings.autoReview) {
          return false;
        }

        review ??= (await import('./in-chat.ts')).turnReviewer(session, ledger);

        return review(turn);
      },
      afterTurn(): void {
        review = undefined;
      },
      close: stop,
    };
  }

  return {
    services: { review: async () => (await import('./service.ts')).createService(services) },
    attach,
  };
}

/** Has the critic judge a patch, and puts its verdict into words. */
export const loadCritic = (): Promise<typeof import('./review.ts')> => import('./review.ts');
