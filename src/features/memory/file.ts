import { join } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { MemoryFile } from './store.ts';

/** What the functions of `features/memory/store.ts` work on. */
export function memoryFileOf(configuration: Configuration): MemoryFile {
  return {
    path: join(configuration.directories.config, 'memory.json'),
    keys: (): Promise<string[]> => knownKeys(configuration),
  };
}
