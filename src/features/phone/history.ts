/** A chat's past as the phone's entries: the log's messages, and beside them what only this process knows. */

import { readMessageTimes } from '../../agent/saved-chats/by-id.ts';
import { chatsDirectory } from '../../agent/saved-chats/chat-store.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { tryOr } from '../../platform/fallback.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Message } from '../../protocol/messages.ts';
import type { Entry } from '../../remote/messages.ts';
import { messageOf, type Terms } from './disclosure.ts';

const PAGE_ENTRIES = 100;
const PAGE_CHARACTERS = 200_000;
/** Of one reply and its results, so that a page is never too large to send. The rest is left out. */
const PLACE_CHARACTERS = 1_000_000;
const MAX_UNLOGGED = 200;
const MAX_APPROVALS = 1_000;

/** Whether it counts for an entry's `place`. */
export function isSpoken(message: Message): boolean {
  return message.role === 'assistant' || (message.role === 'user' && !message.note);
}

/** A sub-agent's own event, and what its questions put before the id of a call. */
export function unwrap(event: EngineEvent, prefix = ''): { event: EngineEvent; prefix: string } {
  return event.type === 'child' ? unwrap(event.event, `${prefix}${event.childId}/`) : { event, prefix };
}

export class History {
  /** Receipts, notices, endings and sub-agents' calls, oldest first. */
  private unlogged: Entry[] = [];
  private readonly approvals = new Map<string, Entry['approval']>();

  constructor(
    private readonly session: ChatContext,
    private readonly terms: Terms,
  ) {}

  add(entry: Entry): void {
    const { event, approval } = entry;

    if (event.type !== 'message') {
      this.unlogged = [...this.unlogged, entry].slice(-MAX_UNLOGGED);
    } else if (approval && event.message.role === 'tool') {
      this.approvals.set(event.message.callId, approval);
    }

    if (this.approvals.size > MAX_APPROVALS) {
      this.approvals.delete(this.approvals.keys().next().value ?? '');
    }
  }

  rewind(place: number): void {
    this.unlogged = this.unlogged.filter((entry) => entry.place <= place);
  }

  /** The latest places up to `through`, at least two, so that paging always moves on. */
  page(messages: readonly Message[], through: number): Entry[] {
    const places = this.placesOf(messages).slice(0, Math.max(0, through) + 1);
    const pages: Entry[][] = [];
    let count = 0;
    let size = 0;

    for (const logged of places.reverse()) {
      const place = places.length - 1 - pages.length;
      const entries = [
        ...logged.flatMap(({ message, at }) => this.entryOf(message, at, place)),
        ...this.unlogged.filter((entry) => entry.place === place),
      ];

      let own = 0;
      const fitting = entries.filter((entry) => {
        own += JSON.stringify(entry).length;

        return own <= PLACE_CHARACTERS;
      });

      count += entries.length;
      size += own;

      if (pages.length >= 2 && (count > PAGE_ENTRIES || size > PAGE_CHARACTERS)) {
        break;
      }

      pages.push(fitting);
    }

    return pages.reverse().flat();
  }

  private entryOf(logged: Message, at: number | undefined, place: number): Entry[] {
    const message = messageOf(logged, this.terms);
    const approval = logged.role === 'tool' ? this.approvals.get(logged.callId) : undefined;

    return message ? [{ event: { type: 'message', message }, at, place, approval }] : [];
  }

  private placesOf(messages: readonly Message[]): { message: Message; at?: number }[][] {
    const { chat, configuration } = this.session;
    const read = (): string[] => readMessageTimes(chatsDirectory(configuration.directories), chat.id);
    const times = (messages.length > 0 ? tryOr(read, []) : []).values();
    const places: { message: Message; at?: number }[][] = [[]];
    let at: number | undefined;

    for (const message of messages) {
      at = message.role === 'tool' ? at : Date.parse(times.next().value ?? '') || undefined;

      if (isSpoken(message)) {
        places.push([]);
      }

      places.at(-1)?.push({ message, at });
    }

    return places;
  }
}
