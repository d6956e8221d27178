import { expect, test } from 'vitest';
import { costOf } from '../../src/providers/prices.ts';

const NONE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const MILLION = 1_000_000;

const claude = (model: string, usage: object) => ({
  provider: 'claude',
  model,
  usage: { ...NONE, ...usage },
});

test.each([
  ['claude-opus-4-7', [5, 25, 6.25, 10, 0.5]],
  ['claude-sonnet-4-6', [3, 15, 3.75, 6, 0.3]],
  ['claude-haiku-4-5-20251001', [1, 5, 1.25, 2, 0.1]],
])('a million tokens of each kind on %s cost the published price', (model, prices) => {
  const kinds = [
    { input: MILLION },
    { output: MILLION },
    { cacheWrite: MILLION },
    { cacheWrite: MILLION, cacheWriteHour: MILLION },
    { cacheRead: MILLION },
  ];

  expect(kinds.map((usage) => costOf([claude(model, usage)]))).toEqual(prices);
});

test('the long-context rate applies to a request past the step, cached tokens included', () => {
  const short = claude('claude-haiku-5-5', { input: 100_000 });
  const long = claude('claude-haiku-5-5', { input: 100_000, cacheRead: 100_000 });

  expect(costOf([short, long])).toBeCloseTo(0.01 + 0.055, 10);
});

test('a cost that cannot be known is unknown, never zero or a part of the sum', () => {
  const known = claude('claude-opus-4-7', { input: 10 });

  expect(costOf([known, claude('claude-next', { input: 10 })])).toBeNull();
  expect(costOf([{ ...known, provider: 'llm-server' }])).toBeNull();
  expect(costOf([])).toBeNull();
});
