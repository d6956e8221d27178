import { expect, test } from 'vitest';
import { modelInfo } from '../../src/providers/catalogue/catalogue.ts';
import { billOf } from '../../src/providers/prices.ts';
import { VENDORS } from '../../src/providers/vendors/rows.ts';

const NONE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const MILLION = 1_000_000;

const bill = (model: string, usage: object) =>
  billOf(modelInfo('claude', model).price, { ...NONE, ...usage });

test.each([
  ['claude-opus-4-7', [5, 25, 6.25, 10, 0.5]],
  ['claude-opus-4-6-fast', [30, 150, 37.5, 60, 3]],
  ['claude-sonnet-4-6', [3, 15, 3.75, 6, 0.3]],
  ['claude-haiku-4-5', [1, 5, 1.25, 2, 0.1]],
])('a million tokens of each kind on %s cost the published price', (model, prices) => {
  const kinds = [
    { input: MILLION },
    { output: MILLION },
    { cacheWrite: MILLION },
    { cacheWrite: MILLION, cacheWriteHour: MILLION },
    { cacheRead: MILLION },
  ];

  expect(kinds.map((usage) => bill(model, usage).cost)).toEqual(prices);
});

test('the long-context rate applies to a request past the step, cached tokens included', () => {
  expect(bill('claude-haiku-5-5', { input: 100_000 }).cost).toBeCloseTo(0.01, 10);
  expect(bill('claude-haiku-5-5', { input: 100_000, cacheRead: 100_000 }).cost).toBeCloseTo(0.055, 10);
});

test('savings are the uncached price less the real one, so a write alone is a loss', () => {
  expect(bill('claude-opus-4-7', { cacheRead: MILLION }).savings).toBe(4.5);
  expect(bill('claude-opus-4-7', { cacheWrite: MILLION }).savings).toBe(-1.25);
});

test.each(['claude-next', 'claude-opus-5-5-fast', 'constructor'])(
  'the cost of %s is unknown, never zero',
  (model) => {
    expect(bill(model, { input: 10 })).toEqual({ cost: null, savings: null });
  },
);

test('what a provider says that it charged beats the list price', () => {
  expect(bill('claude-opus-4-7', { input: MILLION, reportedCost: 4 }).cost).toBe(4);
  expect(bill('unlisted', { input: MILLION, reportedCost: 4 }).cost).toBe(4);
});

test.each(['claude', 'openai', 'gemini', 'mistral', 'deepseek', 'kimi'])(
  'every model that %s offers or routes to has a price',
  (id) => {
    const { models = [], auto, guardModel } = VENDORS.find((vendor) => vendor.id === id) ?? {};
    const named = [...models, ...(auto?.candidates ?? []), auto?.router, guardModel];

    expect(named.filter((model) => !modelInfo(id, model ?? '').price)).toEqual([]);
  },
);
