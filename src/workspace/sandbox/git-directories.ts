/** The parts of a repository through which a command could make the user's own git run code later. */

import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { isDirectory, isFile } from '../../platform/paths.ts';

const CONTROLS = ['config', 'config.worktree', 'hooks', 'commondir', 'gitdir'];
const MAX_NESTING = 8;

/** The real path that a file names, relative to its own directory. */
function pathIn(file: string, pattern: RegExp): string | undefined {
  const named = isFile(file) && tryOr(() => pattern.exec(readFileSync(file, 'utf8'))?.[1]?.trim(), '');

  return named ? tryOr(() => realpathSync(resolve(dirname(file), named)), undefined) : undefined;
}

/** The git directory that a `.git` entry stands for, and then the common one of a linked worktree. */
export function directoriesOf(entry: string): string[] {
  const own = isDirectory(entry) ? realpathSync(entry) : pathIn(entry, /^gitdir:(.+)/);

  return own === undefined ? [] : [own, ...[pathIn(join(own, 'commondir'), /(.+)/) ?? []].flat()];
}

function foldersIn(directory: string): string[] {
  const entries = tryOr(() => readdirSync(directory, { withFileTypes: true }), []);

  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(directory, name));
}

/** A git directory with those of its submodules, whose names may have slashes, and of its worktrees. */
function withNested(directory: string, depth = 0): string[] {
  const isGit = existsSync(join(directory, 'HEAD'));
  const holders =
    isGit || depth === 0 ? [join(directory, 'modules'), join(directory, 'worktrees')] : [directory];
  const inner = depth < MAX_NESTING ? holders.flatMap(foldersIn) : [];

  return [...(isGit ? [directory] : []), ...inner.flatMap((folder) => withNested(folder, depth + 1))];
}

/**
 * Where a commit writes. A command can forge a `.git` that leads anywhere, so a directory elsewhere counts
 * only if it points back, and its common directory only if it holds that directory.
 */
export function commitDirectories(entry: string): string[] {
  const [own, common] = directoriesOf(entry);

  if (own === undefined || own === entry) {
    return own === undefined ? [] : [own];
  }

  if (pathIn(join(own, 'gitdir'), /(.+)/) === entry) {
    return common === dirname(dirname(own)) ? [common] : [];
  }

  return pathIn(join(own, 'config'), /^\s*worktree\s*=(.+)/m) === dirname(entry) ? [own] : [];
}

/** The paths that decide what git runs for these `.git` entries. They need not exist. */
export function gitControls(entries: string[]): string[] {
  const directories = [...new Set(entries.flatMap(directoriesOf))].flatMap((each) => withNested(each));

  return [
    ...entries.filter(isFile),
    ...[...new Set(directories)].flatMap((directory) => CONTROLS.map((name) => join(directory, name))),
  ];
}
