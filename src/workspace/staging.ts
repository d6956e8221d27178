/**
 * Reads the changes of a user's git tree. It works on a copy of the index and writes its objects elsewhere, and it
 * uses only plumbing with every program in the configuration switched off, since a model may have written that.
 */

import { copyFile, mkdir, stat, utimes, writeFile } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { statusOf } from '../platform/files.ts';
import { filtersOff, type GitSettings, runGit } from '../platform/git.ts';
import { searchFolders } from '../platform/paths.ts';
import { BananaError, systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';

const MAX_PATCH_MEGABYTES = 100;

export const MAX_PATCH_BYTES = MAX_PATCH_MEGABYTES * 1024 * 1024;

const TIME_LIMIT_MS = 120_000;

const SETTINGS: GitSettings = {
  'core.splitIndex': 'false',
  'core.safecrlf': 'false',
  'core.quotePath': 'false',
  'diff.suppressBlankEmpty': 'false',
};

/** A look into a submodule would run git there, under that one's configuration. */
export const DIFF_FLAGS = [
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--no-renames',
  '--ignore-submodules=dirty',
];

export interface GitTree {
  /** The directory that holds `.git`. */
  top: string;
  /** Only what is beneath this directory counts. */
  within?: string;
  env: Environment;
}

export function patchTooLarge(): BananaError {
  return new BananaError(
    'storage',
    `The patch is over ${MAX_PATCH_MEGABYTES} MB. Add build output and dependencies to .gitignore.`,
  );
}

export type Git = (args: string[], input?: Buffer) => Promise<Buffer>;

export function gitIn({ top, env: own }: GitTree, settings = SETTINGS, more = {}): Git {
  const env = {
    PATH: searchFolders(own).join(delimiter),
    HOME: own.HOME,
    XDG_CONFIG_HOME: own.XDG_CONFIG_HOME,
    GIT_DIR: join(top, '.git'),
    GIT_WORK_TREE: top,
    GIT_LITERAL_PATHSPECS: '1',
    // A partial clone would fetch what it lacks.
    GIT_ALLOW_PROTOCOL: 'none',
    ...more,
  };
  const options = { cwd: top, env, settings, maxBytes: MAX_PATCH_BYTES, timeoutMs: TIME_LIMIT_MS };

  return async (args, input): Promise<Buffer> => {
    const failure = (cause: unknown): Error => new Error(`git ${args[0]} failed: ${cause}`);
    const { stdout, stderr, code, passedLimit } = await runGit(args, { ...options, input }).catch((error) => {
      throw failure(systemCodeOf(error));
    });

    if (code !== 0) {
      throw passedLimit === 'size'
        ? patchTooLarge()
        : failure(stderr.trim().split('\n')[0] || (passedLimit ? 'it took too long' : code));
    }

    return stdout;
  };
}

export async function textFrom(git: Git, ...args: string[]): Promise<string> {
  return (await git(args)).toString().replace(/\n$/, '');
}

export function fieldsOf(output: Buffer): string[] {
  return output.toString().split('\0').slice(0, -1);
}

/** Undefined before the first commit. */
export function headOf(tree: GitTree): Promise<string | undefined> {
  return textFrom(gitIn(tree), 'rev-parse', '--verify', 'HEAD').catch(() => undefined);
}

async function settingsFor(git: Git): Promise<GitSettings> {
  const keys = fieldsOf(await git(['config', '--list', '--name-only', '-z']));
  const smudges = keys.filter((key) => /^filter\..*\.smudge$/s.test(key)).map((key) => [key, '']);

  return { ...SETTINGS, ...filtersOff(keys), ...Object.fromEntries(smudges) };
}

async function ownPath(tree: GitTree, name: string): Promise<string> {
  return resolve(tree.top, await textFrom(gitIn(tree), 'rev-parse', '--git-path', name));
}

/** Resolves to a git that keeps its index and new objects in `scratch`. Another `workTree` has its own index. */
export async function gitInScratch(
  tree: GitTree,
  scratch: string,
  { settings, workTree }: { settings?: GitSettings; workTree?: string } = {},
): Promise<Git> {
  const [safe, ownObjects] = await Promise.all([settingsFor(gitIn(tree)), ownPath(tree, 'objects')]);
  const objects = join(scratch, 'objects');

  await mkdir(join(objects, 'info'), { recursive: true });
  await writeFile(join(objects, 'info', 'alternates'), `${ownObjects}\n`);

  return gitIn(
    { ...tree, top: workTree ?? tree.top },
    { ...safe, ...settings },
    {
      GIT_DIR: join(tree.top, '.git'),
      GIT_INDEX_FILE: join(scratch, workTree ? 'other-index' : 'index'),
      GIT_OBJECT_DIRECTORY: objects,
    },
  );
}

/** Resolves to a git whose index, in `scratch`, holds the working files. */
export async function stage(tree: GitTree, scratch: string): Promise<Git> {
  const [git, ownIndex] = await Promise.all([gitInScratch(tree, scratch), ownPath(tree, 'index')]);
  const index = join(scratch, 'index');
  const scope = ['-z', '--', tree.within ?? '.'];

  if (statusOf(ownIndex)) {
    const { atime, mtime } = await stat(ownIndex);

    // By the index's own age, git tells which files may have changed in the second that it was written.
    await copyFile(ownIndex, index);
    await utimes(index, atime, mtime);
  }

  // In this order, a file can become a directory and a directory a file.
  for (const [action, listing] of [
    ['--force-remove', ['diff-files', ...DIFF_FLAGS, '--name-only', '--diff-filter=D']],
    ['--remove', ['diff-files', ...DIFF_FLAGS, '--name-only']],
    ['--add', ['ls-files', '--others', '--exclude-standard']],
  ] as const) {
    const names = await git([...listing, ...scope]);

    if (names.length > 0) {
      await git(['update-index', action, '-z', '--stdin'], names);
    }
  }

  return git;
}
