/** Asks the disk what a command would reach. Only listings are run, never the command. */
import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import type { Workspace } from '../workspace/workspace.ts';
import { placeOf } from './places.ts';
import { realPathFrom } from './shell/globs.ts';
import type { Destruction, PlannedDestruction } from './shell/parts.ts';

const LIMITS = { timeout: 3000, maxBuffer: 16 * 1024 * 1024 };

/** Ripgrep's exit code when it lists nothing. */
const NOTHING_FOUND = 1;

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
    const isEmpty =
      program === rgPath && error instanceof Error && 'code' in error && error.code === NOTHING_FOUND;

    return isEmpty ? [] : undefined;
  }
}

/**
 * The files that a recursive reader of `path` would open and that lie beyond its bounds: protected ones, and
 * ones that a symlink leads out to. Undefined when the tree cannot be listed.
 */
export async function strayFilesBelow(
  workspace: Workspace,
  path: string,
  options: string[],
): Promise<string[] | undefined> {
  const follows = options.includes('--follow') || options.includes('-L');
  const names = await list(rgPath, ['--files', '--null', ...options], path, workspace);

  return names
    ?.map((name) => (follows ? realPathFrom(path, name) : undefined) ?? join(path, name))
    .filter((file) => placeOf(workspace, file, 'read') !== 'inside');
}

export async function resolveDestruction(
  workspace: Workspace,
  { search, ...destruction }: PlannedDestruction,
): Promise<Destruction> {
  const found = search && (await list('find', search.args, search.cwd, workspace));

  return search && found
    ? { ...destruction, paths: found.map((name) => resolve(search.cwd, name)) }
    : destruction;
}
