import type { ModelInfo, Price } from '../../protocol/models.ts';
import generated from './models.json' with { type: 'json' };

const MODELS = generated.providers as Record<string, Record<string, ModelInfo> | undefined>;

/** Anthropic has published a fast-mode price for this model alone. */
const FAST_PRICES: Record<string, Price> = {
  'claude-opus-4-6': { input: 30, output: 150, cacheRead: 3, cacheWrite: 37.5 },
};

function listed(provider: string, model: string): ModelInfo | undefined {
  const models = MODELS[provider] ?? {};

  return Object.hasOwn(models, model) ? models[model] : undefined;
}

export function cataloguedModels(provider: string): string[] {
  return Object.keys(MODELS[provider] ?? {});
}

/** A model that is not listed gives an empty answer, and still works. */
export function modelInfo(provider: string, model: string): ModelInfo {
  if (provider === 'claude' && model.endsWith('-fast')) {
    const base = model.slice(0, -'-fast'.length);

    return { ...listed(provider, base), price: FAST_PRICES[base] };
  }

  return listed(provider, model) ?? {};
}
