/** Asks the disk what a command would reach. Only listings are run, never the command. */

import { type ExecFileException, execFile } from 'node:child_process';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ancestorsOf, isDirectory, isPresent } from '../platform/paths.ts';
import { ripgrepPath } from '../platform/runtime.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { realPathFrom } from './shell/globs.ts';
import type { Destruction, PlannedDestruction } from './shell/parts.ts';

const LIMITS = { timeout: 3000, maxBuffer: 16 * 1024 * 1024 };

const MAX_GIT_LISTINGS = 16;

/** Keeps a listing from writing the index or starting the repository's file monitor. */
const QUIET_GIT = ['--no-optional-locks', '-c', 'core.fsmonitor=false'];

/** Ripgrep's exit codes. */
const NOTHING_FOUND = 1;
const SOME_FAILED = 2;

/** Undefined when the listing fails or passes a limit. */
async function list(
  program: string,
  args: string[],
  cwd: string,
  { env }: Workspace,
): Promise<string[] | undefined> {
  try {
    const { stdout } = await promisify(execFile)(program, args, { cwd, env, ...LIMITS });

    return stdout.split('\0').filter(Boolean);
  } catch (error) {
    const { code, stdout = '', stderr = '' } = error as ExecFileException;
    // What ripgrep could not open, the reader cannot open either.
    const isWhole = code === NOTHING_FOUND || (code === SOME_FAILED && /\(os error \d+\)/.test(stderr));

    return isWhole && program === ripgrepPath() ? stdout.split('\0').filter(Boolean) : undefined;
  }
}

/** The real paths of the files that a recursive reader of `path` would open. Undefined when they cannot be listed. */
export async function filesBelow(
  workspace: Workspace,
  path: string,
  options: string[],
): Promise<string[] | undefined> {
  const follows = options.includes('--follow') || options.includes('-L');
  const names = await list(ripgrepPath(), ['--files', '--null', ...options], path, workspace);

  return names?.map((name) => (follows ? realPathFrom(path, name) : undefined) ?? join(path, name));
}

/** The files that a `git diff`, `show` or `log` with these arguments is about. */
export async function changedFiles(
  workspace: Workspace,
  subcommand: string,
  args: string[],
  cwd: string,
): Promise<string[]> {
  const top = [cwd, ...ancestorsOf(cwd)].find((folder) => isPresent(join(folder, '.git')));
  const listing = [subcommand, '--name-only', '--no-ext-diff', '--no-textconv', '--format=', '-z', ...args];
  // `git show HEAD:file` prints that file whatever is asked, and the analysis has seen its name.
  const isBlob = subcommand === 'show' && args.some((word) => /^[^-:][^:]*:/.test(word));
  const settings = ['-c', 'diff.relative=false', '-c', 'log.showSignature=false'];
  const names =
    top && !isBlob && (await list('git', [...QUIET_GIT, ...settings, ...listing], cwd, workspace));

  return names ? names.map((name) => join(top, name.replace(/^\n/, ''))) : [];
}

/** `args` make `find` do nothing but print names. */
export async function foundFiles(workspace: Workspace, args: string[], cwd: string): Promise<string[]> {
  return (await list('find', args, cwd, workspace)) ?? [];
}

/** The files at or below `path` that git would really touch: the changed ones, or the untracked ones. */
async function workAtStake(
  workspace: Workspace,
  { kind, includesIgnored }: Destruction,
  path: string,
): Promise<string[]> {
  const cwd = isDirectory(path) ? path : dirname(path);
  const listing =
    kind === 'discard-changes'
      ? ['diff', '--name-only', '--relative', '--no-ext-diff', '-z', 'HEAD']
      : ['ls-files', '--others', '--directory', '-z', ...(includesIgnored ? [] : ['--exclude-standard'])];
  const names = await list('git', [...QUIET_GIT, ...listing, '--', path], cwd, workspace);

  return names?.map((name) => resolve(cwd, name)) ?? [path];
}

export async function resolveDestruction(
  workspace: Workspace,
  { search, ...destruction }: PlannedDestruction,
): Promise<Destruction> {
  if (destruction.kind !== 'delete' && destruction.paths.length <= MAX_GIT_LISTINGS) {
    const lists = await Promise.all(
      destruction.paths.map((path) => workAtStake(workspace, destruction, path)),
    );

    return { ...destruction, paths: lists.flat() };
  }

  const found = search && (await list('find', search.args, search.cwd, workspace));

  return search && found
    ? { ...destruction, paths: found.map((name) => resolve(search.cwd, name)) }
    : destruction;
}
