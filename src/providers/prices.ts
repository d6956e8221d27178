/** What a request cost, from the usage that the provider reported. */
import type { Usage } from '../protocol/messages.ts';
import type { Price } from '../protocol/models.ts';

const TOKENS_PER_RATE = 1_000_000;

/** As a multiple of the input rate. */
const ONE_HOUR_WRITE = 2;

export function promptTokens({ input, cacheRead, cacheWrite }: Usage): number {
  return input + cacheRead + cacheWrite;
}

/** In dollars. */
export function listCost(price: Price, usage: Usage): number {
  const rates = price.tiers?.findLast((tier) => promptTokens(usage) > tier.above) ?? price;
  const { cacheWriteHour = 0 } = usage;
  const cost =
    usage.input * rates.input +
    usage.output * rates.output +
    usage.cacheRead * (rates.cacheRead ?? rates.input) +
    (usage.cacheWrite - cacheWriteHour) * (rates.cacheWrite ?? rates.input) +
    cacheWriteHour * rates.input * ONE_HOUR_WRITE;

  return cost / TOKENS_PER_RATE;
}

/** `null` is unknown. Savings are the price without a cache, less the real one, so a write makes them negative. */
export function billOf(
  price: Price | undefined,
  usage: Usage,
): { cost: number | null; savings: number | null } {
  if (!price) {
    return { cost: usage.reportedCost ?? null, savings: null };
  }

  const listed = listCost(price, usage);
  const uncached = listCost(price, {
    input: promptTokens(usage),
    output: usage.output,
    cacheRead: 0,
    cacheWrite: 0,
  });

  return { cost: usage.reportedCost ?? listed, savings: uncached - listed };
}
