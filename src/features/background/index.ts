/** What lets a chat be seen and used from outside its process, and `/background`, which moves it to another. */
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { Listing } from './listing.ts';
import { Tracker } from './tracker.ts';

/** A chat is listed this long after it opens, which keeps the work out of its start. */
const LISTING_DELAY_MS = 250;

export function backgroundFeature(services: FeatureServices): Feature {
  const { holder } = services.configuration.options;
  const trackers = new Map<string, Tracker>();
  let listing: Promise<Listing> | undefined;

  if (!holder) {
    return {};
  }

  const loadListing = (): Promise<Listing> =>
    (listing ??= import('./listing.ts').then(({ Listing }) => new Listing(services, holder)));

  /** Throws for a chat that is not open. */
  const trackerOf = (chatId: string): Tracker => trackers.get(services.session(chatId).chat.id) as Tracker;

  const command: Command = {
    name: '/background',
    description: 'Leave the chat running, and get the shell back',
    run: async (context) =>
      (await import('./move.ts')).moveOut(context, services, holder, trackerOf(context.session.chat.id)),
  };

  function attach(session: ChatContext): ChatFeature {
    if (session.parent) {
      return {};
    }

    const tracker = new Tracker(session);
    const list = async (): Promise<void> => (await loadListing()).add(tracker);
    // A chat that cannot be listed, as on a full disk, still works where it is.
    const timer = setTimeout(() => list().catch(() => {}), LISTING_DELAY_MS).unref();

    trackers.set(session.chat.id, tracker);

    return {
      beforeStep: () => tracker.beforeStep(),
      beforeCall: () => tracker.beforeCall(),
      async close(): Promise<void> {
        clearTimeout(timer);
        trackers.delete(session.chat.id);
        tracker.isClosed = true;
        (await listing)?.remove(tracker);
      },
    };
  }

  return {
    start: () => void services.client.subscribe((event) => trackers.get(event.chatId ?? '')?.hear(event)),
    commands: async () => (holder.serve ? [command] : []),
    services: {
      background: async () =>
        (await import('./service.ts')).createService(services, trackerOf, await loadListing()),
    },
    attach,
    close: async () => (await listing)?.close(),
  };
}
