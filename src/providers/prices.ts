/** What requests cost. Prices are from the model data of @earendil-works/pi-ai 1.10.0 (MIT), dated 2026-12-11. */
import type { Usage } from '../protocol/messages.ts';

/** In dollars per million tokens. */
interface Price {
  input: number;
  output: number;
  cacheRead: number;
  /** Every rate is multiplied by `factor` for a request with more input tokens than `above`. */
  longContext?: { above: number; factor: number };
}

export interface UsageRecord {
  provider: string;
  model: string;
  usage: Usage;
}

const OPUS_4: Price = { input: 5, output: 25, cacheRead: 0.5 };

const CLAUDE_PRICES = new Map<string, Price>([
  ['claude-fable-5', { input: 10, output: 50, cacheRead: 1 }],
  ['claude-fable-5-1', { input: 10, output: 50, cacheRead: 0.25 }],
  ['claude-fable-5-2', { input: 8, output: 40, cacheRead: 0.2 }],
  ['claude-haiku-4-5', { input: 1, output: 5, cacheRead: 0.1 }],
  [
    'claude-haiku-5-5',
    { input: 0.1, output: 0.5, cacheRead: 0.01, longContext: { above: 100_000, factor: 5 } },
  ],
  ['claude-opus-4-5', OPUS_4],
  ['claude-opus-4-6', OPUS_4],
  ['claude-opus-4-7', OPUS_4],
  ['claude-opus-4-8', OPUS_4],
  ['claude-opus-5', OPUS_4],
  ['claude-opus-5-5', { input: 4, output: 20, cacheRead: 0.2 }],
  ['claude-sonnet-4-6', { input: 3, output: 15, cacheRead: 0.3 }],
  ['claude-sonnet-5', { input: 2, output: 10, cacheRead: 0.2 }],
  ['claude-sonnet-5-5', { input: 2, output: 10, cacheRead: 0.1 }],
]);

/** The price of a cache write, as a multiple of the input price. */
const FIVE_MINUTE_WRITE = 1.25;
const ONE_HOUR_WRITE = 2;

function costOfRequest({ provider, model, usage }: UsageRecord): number | null {
  const price = provider === 'claude' ? CLAUDE_PRICES.get(model.replace(/-\d{8}$/, '')) : undefined;

  if (!price) {
    return null;
  }

  const { input, output, cacheRead, cacheWrite, cacheWriteHour = 0 } = usage;
  const writes = (cacheWrite - cacheWriteHour) * FIVE_MINUTE_WRITE + cacheWriteHour * ONE_HOUR_WRITE;
  const { above = Number.POSITIVE_INFINITY, factor = 1 } = price.longContext ?? {};
  const cost = (input + writes) * price.input + cacheRead * price.cacheRead + output * price.output;

  return (cost * (input + cacheRead + cacheWrite > above ? factor : 1)) / 1_000_000;
}

/** In dollars. `null` when any model's price is unknown, or when the provider reported no usage at all. */
export function costOf(records: readonly UsageRecord[]): number | null {
  const costs = records.map(costOfRequest);
  const known = costs.filter((cost) => cost !== null);

  return known.length > 0 && known.length === costs.length ? known.reduce((sum, cost) => sum + cost) : null;
}
