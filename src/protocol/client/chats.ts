import type { OpenedChat } from '../chat.ts';
import type { Message } from '../messages.ts';

export interface SavedChat {
  id: string;
  title: string;
  /** An ISO time. */
  updatedAt: string;
  provider?: string;
  model?: string;
  workspace?: string;
  messageCount: number;
  /** The start of the first prompt. */
  preview: string;
}

/** Each id is whole, and is only ever compared with those of the saved chats. An unknown one is an error. */
export interface ChatsService {
  /** Newest first. */
  list(): Promise<SavedChat[]>;
  /** The whole conversation, with what compaction has taken from the model. */
  read(chatId: string): Promise<Message[]>;
  /** When each of those messages was written, leaving out the tools' results. Empty for Banana Code's chats. */
  times(chatId: string): Promise<string[]>;
  /** What the model is given of an open chat: the messages that follow any summary. */
  context(chatId: string): Promise<Message[]>;
  /** Opens a saved chat with the model that it last used, unless flags name another provider or server. */
  open(chatId: string): Promise<OpenedChat>;
  /** What lists call a chat that begins with `prompt`, until it has a title. */
  titleFor(prompt: string): Promise<string>;
  /** Stops an open chat's turn, ends its processes, and lets others open it. */
  close(chatId: string): Promise<void>;
  /** Removes all that the chat left, its children too. Refused while the chat is open in another engine. */
  delete(chatId: string): Promise<void>;
}
