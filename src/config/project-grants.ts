/** "Always allow in this project". Kept by project path in the config directory, where no repository can plant one. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import type { Directories } from '../platform/environment.ts';
import { readJsonFile } from './json-file.ts';

const grantSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('prefix'), prefix: z.string() }),
  z.object({ kind: z.literal('command'), command: z.string(), cwd: z.string() }),
]);

const fileSchema = z.record(z.string(), z.array(grantSchema));

export type ProjectGrant = z.infer<typeof grantSchema>;

function grantsPath(directories: Directories): string {
  return join(directories.config, 'project-grants.json');
}

export async function readProjectGrants(directories: Directories, root: string): Promise<ProjectGrant[]> {
  return (await readJsonFile(grantsPath(directories)))?.parse(fileSchema)[root] ?? [];
}

export async function changeProjectGrants(
  directories: Directories,
  root: string,
  { add = [], remove = [] }: { add?: ProjectGrant[]; remove?: ProjectGrant[] },
): Promise<void> {
  const { updateJsonFile } = await import('./save.ts');

  await updateJsonFile(grantsPath(directories), (current) => {
    const kept = (current.parse(fileSchema)[root] ?? []).filter(
      (grant) => ![...add, ...remove].some((other) => isDeepStrictEqual(other, grant)),
    );

    return [[[root], [...kept, ...add]]];
  });
}
