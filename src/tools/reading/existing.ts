/** Checks that a path holds the right kind of thing, and says what to do when it does not. */
import { readdirSync, type Stats } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { statusOf } from '../../platform/files.ts';
import { withSlashes } from '../../platform/windows/names.ts';
import type { Target } from '../target.ts';

const MAX_SUGGESTIONS = 3;
const MAX_TYPOS = 2;

export function requireExisting(target: Target): Stats {
  const status = statusOf(target.path);

  if (status) {
    return status;
  }

  const names = nearNames(target.path, target.name);
  const advice =
    names.length > 0
      ? `Did you mean ${names.join(' or ')}?`
      : 'Find the path with list_directory, or with search_files and a glob.';

  throw new Error(`${target.name} does not exist. ${advice}`);
}

/** Opening a pipe or a device could block for ever, so only regular files pass. */
export function requireFile(target: Target): Stats {
  const status = requireExisting(target);

  if (status.isDirectory()) {
    throw new Error(`${target.name} is a directory. Use list_directory to find the file you want in it.`);
  }

  if (!status.isFile()) {
    const kind = status.isFIFO() ? 'named pipe (FIFO)' : status.isSocket() ? 'socket' : 'device';

    throw new Error(`${target.name} is a ${kind}, not a regular file. If you need it, use execute_command.`);
  }

  return status;
}

/** Names like that of the first part of the path that is missing. */
function nearNames(path: string, name: string): string[] {
  const parent = statusOf(dirname(path));

  if (!parent) {
    return nearNames(dirname(path), dirname(name)).map((folder) => withSlashes(join(folder, basename(path))));
  }

  const wanted = basename(path).toLowerCase();
  const entries = parent.isDirectory() ? readdirSync(dirname(path)) : [];

  return entries
    .map((entry) => ({ entry, typos: distance(wanted, entry.toLowerCase()) }))
    .filter(
      ({ entry, typos }) => typos <= MAX_TYPOS || parse(entry.toLowerCase()).name === parse(wanted).name,
    )
    .sort((first, second) => first.typos - second.typos)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ entry }) => withSlashes(join(dirname(name), entry)));
}
