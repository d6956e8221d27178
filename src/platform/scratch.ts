import { lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

const KEPT_MS = 7 * 24 * 60 * 60_000;

/** Makes a chat's scratch directory, and removes its siblings that have had no new file for a week. */
export function prepareScratch(directory: string): void {
  const parent = dirname(directory);

  mkdirSync(directory, { recursive: true, mode: 0o700 });

  for (const path of readdirSync(parent).map((name) => join(parent, name))) {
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
