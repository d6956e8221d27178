/** What a phone knows of one machine, and how each message changes it. No value is changed in place. */
import type { Opened } from './crypto.ts';
import type { Action, ApprovalRequest, MachinePayload, Outcome, RemoteChat } from './payloads.ts';

const MAX_CHATS = 30;
const MAX_ENTRIES = 500;
const MAX_ENTRY_CHARACTERS = 2_000_000;
const MAX_REQUESTS = 100;

export interface FeedChat extends RemoteChat {
  /** The stream of the process that holds it. */
  origin: string;
  updatedAt: number;
}

type EntryBody =
  | { kind: 'reply'; markdown: string }
  | {
      kind: 'call';
      callId: string;
      action: Action;
      agent?: string;
      state: 'started' | 'done' | 'failed';
      /** How its approval request ended, if it had one. */
      outcome?: Outcome;
    }
  /** A turn that did not end well. */
  | { kind: 'turn_end'; outcome: 'interrupted' | 'failed' };

export type FeedEntry = EntryBody & { id: string; chatId: string; at: number };

/** Each list has its newest last. */
export interface Feed {
  chats: FeedChat[];
  entries: FeedEntry[];
  requests: ApprovalRequest[];
}

function sizeOf(entry: FeedEntry): number {
  if (entry.kind !== 'call') {
    return entry.kind === 'reply' ? entry.markdown.length : 0;
  }

  const { subject, command, diff, details } = entry.action;

  return [subject, command, diff, details].reduce((sum, text) => sum + (text?.length ?? 0), 0);
}

function trimmed(entries: FeedEntry[]): FeedEntry[] {
  let size = 0;
  const lastDropped = entries.findLastIndex((entry) => {
    size += sizeOf(entry);

    return size > MAX_ENTRY_CHARACTERS;
  });

  return entries.slice(lastDropped + 1).slice(-MAX_ENTRIES);
}

function withCallChanged(
  feed: Feed,
  { chatId, callId }: { chatId: string; callId: string },
  change: { state: 'done' | 'failed' } | { outcome: Outcome },
): Feed {
  const call = feed.entries.findLast(
    (entry) => entry.kind === 'call' && entry.chatId === chatId && entry.callId === callId,
  );

  return {
    ...feed,
    entries: feed.entries.map((entry) => (entry === call ? Object.assign({}, entry, change) : entry)),
  };
}

export function applyToFeed(feed: Feed, { stream, counter, sentAt, payload }: Opened<MachinePayload>): Feed {
  function withEntry(chatId: string, body: EntryBody): Feed {
    return {
      ...feed,
      entries: trimmed([...feed.entries, { ...body, id: `${stream}.${counter}`, chatId, at: sentAt }]),
    };
  }

  switch (payload.type) {
    case 'chat': {
      const others = feed.chats.filter(({ id }) => id !== payload.chat.id);

      return {
        ...feed,
        chats: [...others, { ...payload.chat, origin: stream, updatedAt: sentAt }].slice(-MAX_CHATS),
      };
    }
    case 'reply':
      return withEntry(payload.chatId, { kind: 'reply', markdown: payload.markdown });
    case 'call': {
      const { chatId, callId, action, agent } = payload;

      return withEntry(chatId, { kind: 'call', callId, action, agent, state: 'started' });
    }
    case 'call_end':
      return withCallChanged(feed, payload, { state: payload.failed ? 'failed' : 'done' });
    case 'turn_end':
      return payload.outcome === 'done'
        ? feed
        : withEntry(payload.chatId, { kind: 'turn_end', outcome: payload.outcome });
    case 'request': {
      const others = feed.requests.filter(({ id }) => id !== payload.request.id);

      return { ...feed, requests: [...others, payload.request].slice(-MAX_REQUESTS) };
    }
    case 'closed':
      return {
        ...withCallChanged(feed, payload, { outcome: payload.outcome }),
        requests: feed.requests.filter(({ id }) => id !== payload.requestId),
      };
    case 'unpair':
      return { ...feed, requests: [] };
  }
}
