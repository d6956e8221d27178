/** The blobs of protected files, which the store keeps only while some undo needs them. */

import { rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { readIfPresent } from '../../platform/files.ts';
import { pathsIn } from '../../platform/paths.ts';
import { objectPath, SECRETS_FILE } from './objects.ts';
import { keepInPacks } from './packing.ts';
import type { Store } from './store.ts';

export function readSecrets(store: Store): Set<string> {
  return new Set(readIfPresent(store.path(SECRETS_FILE))?.match(/^[\da-f]{40}$/gm));
}

/** With the half-written copy that a crash may have left. */
function deleteBlob(store: Store, blob: string): void {
  const path = objectPath(store.path(), blob);

  for (const copy of pathsIn(dirname(path)).filter((each) => basename(each).includes(basename(path)))) {
    rmSync(copy, { force: true });
  }
}

/** Call it under the store's lock, while no turn is running. */
export async function keepOnlySecrets(store: Store, kept: ReadonlySet<string>): Promise<void> {
  const secrets = [...readSecrets(store)];
  const dropped = new Set(secrets.filter((secret) => !kept.has(secret)));

  for (const blob of dropped) {
    deleteBlob(store, blob);
  }

  // A file may have been packed before it was protected.
  await keepInPacks(store, (blob) => !dropped.has(blob));

  store.writeText(secrets.filter((secret) => kept.has(secret)).join('\n'), SECRETS_FILE);
}
