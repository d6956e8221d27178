import type { FeatureServices } from '../../engine/feature.ts';
import { checkLength } from '../../engine/user-message.ts';
import type { Service } from '../../protocol/client/requests.ts';
import type { Listing } from './listing.ts';
import type { Tracker } from './tracker.ts';

export function createService(
  { client, emit, lifetime }: FeatureServices,
  trackerOf: (chatId: string) => Tracker,
  listing: Listing,
): Service<'background'> {
  /** A turn that ends before its next step gives the message back, which then starts a turn of its own. */
  async function steerOrSend(tracker: Tracker, text: string): Promise<void> {
    const { session } = tracker;

    if (!session.isIdle && !tracker.forward && (await client.steer(session.chat.id, text))) {
      return;
    }

    if (tracker.forward) {
      tracker.forward(text);
    } else if (!lifetime.aborted) {
      await client.send(session.chat.id, text);
    }
  }

  return {
    list: async ({ chatId }) => listing.add(trackerOf(chatId)),
    outcome: async ({ chatId }) => trackerOf(chatId).outcome,
    moveIn: async (moved) => (await import('./move.ts')).moveIn(trackerOf(moved.chatId), moved),

    async deliver({ chatId, text }): Promise<'steered' | 'started'> {
      const tracker = trackerOf(chatId);
      const how = tracker.session.isIdle ? 'started' : 'steered';

      checkLength(text);
      // Only a chat that has closed since refuses it.
      steerOrSend(tracker, text).catch(() => {});
      await new Promise(setImmediate);
      await listing.add(tracker);

      return how;
    },

    async report({ chatId, text }): Promise<void> {
      trackerOf(chatId).problem = text;
      emit({ type: 'notice', level: 'warning', text, chatId });
    },
  };
}
