import type { FeatureServices } from '../../engine/feature.ts';
import type { RememberedFact, Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import { memoryFileOf } from './file.ts';
import { addMemory, deleteMemory, listMemories, type MemoryFile } from './store.ts';

export function createService({ configuration }: FeatureServices): Service<'memory'> {
  function file(): MemoryFile {
    if (configuration.settings.useMemory === false) {
      throw new BananaError('disabled', 'Memory is off. Set "useMemory" to true to use it.');
    }

    return memoryFileOf(configuration);
  }

  return {
    list: async (): Promise<RememberedFact[]> => listMemories(file()),
    add: async ({ fact }): Promise<RememberedFact> => (await addMemory(file(), fact)).memory,
    delete: async ({ id }): Promise<RememberedFact> => deleteMemory(file(), id),
  };
}
