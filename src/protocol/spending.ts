/** Money, summed and put into words. A cost that is not known is never counted as zero. */
import { type Say, sayInEnglish } from './language.ts';
import type { UsageEntry } from './log.ts';
import type { Usage } from './messages.ts';

export interface Spending {
  requests: number;
  usage: Usage;
  /** In dollars, over the requests whose price is known. */
  cost: number;
  savings: number;
  /** How many requests have no known price. */
  unpriced: number;
}

export const NOTHING_SPENT: Spending = {
  requests: 0,
  usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 },
  cost: 0,
  savings: 0,
  unpriced: 0,
};

export function addSpending(total: Spending, { usage, cost, savings }: UsageEntry): Spending {
  return {
    requests: total.requests + 1,
    usage: {
      input: total.usage.input + usage.input,
      cacheRead: total.usage.cacheRead + usage.cacheRead,
      cacheWrite: total.usage.cacheWrite + usage.cacheWrite,
      output: total.usage.output + usage.output,
    },
    cost: total.cost + (cost ?? 0),
    savings: total.savings + (savings ?? 0),
    unpriced: total.unpriced + (cost === null ? 1 : 0),
  };
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.0001 ? '<$0.0001' : `$${amount.toFixed(4)}`;
}

/** Such as `$0.0120`, `unknown` or `$0.0120 + unknown`. */
export function costInWords({ requests, cost, unpriced }: Spending, say: Say = sayInEnglish): string {
  if (unpriced === 0) {
    return dollars(cost);
  }

  return unpriced === requests ? say('unknown') : `${dollars(cost)} + ${say('unknown')}`;
}

export function spendingInWords(spending: Spending, say: Say = sayInEnglish): string {
  const { savings } = spending;
  const cost = say('Cost: {0}.', costInWords(spending, say));
  const cache =
    savings > 0
      ? say('The cache saved {0}.', dollars(savings))
      : say('The cache cost {0} more than it has saved so far.', dollars(-savings));

  return savings === 0 ? cost : `${cost} ${cache}`;
}
