/** Notices when a long prompt that was cached had to be paid for again, and says why. */
import type { UsageEntry } from '../protocol/log.ts';
import type { Price } from '../protocol/models.ts';
import { dollars } from '../protocol/spending.ts';
import { listCost, promptTokens } from '../providers/prices.ts';
import type { Chat } from './log/chat.ts';

/** A smaller loss costs too little to be worth a line. */
const MIN_LOST_TOKENS = 10_000;
const SHORTEST_CACHE_MINUTES = 5;

/** The first part of the request that changed, in the order in which a provider reads it. */
function causeOf(chat: Chat, before: UsageEntry, now: UsageEntry): string {
  const idleMinutes = Math.floor((Date.parse(now.at) - Date.parse(before.at)) / 60_000);

  if (before.provider !== now.provider || before.model !== now.model) {
    return `the model changed from ${before.model} to ${now.model}`;
  }

  if (chat.prefixChange === 'compaction') {
    return 'the conversation was compacted';
  }

  if (chat.prefixChange === 'compaction_undone') {
    return 'a compaction was undone';
  }

  if (chat.prefixChange === 'tools') {
    return 'the list of tools changed';
  }

  if (before.effort !== now.effort) {
    return 'the effort changed';
  }

  if (idleMinutes >= SHORTEST_CACHE_MINUTES) {
    return `${idleMinutes} minutes passed since the last request`;
  }

  return chat.prefixChange === 'rewind'
    ? 'the conversation was rewound'
    : 'the provider dropped it, although nothing in the request changed';
}

/** Call it before `now` is logged. */
export function explainCacheLoss(chat: Chat, now: UsageEntry, price: Price | undefined): string | undefined {
  const before = chat.lastReplyUsage;

  // Blanking to save money has told the user of itself.
  if (!before || chat.prefixChange === 'blanking' || before.usage.cacheRead + before.usage.cacheWrite === 0) {
    return undefined;
  }

  const { usage } = now;
  const reusable = Math.min(promptTokens(before.usage), promptTokens(usage));
  const lost = reusable - usage.cacheRead;

  if (lost < MIN_LOST_TOKENS || lost < reusable / 2) {
    return undefined;
  }

  const input = Math.min(usage.input, promptTokens(usage) - reusable);
  const cacheWrite = promptTokens(usage) - reusable - input;
  const warm = {
    ...usage,
    input,
    cacheWrite,
    cacheRead: reusable,
    cacheWriteHour: Math.min(usage.cacheWriteHour ?? 0, cacheWrite),
  };
  const extra = price
    ? `${dollars(listCost(price, usage) - listCost(price, warm))} extra`
    : 'an unknown amount extra';

  return `The cache was lost because ${causeOf(chat, before, now)}. ${lost.toLocaleString('en')} tokens were read again, which cost ${extra}.`;
}
