/** Fetches prices and windows from models.dev into the data directory. Only the user's request gets here. */
import { mkdirSync } from 'node:fs';
import * as z from 'zod/mini';
import { productVariable } from '../../platform/environment.ts';
import { writeAtomically } from '../../platform/files.ts';
import {
  type HttpContext,
  isHttp,
  isSuccess,
  readBody,
  requestPage,
  statusOf,
  withTimeLimit,
} from '../../platform/http.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { EFFORTS, type ModelInfo, type Rates } from '../../protocol/models.ts';
import { loadRefreshed, refreshedPath, type Table } from './catalogue.ts';
import { SOURCES } from './sources.ts';

const ADDRESS = 'https://models.dev/api.json';
const MAX_MEGABYTES = 64;
const TIME_LIMIT_SECONDS = 60;
const PRINTABLE_ID = /^[!-~]+$/;

const rate = z.number().check(z.nonnegative());
const tokens = z.catch(z.optional(z.int().check(z.positive())), undefined);
const ratesSchema = z.object({
  input: rate,
  output: rate,
  cache_read: z.optional(rate),
  cache_write: z.optional(rate),
});
const tierSchema = z.extend(ratesSchema, { tier: z.object({ size: z.int().check(z.positive()) }) });

const modelSchema = z.object({
  cost: z.optional(z.extend(ratesSchema, { tiers: z.optional(z.array(tierSchema)) })),
  limit: z.optional(z.object({ context: tokens, input: tokens, output: tokens })),
  modalities: z.optional(z.object({ input: z.array(z.string()) })),
  reasoning: z.optional(z.boolean()),
  reasoning_options: z.catch(
    z.array(z.object({ type: z.string(), values: z.optional(z.array(z.unknown())) })),
    [],
  ),
  tool_call: z.optional(z.boolean()),
});

const providerSchema = z.object({ models: z.record(z.string(), z.unknown()) });

function ratesOf({ input, output, cache_read, cache_write }: z.infer<typeof ratesSchema>): Rates {
  return { input, output, cacheRead: cache_read || undefined, cacheWrite: cache_write || undefined };
}

function infoOf(model: z.infer<typeof modelSchema>): ModelInfo {
  const { cost, limit } = model;
  const levels = model.reasoning_options.find(({ type }) => type === 'effort')?.values;
  const tiers = cost?.tiers
    ?.map((tier) => ({ above: tier.tier.size, ...ratesOf(tier) }))
    .sort((first, second) => first.above - second.above);

  return {
    contextWindow: limit?.input ?? limit?.context,
    maxOutput: limit?.output,
    images: model.modalities?.input.includes('image'),
    reasoning: model.reasoning,
    efforts: levels && EFFORTS.filter((effort) => levels.includes(effort)),
    // A price of 0 may only mean that the source has none, and would let anything past a cap.
    price: cost && cost.input + cost.output > 0 ? { ...ratesOf(cost), tiers } : undefined,
  };
}

/** A row that is not well formed is left out, so that it does not cost the user all the others. */
function modelsIn(provider: unknown): [string, ModelInfo][] {
  const rows = Object.entries(providerSchema.safeParse(provider).data?.models ?? {});

  return rows.flatMap(([id, row]): [string, ModelInfo][] => {
    const model = modelSchema.safeParse(row).data;

    return model && model.tool_call !== false && PRINTABLE_ID.test(id) ? [[id, infoOf(model)]] : [];
  });
}

async function download(url: URL, context: HttpContext): Promise<Record<string, unknown> | null> {
  const response = await requestPage({ url }, context);

  if (!isSuccess(response)) {
    response.destroy();

    throw new Error(`${url.host} answered ${statusOf(response)}.`);
  }

  const text = new TextDecoder().decode(await readBody(response, url, MAX_MEGABYTES));

  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`The answer from ${url.host} is not JSON.`);
  }
}

/** Resolves to how many models were saved, and where. After a failure the table in use is as it was. */
export async function refreshCatalogue(
  dataDirectory: string,
  { env, signal }: HttpContext,
): Promise<{ count: number; path: string }> {
  const url = URL.parse(productVariable(env, 'MODELS_URL') ?? ADDRESS);
  const path = refreshedPath(dataDirectory);

  if (!isHttp(url)) {
    throw new BananaError('config', 'BANANA_MODELS_URL is not an http:// or https:// address.');
  }

  try {
    const document = await withTimeLimit('The download', TIME_LIMIT_SECONDS, signal, (limit) =>
      download(url, { env, signal: limit }),
    );
    const providers = Object.fromEntries(
      Object.entries(SOURCES).map(([id, { modelsDev = [] }]) => [
        id,
        Object.fromEntries(modelsDev.flatMap((name) => modelsIn(document?.[name]))),
      ]),
    );
    const models = Object.values(providers).flatMap((rows) => Object.values(rows));
    const table: Table = { date: new Date().toISOString().slice(0, 10), providers };

    if (!models.some(({ price }) => price)) {
      throw new Error(`The answer from ${url.host} holds no prices for Banana's providers.`);
    }

    mkdirSync(dataDirectory, { recursive: true, mode: 0o700 });
    writeAtomically(path, JSON.stringify(table));
    loadRefreshed(dataDirectory);

    return { count: models.length, path };
  } catch (error) {
    throw new BananaError('unavailable', `${messageOf(error)} The prices in use are unchanged.`);
  }
}
