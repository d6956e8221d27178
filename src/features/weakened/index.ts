import type { ChatFeature, Feature } from '../../engine/feature.ts';
import type { Receipt } from '../../protocol/receipt.ts';

export const loadWeakened = (): Promise<typeof import('./changes.ts')> => import('./changes.ts');

/** Flags in the receipt the tests and checks that a turn made weaker. */
export function weakenedFeature(): Feature {
  const chatFeature: ChatFeature = {
    async addToReceipt({ journal, say }): Promise<Partial<Receipt> | undefined> {
      const weakened = await journal.readChanges(async (changes, readBlob) =>
        (await loadWeakened()).weakenedBy(changes, readBlob, say),
      );

      return weakened?.length ? { weakened } : undefined;
    },
  };

  return { attach: () => chatFeature };
}
