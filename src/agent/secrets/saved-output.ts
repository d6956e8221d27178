import { readFile, rm, writeFile } from 'node:fs/promises';
import { concealKeys } from './concealment.ts';

/** Hides the secrets in a file of saved output. One that cannot be rewritten is removed. */
export async function concealFile(path: string, keys: readonly string[]): Promise<void> {
  try {
    const text = await readFile(path, 'utf8');
    const hidden = concealKeys(text, keys);

    if (hidden !== text) {
      await writeFile(path, hidden);
    }
  } catch {
    await rm(path, { force: true });
  }
}
