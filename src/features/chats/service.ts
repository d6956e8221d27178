import { readChatMessages, readMessageTimes } from '../../agent/saved-chats/by-id.ts';
import { chatsDirectory } from '../../agent/saved-chats/chat-store.ts';
import { listChats } from '../../agent/saved-chats/list.ts';
import { fallbackTitle } from '../../agent/saved-chats/wording.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { contextShares } from '../../engine/context-size.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { OpenedChat } from '../../protocol/chat.ts';
import type { SavedChat, Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';

/** A model that the client chose gives way to the chat's own, unless the chat cannot be opened without it. */
async function openAsSaved(
  { configuration, client }: FeatureServices,
  saved: SavedChat,
): Promise<OpenedChat> {
  const { model } = configuration.adjustments;

  if (model && model.provider !== saved.provider) {
    configuration.adjustments.model = undefined;

    try {
      return await client.openChat({ id: saved.id });
    } catch {
      configuration.adjustments.model = model;
    }
  }

  return client.openChat({ id: saved.id });
}

/** A model that was named for the run beats the chat's. On the same server, the chat's is known to work. */
async function restoreModel({ chat, models, emit }: ChatContext, signal: AbortSignal): Promise<void> {
  const { provider, model, baseUrl } = models.remembered;
  const { settings } = chat;

  if (settings?.provider === provider && settings.baseUrl === baseUrl && settings.model !== model) {
    const { endpoint } = models.chosen;
    const restored = await endpoint.prepare(settings.model, emit, signal);

    models.choose({ endpoint, model: restored, isDefault: settings.isDefaultModel });
  }
}

export function createService(context: FeatureServices): Service<'chats'> {
  const { configuration, closeChat, session, lifetime, emit } = context;
  const directory = chatsDirectory(configuration.directories);

  return {
    list: async (): Promise<SavedChat[]> => listChats(directory).filter(({ problem }) => !problem),
    read: async ({ chatId }): Promise<Message[]> => readChatMessages(directory, chatId),
    times: async ({ chatId }): Promise<string[]> => readMessageTimes(directory, chatId),
    titleFor: async ({ prompt }): Promise<string> => fallbackTitle(prompt),
    shares: async ({ chatId }) => contextShares(session(chatId).chat),
    close: ({ chatId }) => closeChat(chatId),

    async context({ chatId }): Promise<Message[]> {
      const { summary, messages } = session(chatId).chat.history;

      return messages.slice(summary ? 1 : 0);
    },

    async open({ chatId }): Promise<OpenedChat> {
      const saved = listChats(directory).find(({ id }) => id === chatId);

      if (!saved || saved.problem) {
        throw new BananaError(
          'not_found',
          saved?.problem ?? `There is no saved chat with the id "${chatId}".`,
        );
      }

      const { status, messages } = await openAsSaved(context, saved);
      const opened = session(status.id);

      try {
        await opened.betweenTurns('Resuming', () => restoreModel(opened, lifetime));
      } catch (error) {
        await closeChat(status.id);

        throw error;
      }

      return { status: { ...opened.status, title: saved.title }, messages };
    },

    async delete({ chatId }): Promise<void> {
      const { deleteWholeChat } = await import('./deletion/delete-chat.ts');

      await closeChat(chatId);

      for (const text of await deleteWholeChat(configuration, chatId)) {
        emit({ type: 'notice', level: 'warning', text });
      }
    },
  };
}
