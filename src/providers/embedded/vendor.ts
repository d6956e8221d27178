/** The embedded provider, and the models that it recommends. */
import type { Vendor } from '../provider.ts';

const GIBIBYTE = 2 ** 30;

interface Recommendation {
  model: string;
  downloadBytes: number;
}

const SMALLEST: Recommendation = { model: 'unsloth/Qwen3.5-2B-GGUF:Q4_K_M', downloadBytes: 1_280_835_840 };

/**
 * All are Apache-2.0 and trained to call tools, and their contexts need little memory. Each threshold is
 * below the size that machines are sold as, since the system reports less.
 */
const LARGER: readonly (Recommendation & { fromGibibytes: number })[] = [
  { fromGibibytes: 44, model: 'unsloth/Qwen3.6-35B-A3B-GGUF:UD-Q4_K_M', downloadBytes: 22_134_528_992 },
  { fromGibibytes: 14, model: 'unsloth/Qwen3.5-9B-GGUF:Q4_K_M', downloadBytes: 5_680_522_464 },
  { fromGibibytes: 7, model: 'unsloth/Qwen3.5-4B-GGUF:Q4_K_M', downloadBytes: 2_740_937_888 },
];

const RECOMMENDED_MODELS: readonly string[] = [...LARGER.toReversed(), SMALLEST].map(({ model }) => model);

/** The strongest model whose weights leave about half of `memoryBytes` for everything else. */
export function recommendModel(memoryBytes: number): Recommendation {
  const { model, downloadBytes } =
    LARGER.find(({ fromGibibytes }) => memoryBytes >= fromGibibytes * GIBIBYTE) ?? SMALLEST;

  return { model, downloadBytes };
}

export const EMBEDDED: Vendor = {
  id: 'local',
  name: 'Local model',
  wire: 'own',
  load: () => import('./adapter.ts'),
  needsKey: false,
  isLocal: true,
  isEmbedded: true,
  models: RECOMMENDED_MODELS,
};
