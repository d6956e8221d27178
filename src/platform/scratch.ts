import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathsIn } from './paths.ts';

const KEPT_MS = 7 * 24 * 60 * 60_000;

/** Makes a chat's scratch directory, and removes its siblings that have had no new file for a week. */
export function prepareScratch(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });

  for (const path of pathsIn(dirname(directory))) {
    try {
      const status = lstatSync(path);

      if (path !== directory && status.isDirectory() && Date.now() - status.mtimeMs > KEPT_MS) {
        rmSync(path, { recursive: true, force: true });
      }
    } catch {
      // Another process got there first, or a later call will.
    }
  }
}
