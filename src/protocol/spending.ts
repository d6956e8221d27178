/** Money, summed and put into words. A cost that is not known is never counted as zero. */
import { type Say, sayInEnglish } from '../i18n/language.ts';
import type { Usage } from './messages.ts';

export interface Spending {
  requests: number;
  usage: Usage;
  /** In dollars, over the requests whose price is known. */
  cost: number;
  savings: number;
  /** How many requests have no known price. */
  unpriced: number;
  /** How many requests were not counted by their provider, so that their tokens and cost are estimates. */
  estimated: number;
}

/** What one piece of work cost. */
export interface Cost {
  /** In US dollars. Null when a model's price is not known. */
  cost: number | null;
  costIsEstimate?: true;
}

export const NOTHING_SPENT: Spending = {
  requests: 0,
  usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 },
  cost: 0,
  savings: 0,
  unpriced: 0,
  estimated: 0,
};

/** What one request used and cost. */
interface Charge {
  usage: Usage;
  estimate?: Usage;
  cost: number | null;
  savings: number | null;
}

export function addSpending(total: Spending, entry: Charge): Spending {
  const { estimate, cost, savings } = entry;
  const usage = estimate ?? entry.usage;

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
    estimated: total.estimated + (estimate ? 1 : 0),
  };
}

export function costSince(before: Spending, now: Spending): Cost {
  if (now.unpriced > before.unpriced) {
    return { cost: null };
  }

  return { cost: now.cost - before.cost, ...(now.estimated > before.estimated && { costIsEstimate: true }) };
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.0001 ? '<$0.0001' : `$${amount.toFixed(4)}`;
}

export function amountInWords(
  amount: number,
  isEstimate: boolean | undefined,
  say: Say = sayInEnglish,
): string {
  return isEstimate ? say('{0} (estimated)', dollars(amount)) : dollars(amount);
}

/** Such as `$0.0120`, `$0.0120 (estimated)`, `unknown` or `$0.0120 + unknown`. */
export function costInWords(
  { requests, cost, unpriced, estimated }: Spending,
  say: Say = sayInEnglish,
): string {
  const known = amountInWords(cost, estimated > 0, say);

  if (unpriced === 0) {
    return known;
  }

  return unpriced === requests ? say('unknown') : `${known} + ${say('unknown')}`;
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
