/** The blobs of protected files, which the store keeps only while some undo needs them. */
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { objectPath, SECRETS_FILE } from './objects.ts';
import type { Store } from './store.ts';

export function readSecrets(store: Store): Set<string> {
  const path = store.path(SECRETS_FILE);

  return new Set(existsSync(path) ? readFileSync(path, 'utf8').match(/^[\da-f]{40}$/gm) : []);
}

/** With the half-written copy that a crash may have left. */
function deleteBlob(store: Store, blob: string): void {
  const path = objectPath(store.path(), blob);
  const folder = dirname(path);

  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (name.includes(basename(path))) {
      rmSync(join(folder, name), { force: true });
    }
  }
}

/** Call it under the store's lock, while no turn is running. */
export function keepOnlySecrets(store: Store, kept: ReadonlySet<string>): void {
  const secrets = [...readSecrets(store)];

  for (const blob of secrets.filter((secret) => !kept.has(secret))) {
    deleteBlob(store, blob);
  }

  store.writeText(secrets.filter((secret) => kept.has(secret)).join('\n'), SECRETS_FILE);
}
