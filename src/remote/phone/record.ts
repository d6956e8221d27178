/** All that a phone stores of one computer's chats, as one value, and how each message changes it. */
import type { Opened } from '../crypto.ts';
import { emptyLedger } from '../ledger.ts';
import type { Level, MachineMessage } from '../messages.ts';
import { fromSnapshot, type KeptChat, withBatch, withoutOldest } from './chats.ts';
import type { Position } from './connection.ts';
import { chatsOfFirstRelease, type FirstFeed } from './first-release.ts';

export interface MachineRecord extends Position {
  version: 2;
  chats: KeptChat[];
  level?: Level;
  /** The streams of `banana remote`, latest last. */
  starters: string[];
}

const MAX_STARTERS = 5;

export function readRecord(stored: unknown): MachineRecord {
  const record = stored as MachineRecord | (Position & { version?: undefined; feed: FirstFeed }) | undefined;

  if (record?.version === 2) {
    return record;
  }

  return {
    version: 2,
    chats: record ? chatsOfFirstRelease(record.feed) : [],
    starters: [],
    ledger: record?.ledger ?? emptyLedger(),
    cursor: record?.cursor ?? 0,
  };
}

export function replaceChat(record: MachineRecord, chat: KeptChat): void {
  record.chats = [...record.chats.filter(({ id }) => id !== chat.id), chat].sort(
    (first, second) => first.updatedAt - second.updatedAt,
  );
}

/** Returns false for word of a chat whose snapshot never came. */
export function applyMessage(
  record: MachineRecord,
  opened: Opened<MachineMessage>,
  online: string[],
): boolean {
  const { stream, sentAt, payload } = opened;

  if (payload.type === 'process') {
    const others = record.starters.filter((starter) => starter !== stream);

    record.level = payload.level;
    record.starters = (payload.canStart ? [...others, stream] : others).slice(-MAX_STARTERS);
    record.chats = withoutOldest(
      record.chats.map((chat) =>
        chat.origin === stream && !payload.chatIds.includes(chat.id) ? { ...chat, isClosed: true } : chat,
      ),
      (chat) => !chat.isClosed && (chat.origin === stream || online.includes(chat.origin)),
    );

    return payload.chatIds.every((chatId) => record.chats.some(({ id }) => id === chatId));
  }

  if (payload.type === 'snapshot' || payload.type === 'events') {
    const known = record.chats.find(({ id }) => id === payload.chatId);

    // The chat has moved to another process since.
    if (known && known.origin !== stream && known.updatedAt > sentAt) {
      return true;
    }

    if (payload.type === 'snapshot') {
      replaceChat(record, fromSnapshot(known, payload, opened));
    } else if (known?.origin === stream) {
      replaceChat(record, withBatch(known, payload, sentAt));
    } else {
      return false;
    }
  }

  return true;
}
