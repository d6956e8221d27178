/** The parts of a repository through which a command could make the user's own git run code later. */
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const CONTROLS = ['config', 'config.worktree', 'hooks', 'commondir', 'gitdir'];
const MAX_NESTING = 8;

function isKind(path: string, kind: 'isFile' | 'isDirectory'): boolean {
  return existsSync(path) && statSync(path)[kind]();
}

/** The real path that a file names, relative to its own directory. */
function pathIn(file: string, pattern: RegExp): string | undefined {
  try {
    const named = isKind(file, 'isFile') && pattern.exec(readFileSync(file, 'utf8'))?.[1]?.trim();

    return named ? realpathSync(resolve(dirname(file), named)) : undefined;
  } catch {
    return undefined;
  }
}

function directoriesOf(entry: string): string[] {
  const own = isKind(entry, 'isDirectory') ? realpathSync(entry) : pathIn(entry, /^gitdir:(.+)/);

  return own === undefined ? [] : [own, ...[pathIn(join(own, 'commondir'), /(.+)/) ?? []].flat()];
}

function foldersIn(directory: string): string[] {
  try {
    const entries = readdirSync(directory, { withFileTypes: true });

    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(directory, name));
  } catch {
    return [];
  }
}

/** A git directory with those of its submodules, whose names may have slashes, and of its worktrees. */
function withNested(directory: string, depth = 0): string[] {
  const isGit = existsSync(join(directory, 'HEAD'));
  const holders =
    isGit || depth === 0 ? [join(directory, 'modules'), join(directory, 'worktrees')] : [directory];
  const inner = depth < MAX_NESTING ? holders.flatMap(foldersIn) : [];

  return [...(isGit ? [directory] : []), ...inner.flatMap((folder) => withNested(folder, depth + 1))];
}

/** The `.git` that governs a directory. */
export function nearestGitEntry(directory: string): string | undefined {
  const entry = join(directory, '.git');

  if (existsSync(entry)) {
    return entry;
  }

  return directory === '/' ? undefined : nearestGitEntry(dirname(directory));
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

/** They need not exist. */
export function gitControls(entries: string[]): string[] {
  const directories = [...new Set(entries.flatMap(directoriesOf))].flatMap((each) => withNested(each));

  return [
    ...entries.filter((entry) => isKind(entry, 'isFile')),
    ...[...new Set(directories)].flatMap((directory) => CONTROLS.map((name) => join(directory, name))),
  ];
}
