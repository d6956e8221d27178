import type { Dirent } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { requireExisting } from './existing.ts';

const MAX_ENTRIES = 500;

/** One level of a directory: directories first, then the rest, each by name. */
export async function listingOf(target: Target): Promise<string> {
  if (!requireExisting(target).isDirectory()) {
    throw new Error(`${target.name} is not a directory. Use read_file to see it.`);
  }

  const entries = await readdir(target.path, { withFileTypes: true });
  const leftOut = entries.length - MAX_ENTRIES;

  entries.sort(
    (first, second) =>
      Number(second.isDirectory()) - Number(first.isDirectory()) || (first.name < second.name ? -1 : 1),
  );

  const lines = await Promise.all(entries.slice(0, MAX_ENTRIES).map((entry) => labelOf(target.path, entry)));

  return joinLines(
    ...lines,
    lines.length === 0 && `${target.name} is empty.`,
    leftOut > 0 && `[${leftOut} more left out. Narrow the list with search_files and a glob.]`,
  );
}

async function labelOf(directory: string, entry: Dirent): Promise<string> {
  if (entry.isSymbolicLink()) {
    return `${entry.name} -> ${await readlink(join(directory, entry.name)).catch(() => '?')}`;
  }

  return entry.isDirectory() ? `${entry.name}/` : entry.name;
}
