/** Blanks an open chat's old output, long before its window is full, whenever that saves money. */

import { notice, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { figure } from '../../i18n/table.ts';
import { namesTool } from '../../permissions/verdict.ts';
import type { UsageEntry } from '../../protocol/log.ts';
import type { Price } from '../../protocol/models.ts';
import { listCost, promptTokens } from '../../providers/prices.ts';
import { blanksThatPay, type CacheState } from './saving.ts';

const MINUTE_MS = 60_000;
const CLAUDE_CACHE_MS = 5 * MINUTE_MS;
const EXTENDED_CACHE_MS = 60 * MINUTE_MS;
/** Other vendors promise no lifetime, and some keep a prompt for a day. */
const OTHER_CACHE_MS = 24 * 60 * MINUTE_MS;

/** For a billed model whose price is unknown. Only the ratios matter, and these are the common ones. */
const USUAL_PRICE: Price = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 };

/** Undefined where tokens are free. A local server would only lose time, and another program keeps its own context. */
async function priceOf({ models }: ChatContext): Promise<Price | undefined> {
  const { price, billing } = models.active;

  if (models.current.endpoint.server.vendor.wire === 'own' || price?.input === 0) {
    return undefined;
  }

  return price ?? ((await billing?.())?.isBilled ? USUAL_PRICE : undefined);
}

function cacheOf({ chat, models, configuration }: ChatContext, price: Price, last: UsageEntry): CacheState {
  const { provider, model } = models.active.origin;
  const { cacheRead, cacheWrite } = chat.spending.usage;
  const isClaude = model.includes('claude');
  const isHourly = isClaude && Boolean(configuration.settings.useExtendedCache);
  const claudeLifetime = isHourly ? EXTENDED_CACHE_MS : CLAUDE_CACHE_MS;
  const isCold =
    Date.now() - Date.parse(last.at) > (isClaude ? claudeLifetime : OTHER_CACHE_MS) ||
    last.provider !== provider ||
    last.model !== model ||
    chat.prefixChange === 'tools';
  const state = cacheRead + cacheWrite === 0 ? 'none' : 'warm';
  // The first batch brings a new tool. Claude keeps only what was marked, which only its own format lets us do.
  const keepsStart =
    chat.history.batchEnds.length > 0 &&
    (!isClaude || models.current.endpoint.server.vendor.wire === 'anthropic');

  return { price, state: isCold ? 'cold' : state, isHourly, keepsStart };
}

export async function blankWhenCheaper(session: ChatContext, turn: Turn): Promise<void> {
  const { chat, permissionState } = session;
  const { history, lastReplyUsage: last } = chat;
  const canReadBack = !namesTool(permissionState.rules, 'deny', 'search_history');
  const price = await priceOf(session);

  if (!price || !last || !canReadBack) {
    return;
  }

  const before = chat.tokens;
  const reached = history.batchEnds.at(-1);
  const blanks = blanksThatPay(
    {
      messages: history.messages,
      start: history.messages.findLastIndex((each) => each.role === 'tool' && each.callId === reached) + 1,
      tokens: before,
      cached: promptTokens(last.usage),
      scale: chat.gauge.scale,
      // A tier is for one large request, and this is the sum of many.
      spent: listCost({ ...price, tiers: undefined }, chat.spending.usage),
    },
    cacheOf(session, price, last),
  );

  if (blanks.length === 0) {
    return;
  }

  chat.append({ type: 'compaction', cause: 'size', forCost: true, blanks });

  // The tool comes with the first batch, when the cache is rewritten anyway.
  if (!turn.tools.some(({ name }) => name === 'search_history')) {
    await session.prepareTurn(turn);
  }

  turn.emit(
    notice(
      'info',
      turn.say(
        'Trimmed old tool output to save money, from {0} to about {1} tokens. /clean undo brings it back.',
        figure(before),
        figure(chat.tokens),
      ),
    ),
  );
}
