/**
 * Decides when blanking old output saves money. Keeping output costs a little at every request, and blanking costs
 * one rewrite of the cache. Nobody knows how long a chat will go on, so a batch is blanked once keeping it has cost
 * as much as the rewrite would.
 */

import { withBlanks } from '../../agent/log/history.ts';
import { sizeOf, sizeOfAll } from '../../agent/log/size.ts';
import type { Compaction } from '../../protocol/log.ts';
import type { Message } from '../../protocol/messages.ts';
import type { Price } from '../../protocol/models.ts';
import { listCost } from '../../providers/prices.ts';
import { blank, isBlankable } from './plan.ts';

/** The promised 20,000, and a tenth more, since sizes are estimates. */
const RECENT_TOKENS = 22_000;
const MIN_BATCH_TOKENS = 2000;
/** Output stays for at least this many requests, on average, after it has left the recent part: it may be in use. */
const MIN_WAIT_REQUESTS = 5;
/** A rewrite may cost this share of the chat's bill so far, which bounds the loss if the chat ends right after. */
const MAX_STAKE_SHARE = 0.1;

export interface CacheState {
  price: Price;
  /** `cold`: the next request writes it all anyway. `none`: the provider has no cache. */
  state: 'warm' | 'cold' | 'none';
  /** Whether it is written for an hour, at a higher price. */
  isHourly: boolean;
  /** Whether what comes before the batch stays cached. */
  keepsStart: boolean;
}

export interface ChatCosts {
  messages: readonly Message[];
  /** The index of the first message that no earlier batch has reached. */
  start: number;
  /** The size of the next request, and how much of it the last one has cached, in the provider's tokens. */
  tokens: number;
  cached: number;
  /** The provider's tokens for each estimated one. */
  scale: number;
  /** At the cache's `price`. */
  spent: number;
}

interface Batch {
  blanks: Compaction['blanks'];
  /** In estimated tokens. */
  freed: number;
  /** For how many requests the freed tokens have been old enough to blank, on average. */
  waited: number;
}

/** Reasoning does not count towards the recent part, since blanking drops it. */
function lastingSize(message: Message): number {
  return message.role === 'assistant'
    ? sizeOf({ ...message, content: message.content.filter((part) => part.type !== 'reasoning') })
    : sizeOf(message);
}

/** Plays the requests over again, each with its own recent part, to learn when each result left that. */
function batchOf(messages: readonly Message[]): Batch {
  const batch: Batch = { blanks: [], freed: 0, waited: 0 };
  const sizes = messages.map(lastingSize);
  let oldest = 0;
  let recent = 0;
  let tokenRequests = 0;

  for (const [index, size] of sizes.entries()) {
    const isEndOfRequest = (messages[index + 1]?.role ?? 'assistant') === 'assistant';

    recent += size;

    if (!isEndOfRequest) {
      continue;
    }

    // A reply and its results leave together, and the model has yet to read the latest.
    for (let end = endOfStep(messages, oldest); end <= index; end = endOfStep(messages, oldest)) {
      const stepSize = sizes.slice(oldest, end).reduce((sum, each) => sum + each, 0);

      if (recent - stepSize < RECENT_TOKENS) {
        break;
      }

      const results = messages.slice(oldest, end).filter((message) => message.role === 'tool');
      const blanks = results.filter(isBlankable).map(blank);

      batch.blanks.push(...blanks);
      batch.freed += sizeOfAll(results) - sizeOfAll(withBlanks(results, blanks));
      recent -= stepSize;
      oldest = end;
    }

    tokenRequests += batch.freed;
  }

  return { ...batch, waited: tokenRequests / batch.freed - 1 };
}

function endOfStep(messages: readonly Message[], start: number): number {
  let end = start + 1;

  while (end < messages.length && messages[end]?.role !== 'assistant') {
    end += 1;
  }

  return end;
}

function costOf({ price, state, isHourly }: CacheState, tokens: number, cached: number): number {
  const cacheRead = Math.max(0, Math.min(tokens, cached));
  const cacheWrite = tokens - cacheRead;

  return listCost(
    price,
    state === 'none'
      ? { input: tokens, output: 0, cacheRead: 0, cacheWrite: 0 }
      : { input: 0, output: 0, cacheRead, cacheWrite, cacheWriteHour: isHourly ? cacheWrite : 0 },
  );
}

/** Empty while it is cheaper to keep everything. */
export function blanksThatPay(chat: ChatCosts, cache: CacheState): Compaction['blanks'] {
  const { tokens, cached, scale, spent } = chat;
  const open = chat.messages.slice(chat.start);
  const { blanks, freed, waited } = batchOf(open);

  if (freed < MIN_BATCH_TOKENS || cache.state === 'cold') {
    return freed < MIN_BATCH_TOKENS ? [] : blanks;
  }

  const after = tokens - freed * scale;
  const untouched = cache.keepsStart ? tokens - sizeOfAll(open) * scale : 0;
  const rewrite = costOf(cache, after, untouched) - costOf(cache, tokens, cached);
  const savedPerRequest = costOf(cache, tokens, tokens) - costOf(cache, after, after);
  const isDue = waited >= MIN_WAIT_REQUESTS && savedPerRequest > 0 && waited * savedPerRequest >= rewrite;

  return isDue && rewrite <= spent * MAX_STAKE_SHARE ? blanks : [];
}
