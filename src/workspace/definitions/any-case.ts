import { join } from 'node:path';
import { namesIn } from '../../platform/paths.ts';

/** The paths of a folder's entries that have this name in any letter case, the exact spelling first. */
export function entriesNamed(folder: string, name: string): string[] {
  return namesIn(folder)
    .filter((entry) => entry.toLowerCase() === name.toLowerCase())
    .sort((first, second) => Number(second === name) - Number(first === name))
    .map((entry) => join(folder, entry));
}
