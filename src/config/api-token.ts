/** The token that clients of `banana --api` must show. */
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Directories } from '../platform/environment.ts';
import { readJsonFile } from './json-file.ts';

const TOKEN_BYTES = 16;

const tokenFileSchema = z.looseObject({ token: z.optional(z.string()) });

/** Makes one where there is none. Of two servers that start together, both end up with the same. */
export async function loadApiToken(
  directories: Directories,
): Promise<{ token: string; path: string; isNew: boolean }> {
  const path = join(directories.config, 'token.json');
  const saved = (await readJsonFile(path))?.parse(tokenFileSchema).token;

  if (saved) {
    return { token: saved, path, isNew: false };
  }

  const { updateJsonFile } = await import('./save.ts');
  const made = randomBytes(TOKEN_BYTES).toString('hex');
  let token = made;

  await updateJsonFile(path, (current) => {
    token = current.parse(tokenFileSchema).token || made;

    return [[['token'], token]];
  });

  return { token, path, isNew: token === made };
}
