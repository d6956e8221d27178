import { join } from 'node:path';
import type { MemoryFile } from './store.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';

/** What the functions of `features/memory/store.ts` work on. */
export function memoryFileOf(configuration: Configuration): MemoryFile {
  return {
    path: join(configuration.directories.config, 'memory.json'),
    keys: (): Promise<string[]> => knownKeys(configuration),
  };
}
