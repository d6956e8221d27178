/** What a phone knows of one computer's chats, and how each message changes it. No value is changed in place. */
import type { ChatStatus } from '../../protocol/chat.ts';
import { reduceChat } from '../../protocol/chat-state.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { textOf } from '../../protocol/messages.ts';
import type { Batch, ChatSnapshot, Entry, RemoteState } from '../messages.ts';

const MAX_CLOSED_CHATS = 30;
/** For each chat. */
const MAX_ENTRIES = 500;
const MAX_CHARACTERS = 500_000;

/** `key` is unique in its chat, and lasts. */
export type KeptEntry = Entry & { key: string; size: number };

export interface KeptChat {
  id: string;
  /** The stream of the process that holds it, or last did. */
  origin: string;
  state: RemoteState & { status: ChatStatus };
  /** Oldest first: each message, receipt, notice and end of a turn, and the results of a sub-agent's calls. */
  entries: KeptEntry[];
  canControl: boolean;
  turnId?: string;
  updatedAt: number;
  isClosed?: true;
  /** What never came. A snapshot mends either. */
  lacks?: 'streamed_text' | 'events';
  /** Of the last batch, and of the last that the relay kept. */
  number: number;
  follows: number;
}

/** Whether an event stays in the conversation, beside changing the state. */
export function isShown(event: EngineEvent): boolean {
  return event.type === 'child'
    ? (event.event.type === 'message' && event.event.message.role === 'tool') ||
        (event.event.type === 'child' && isShown(event.event))
    : ['message', 'receipt', 'notice', 'turn_end'].includes(event.type);
}

export function keep(entries: Entry[], prefix: string): KeptEntry[] {
  return entries
    .filter(({ event }) => isShown(event))
    .map((entry, index) => ({ ...entry, key: `${prefix}.${index}`, size: JSON.stringify(entry).length }));
}

/** The newest always stays. */
function trimmed(entries: KeptEntry[]): KeptEntry[] {
  let size = 0;
  const lastDropped = entries.findLastIndex((entry) => {
    size += entry.size;

    return size > MAX_CHARACTERS;
  });

  return entries.slice(Math.min(lastDropped + 1, entries.length - 1)).slice(-MAX_ENTRIES);
}

/** The same for an entry whether it came as it happened, or later from the log. */
function identityOf({ event, place, at }: Entry): string {
  if (event.type !== 'message') {
    return `${place} ${event.type} ${at}`;
  }

  const { message } = event;

  return `${place} ${message.role} ${message.role === 'tool' ? message.callId : textOf(message)}`;
}

/** Receipts, endings and who approved what are not in the log, so a chat's next process cannot send them again. */
function withRemembered(entries: KeptEntry[], known: KeptEntry[] = []): KeptEntry[] {
  const isLogged = ({ event }: Entry): boolean => event.type === 'message';
  const before = new Map(known.map((entry) => [identityOf(entry), entry]));
  const sent = new Set(entries.map(identityOf));
  const logged = entries.filter(isLogged);
  // After a rewind, a place holds another message.
  const samePlaces = new Set(
    logged.filter((entry) => before.has(identityOf(entry))).map(({ place }) => place),
  );

  return [
    ...logged.map((entry) => ({
      ...entry,
      approval: entry.approval ?? before.get(identityOf(entry))?.approval,
    })),
    ...known.filter(
      (entry) => !isLogged(entry) && samePlaces.has(entry.place) && !sent.has(identityOf(entry)),
    ),
    ...entries.filter((entry) => !isLogged(entry)),
  ].sort((first, second) => first.place - second.place);
}

export function fromSnapshot(
  known: KeptChat | undefined,
  { chatId, number, turnId, state, entries, canControl }: ChatSnapshot,
  { stream, sentAt }: { stream: string; sentAt: number },
): KeptChat {
  const first = entries[0]?.place ?? 0;
  const joinsUp = known?.lacks !== 'events' && (known?.entries.at(-1)?.place ?? 0) >= first - 1;
  const earlier = (joinsUp && known?.entries.filter(({ place }) => place < first)) || [];

  return {
    id: chatId,
    origin: stream,
    state: state as KeptChat['state'],
    entries: trimmed([...earlier, ...withRemembered(keep(entries, `${stream}.${number}`), known?.entries)]),
    canControl,
    turnId,
    updatedAt: sentAt,
    number,
    follows: number,
  };
}

export function withBatch(chat: KeptChat, batch: Batch, sentAt: number): KeptChat {
  const { number, follows, turnId, entries, isLive } = batch;
  const isNext = number === chat.number + 1;

  if (number <= chat.number) {
    return chat;
  }

  const lacksEvents = chat.lacks === 'events' || follows !== chat.follows;

  if (isLive && (!isNext || chat.lacks)) {
    return { ...chat, lacks: lacksEvents ? 'events' : 'streamed_text' };
  }

  const state = entries.reduce((last, { event }) => reduceChat(last, event) as typeof last, chat.state);
  const lacksText = state.isInTurn && (!isNext || chat.lacks);
  const added = keep(entries, `${chat.origin}.${number}`);

  return {
    ...chat,
    state,
    entries: added.length > 0 ? trimmed([...chat.entries, ...added]) : chat.entries,
    turnId,
    updatedAt: isLive ? chat.updatedAt : sentAt,
    lacks: lacksEvents ? 'events' : lacksText ? 'streamed_text' : undefined,
    number,
    follows: isLive ? chat.follows : number,
  };
}

/** `page` holds every message of its places, so it replaces those that the chat had. */
export function withEarlier(chat: KeptChat, page: Entry[], through: number): KeptChat {
  const later = chat.entries.filter(({ place }) => place > through);

  return { ...chat, entries: [...withRemembered(keep(page, `before.${through}`), chat.entries), ...later] };
}

/** A chat that is open is never dropped. */
export function withoutOldest(chats: KeptChat[], isOpen: (chat: KeptChat) => boolean): KeptChat[] {
  const dropped = chats
    .filter((chat) => !isOpen(chat))
    .sort((first, second) => first.updatedAt - second.updatedAt)
    .slice(0, -MAX_CLOSED_CHATS);

  return chats.filter((chat) => !dropped.includes(chat));
}
