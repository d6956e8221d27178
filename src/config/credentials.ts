/** Keys by provider id, kept apart from `config.json` so that file can be shared. */
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Directories } from '../platform/environment.ts';
import { readJsonFile } from './json-file.ts';

const credentialsSchema = z.record(z.string(), z.optional(z.looseObject({ apiKey: z.optional(z.string()) })));

export function credentialsPath(directories: Directories): string {
  return join(directories.config, 'credentials.json');
}

export async function readSavedKeys(directories: Directories): Promise<z.infer<typeof credentialsSchema>> {
  return (await readJsonFile(credentialsPath(directories)))?.parse(credentialsSchema) ?? {};
}

export async function saveKey(directories: Directories, provider: string, apiKey: string): Promise<void> {
  const { updateJsonFile } = await import('./save.ts');

  await updateJsonFile(credentialsPath(directories), () => [[[provider, 'apiKey'], apiKey]]);
}
