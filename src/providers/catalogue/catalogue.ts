/** Prices, windows and effort levels: the bundled table, and over it the one that the user last fetched. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { type ModelInfo, modelInfoSchema, type Price } from '../../protocol/models.ts';
import generated from './models.json' with { type: 'json' };

/** A row is checked only when it is used, which keeps a start quick. */
const tableSchema = z.object({
  /** The day it was made, as `2026-12-30`. */
  date: z.string(),
  providers: z.record(z.string(), z.record(z.string(), z.unknown())),
});

export type Table = z.infer<typeof tableSchema>;

const BUNDLED: Table = generated;

/** Anthropic has published a fast-mode price for this model alone. */
const FAST_PRICES: Record<string, Price> = {
  'claude-opus-4-6': { input: 30, output: 150, cacheRead: 3, cacheWrite: 37.5 },
};

/** By data directory. */
const refreshedTables = new Map<string, Table | undefined>();

export function refreshedPath(dataDirectory: string): string {
  return join(dataDirectory, 'models.json');
}

/** The file can be fetched again, so one that is absent or damaged only leaves the bundled table in use. */
export function loadRefreshed(dataDirectory: string): void {
  try {
    const text = readFileSync(refreshedPath(dataDirectory), 'utf8');

    refreshedTables.set(dataDirectory, tableSchema.parse(JSON.parse(text)));
  } catch {
    refreshedTables.set(dataDirectory, undefined);
  }
}

function refreshedIn(dataDirectory: string | undefined): Table | undefined {
  if (dataDirectory === undefined) {
    return undefined;
  }

  if (!refreshedTables.has(dataDirectory)) {
    loadRefreshed(dataDirectory);
  }

  return refreshedTables.get(dataDirectory);
}

function rowIn(table: Table | undefined, provider: string, model: string): unknown {
  const models = table?.providers[provider] ?? {};

  return Object.hasOwn(models, model) ? models[model] : undefined;
}

function listed(provider: string, model: string, dataDirectory: string | undefined): ModelInfo {
  const table = refreshedIn(dataDirectory);
  const bundled = rowIn(BUNDLED, provider, model) as ModelInfo | undefined;
  const fetched = table && modelInfoSchema.safeParse(rowIn(table, provider, model)).data;

  // After an upgrade the bundled table may be the newer one.
  if (!table || !fetched || table.date < BUNDLED.date) {
    return { ...fetched, ...bundled };
  }

  const { price, contextWindow } = fetched;

  // The other fields shape a request, so those that were tested with this release stay.
  return { ...fetched, ...bundled, ...(price && { price }), ...(contextWindow && { contextWindow }) };
}

export function cataloguedModels(provider: string, dataDirectory?: string): string[] {
  return Object.keys({ ...BUNDLED.providers[provider], ...refreshedIn(dataDirectory)?.providers[provider] });
}

/** A model that is not listed gives an empty answer, and still works. */
export function modelInfo(provider: string, model: string, dataDirectory?: string): ModelInfo {
  if (provider === 'claude' && model.endsWith('-fast')) {
    const base = model.slice(0, -'-fast'.length);

    return { ...listed(provider, base, dataDirectory), price: FAST_PRICES[base] };
  }

  return listed(provider, model, dataDirectory);
}
