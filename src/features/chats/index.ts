/** Saved chats: their titles, their commands, and the model of one that Banana Code saved. */

import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Draft, Feature, FeatureServices } from '../../engine/feature.ts';
import type { TurnResult } from '../../protocol/events.ts';

/** Asks once, after the first turn that succeeds. With no answer, lists show the start of the prompt. */
function titling(session: ChatContext): ChatFeature {
  const { configuration } = session;
  let attempt: AbortController | undefined;
  let work: Promise<void> | undefined;
  let isOver = false;

  return {
    afterTurn({ outcome }: TurnResult): void {
      const { interactive, attended } = configuration.options;
      const isWanted = (interactive || attended) && configuration.settings.autoTitle !== false;
      // A client that hosts the model shows each of its replies, and would show the title in the next turn.
      const isHosted = configuration.options.hostModel !== undefined;

      if (
        isWanted &&
        !isHosted &&
        outcome === 'done' &&
        !isOver &&
        !attempt &&
        session.chat.title === undefined
      ) {
        attempt = new AbortController();

        const { signal } = attempt;

        work = import('./title.ts').then(({ giveTitle }) => giveTitle(session, signal)).catch(() => {});
        void work.then(() => {
          isOver ||= !signal.aborted;
          attempt = undefined;
        });
      }
    },

    /** A local model answers one request at a time, so the title gives way and is asked for again later. */
    reviseDraft(_turn: unknown, draft: Draft): Draft {
      if (session.models.current.endpoint.server.vendor.isLocal) {
        attempt?.abort();
      }

      return draft;
    },

    /** A request that is stopped still logs its cost, which must happen before the log closes. */
    async close(): Promise<void> {
      isOver = true;
      attempt?.abort();
      await work;
    },
  };
}

export function chatsFeature(services: FeatureServices): Feature {
  return {
    services: { chats: async () => (await import('./service.ts')).createService(services) },
    commands: async (): Promise<readonly Command[]> => (await import('./commands.ts')).SAVED_CHAT_COMMANDS,

    attach(session: ChatContext): ChatFeature {
      const { settings, history } = session.chat;

      // Every turn of ours logs its settings, so these messages are Banana Code's.
      if (!settings && history.messages.length > 0) {
        void session.betweenTurns('Resuming', async () =>
          (await import('./imported-model.ts')).restoreModel(session, services.lifetime),
        );
      }

      return titling(session);
    },
  };
}
