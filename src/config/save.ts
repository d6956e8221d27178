/** Changes keys of a JSON file. Comments, layout and every other key survive. */

import { mkdir, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser/lib/esm/main.js';
import { lock } from 'proper-lockfile';
import { writeAtomically } from '../platform/files.ts';
import { BananaError, messageOf } from '../protocol/errors.ts';
import { JsonDocument, type KeyPath } from './json-document.ts';
import { readSettingsText } from './json-file.ts';

/** Long enough to outwait a lock that a killed process left behind. */
const LOCK_OPTIONS = {
  realpath: false,
  stale: 10_000,
  retries: { retries: 300, minTimeout: 10, maxTimeout: 100 },
};

/** An undefined value removes the key. */
export type Change = [keyPath: KeyPath, value: unknown];

/** Replaces a file, owner-only. `rewrite` runs under a lock, so no other process's update is lost. */
export async function rewriteFile(path: string, rewrite: () => string | Promise<string>): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });

    // A dotfile manager's symlink stays a symlink.
    const target = await realpath(path).catch(() => path);
    const release = await lock(target, LOCK_OPTIONS);

    try {
      writeAtomically(target, await rewrite());
    } finally {
      await release();
    }
  } catch (error) {
    throw error instanceof BananaError
      ? error
      : new BananaError('storage', `Cannot save ${path}: ${messageOf(error)}.`);
  }
}

/** `decide` sees the file as it is under the lock. */
export function updateJsonFile(
  path: string,
  decide: (current: JsonDocument) => Change[] | Promise<Change[]>,
): Promise<void> {
  return rewriteFile(path, async () => {
    const text = readSettingsText(path) ?? '{}\n';
    const changed = (await decide(new JsonDocument(path, text))).reduce(applyChange, text);

    // An edit that broke the syntax must never reach the disk.
    new JsonDocument(path, changed);

    return changed;
  });
}

function applyChange(text: string, [keyPath, value]: Change): string {
  const formattingOptions = { insertSpaces: true, tabSize: 2 };

  return applyEdits(text, modify(text, keyPath, value, { formattingOptions }));
}
