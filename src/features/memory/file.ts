import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import type { MemoryFile } from './store.ts';

/** What the functions of `features/memory/store.ts` work on. */
export function memoryFileOf(configuration: Configuration): MemoryFile {
  return {
    path: join(configuration.directories.config, 'memory.json'),
    keys: (): Promise<string[]> => knownKeys(configuration),
  };
}

/** Those that Banana Code left from the repository's root down to the workspace. They are only read. */
export function projectMemoryPaths({ origin }: Configuration): string[] {
  return foldersDownTo(origin)
    .map((folder) => join(folder, '.banana', 'project-memory.json'))
    .filter((path) => existsSync(path));
}
