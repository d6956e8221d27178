import { chatsDirectory } from '../../agent/chat-store.ts';
import { deleteChat, readChatMessages } from '../../agent/saved-chats/by-id.ts';
import { listChats } from '../../agent/saved-chats/list.ts';
import type { Message } from '../../protocol/messages.ts';
import type { ChatsService, SavedChat } from '../../protocol/services/chats.ts';
import type { ServiceContext } from './service.ts';

export function createService({ configuration, closeChat }: ServiceContext): ChatsService {
  const directory = chatsDirectory(configuration.directories);

  return {
    list: async (): Promise<SavedChat[]> => listChats(directory).filter(({ problem }) => !problem),
    read: async (chatId): Promise<Message[]> => readChatMessages(directory, chatId),
    close: closeChat,

    async delete(chatId): Promise<void> {
      await closeChat(chatId);
      deleteChat(directory, chatId);
    },
  };
}
