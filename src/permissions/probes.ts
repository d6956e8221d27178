/** Asks the disk what a command would reach. Only listings are run, never the command. */

import { dirname, join, resolve } from 'node:path';
import { runGitUnfiltered } from '../platform/git.ts';
import { isDirectory, repositoryTopOf } from '../platform/paths.ts';
import { type RunResult, runProgram } from '../platform/programs.ts';
import { ripgrepPath } from '../platform/runtime.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { realPathFrom } from './shell/globs.ts';
import type { Destruction, PlannedDestruction } from './shell/parts.ts';

const LIMITS = { timeoutMs: 3000, maxBytes: 16 * 1024 * 1024 };

const MAX_GIT_LISTINGS = 16;
const NAMES_ONLY = ['--name-only', '--no-ext-diff', '--ignore-submodules=dirty', '-z'];

/** Ripgrep's exit codes. */
const NOTHING_FOUND = 1;
const SOME_FAILED = 2;

/** The names that a program printed. Undefined when it failed or passed a limit. */
async function namesFrom(
  running: Promise<RunResult>,
  isWhole = ({ code }: RunResult): boolean => code === 0,
): Promise<string[] | undefined> {
  const result = await running.catch(() => undefined);

  return result && isWhole(result) ? result.stdout.toString().split('\0').filter(Boolean) : undefined;
}

/** `args` make `find` do nothing but print names. */
export function foundFiles({ env }: Workspace, args: string[], cwd: string): Promise<string[] | undefined> {
  return namesFrom(runProgram('find', args, { cwd, env, ...LIMITS }));
}

/** The real paths of the files that a recursive reader of `path` would open. Undefined when they cannot be listed. */
export async function filesBelow(
  workspace: Workspace,
  path: string,
  options: string[],
): Promise<string[] | undefined> {
  const follows = options.includes('--follow') || options.includes('-L');
  const names = await namesFrom(
    runProgram(ripgrepPath(), ['--files', '--null', ...options], {
      cwd: path,
      env: workspace.env,
      ...LIMITS,
    }),
    // What ripgrep could not open, the reader cannot open either.
    ({ code, stderr }) =>
      code === 0 || code === NOTHING_FOUND || (code === SOME_FAILED && /\(os error \d+\)/.test(stderr)),
  );

  return names?.map((name) => (follows ? realPathFrom(path, name) : undefined) ?? join(path, name));
}

/** The files that a `git diff`, `show` or `log` with these arguments is about. */
export async function changedFiles(
  workspace: Workspace,
  subcommand: string,
  args: string[],
  cwd: string,
): Promise<string[]> {
  const top = repositoryTopOf(cwd);
  const listing = [subcommand, ...NAMES_ONLY, '--no-textconv', '--format=', ...args];
  // `git show HEAD:file` prints that file whatever is asked, and the analysis has seen its name.
  const isBlob = subcommand === 'show' && args.some((word) => /^[^-:][^:]*:/.test(word));
  const settings = { 'diff.relative': 'false', 'log.showSignature': 'false' };
  const names =
    top &&
    !isBlob &&
    (await namesFrom(runGitUnfiltered(listing, { cwd, env: workspace.env, settings, ...LIMITS })));

  return names ? names.map((name) => join(top, name.replace(/^\n/, ''))) : [];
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
      ? ['diff', ...NAMES_ONLY, '--relative', 'HEAD']
      : ['ls-files', '--others', '--directory', '-z', ...(includesIgnored ? [] : ['--exclude-standard'])];
  const names = await namesFrom(
    runGitUnfiltered([...listing, '--', path], { cwd, env: workspace.env, ...LIMITS }),
  );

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

  const found = search && (await foundFiles(workspace, search.args, search.cwd));

  return search && found
    ? { ...destruction, paths: found.map((name) => resolve(search.cwd, name)) }
    : destruction;
}
