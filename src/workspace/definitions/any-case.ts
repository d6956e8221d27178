import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The paths of a folder's entries that have this name in any letter case, the exact spelling first. */
export function entriesNamed(folder: string, name: string): string[] {
  try {
    return readdirSync(folder)
      .filter((entry) => entry.toLowerCase() === name.toLowerCase())
      .sort((first, second) => Number(second === name) - Number(first === name))
      .map((entry) => join(folder, entry));
  } catch {
    // It is no folder, or one that cannot be listed.
    return [];
  }
}
