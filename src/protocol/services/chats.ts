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
  /** Stops an open chat's turn, ends its processes, and lets others open it. */
  close(chatId: string): Promise<void>;
  /** Refused while the chat is open in another engine. */
  delete(chatId: string): Promise<void>;
}
