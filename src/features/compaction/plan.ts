/** Decides what a compaction keeps. `room` is how large the conversation may grow, in estimated tokens. */

import { shorten } from '../../agent/log/excerpt.ts';
import { startsTurn } from '../../agent/log/history.ts';
import { sizeOf, sizeOfAll } from '../../agent/log/size.ts';
import type { Compaction } from '../../protocol/log.ts';
import { callsOf, type Message, type ToolMessage, textOf } from '../../protocol/messages.ts';

export const SKILL_TOOL = 'activate_skill';

const RECENT_SHARE = 0.25;
const MAX_RECENT_TOKENS = 40_000;
/** For the results that the model has not read yet, and again for the reply that asked for them. */
const UNREAD_SHARE = 0.4;
/** Its stand-in would be nearly as long. */
const MIN_BLANKED_TOKENS = 100;
const KEPT_OF_FAILURE_TOKENS = 50;

export interface CompactionPlan {
  /** The index of the first message that stays as it is. It is never a result. */
  cut: number;
  /** For the results before the cut. */
  blanks: Compaction['blanks'];
  /** For new results that are too large to be read whole. */
  excerpts: Compaction['blanks'];
}

function resultsIn(messages: readonly Message[]): ToolMessage[] {
  return messages.filter((message) => message.role === 'tool');
}

function whereToRead({ callId }: ToolMessage): string {
  return `search_history with id "${callId}" returns it`;
}

export function blank(result: ToolMessage): CompactionPlan['blanks'][number] {
  const removed = `[This output was removed to save room; ${whereToRead(result)}.]`;
  const cause = result.isError ? `\n${shorten(textOf(result), KEPT_OF_FAILURE_TOKENS)}` : '';

  return { callId: result.callId, text: removed + cause };
}

export function isBlankable(result: ToolMessage): boolean {
  return (
    sizeOf(result) > MIN_BLANKED_TOKENS + (result.isError ? KEPT_OF_FAILURE_TOKENS : 0) &&
    result.name !== SKILL_TOOL &&
    !result.userSaid
  );
}

/** The small ones stay whole, and the large ones share what is left. */
function excerptsOf(results: ToolMessage[], budget: number): CompactionPlan['excerpts'] {
  let left = budget;

  return results
    .toSorted((first, second) => sizeOf(first) - sizeOf(second))
    .flatMap((result, index) => {
      const share = Math.max(MIN_BLANKED_TOKENS, left / (results.length - index));
      const gap = `left out, since the context window is small; ${whereToRead(result)}`;
      const images = result.content.some((part) => part.type === 'image') ? '\n[The image did not fit.]' : '';

      left -= Math.min(share, sizeOf(result));

      return sizeOf(result) <= share
        ? []
        : { callId: result.callId, text: shorten(textOf(result), share, gap) + images };
    });
}

/** Where the part begins that the model has yet to answer: the user's new message, or the step under way. */
function startOfUnread(messages: readonly Message[], room: number): number {
  const start = messages.findLastIndex((message) => message.role === 'assistant' || startsTurn(message));
  const message = messages[start];

  if (message?.role !== 'assistant') {
    return start < 0 ? messages.length : start;
  }

  const calls = callsOf(message);
  const size = sizeOf({ ...message, content: message.content.filter((part) => part.type !== 'reasoning') });

  return calls.length > 0 && size <= room * UNREAD_SHARE ? start : start + 1 + calls.length;
}

/** `messages` are those after any earlier summary. Between turns, nothing is waiting for an answer. */
export function planCompaction(
  messages: readonly Message[],
  room: number,
  isInTurn: boolean,
): CompactionPlan {
  let cut = isInTurn ? startOfUnread(messages, room) : messages.length;
  const unread = messages.slice(cut);
  let left = Math.min(MAX_RECENT_TOKENS, room * RECENT_SHARE) - sizeOfAll(unread);

  for (const [index, message] of [...messages.slice(0, cut).entries()].reverse()) {
    left -= sizeOf(message);

    if (left < 0) {
      break;
    }

    cut = message.role === 'tool' ? cut : index;
  }

  return {
    cut,
    blanks: resultsIn(messages.slice(0, cut)).filter(isBlankable).map(blank),
    excerpts: excerptsOf(resultsIn(unread), room * UNREAD_SHARE),
  };
}
