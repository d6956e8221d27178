/** A chat's checkpoints, with what the store still knows of each. */
import type { Chat } from '../agent/log/chat.ts';
import { droppedByOriginals } from '../agent/saved-chats/copies.ts';
import { changedAnything, type TurnRecord } from '../workspace/checkpoints/records.ts';
import { readHistory } from '../workspace/checkpoints/restoring.ts';
import type { Store } from '../workspace/checkpoints/store.ts';

export const STILL_RUNNING =
  'is still running in the chat that is open elsewhere. Let it end, or stop it there.';

export interface Checkpoint {
  /** Counted from 1. */
  turn: number;
  /** Undefined once the store has forgotten it. */
  record: TurnRecord | undefined;
  /** This chat is a copy, and its original is still taking the turn. */
  isRunning: boolean;
}

/** Oldest first, without those that changed nothing. */
export async function readCheckpoints(store: Store, chat: Chat): Promise<Checkpoint[]> {
  const { turns = [], running = [] } = chat.checkpoints.length > 0 ? await readHistory(store) : {};
  const records = new Map(turns.map((record) => [record.id, record]));
  const lacksSome = chat.checkpoints.some(({ id }) => !records.has(id));
  const dropped = lacksSome ? droppedByOriginals(chat.file.path) : undefined;

  return chat.checkpoints
    .filter(({ id }) => !dropped?.has(id))
    .map(({ id, turn }) => ({ turn, record: records.get(id), isRunning: running.includes(id) }))
    .filter(({ record }) => !record || changedAnything(record));
}
