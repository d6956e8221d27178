/**
 * Reads the changes of a user's git tree. It works on a copy of the index and writes its objects elsewhere, and it
 * uses only plumbing with every program in the configuration switched off, since a model may have written that.
 */

import { copyFile, mkdir, mkdtemp, realpath, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { statusOf } from '../../platform/files.ts';
import { filtersOff, type GitSettings, runGit } from '../../platform/git.ts';
import { searchFolders } from '../../platform/paths.ts';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { MAX_PATCH_BYTES, type Patch, tooLarge } from './patch.ts';

const TIME_LIMIT_MS = 120_000;

const SETTINGS: GitSettings = {
  'core.splitIndex': 'false',
  'core.safecrlf': 'false',
  'core.quotePath': 'false',
  'diff.suppressBlankEmpty': 'false',
};

/** A look into a submodule would run git there, under that one's configuration. */
const DIFF_FLAGS = [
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

/** `add` is the gathering of the working files, and `diff` their comparison. */
export class PatchFailure extends BananaError {
  constructor(
    readonly step: 'add' | 'diff',
    cause: unknown,
  ) {
    super('storage', messageOf(cause));
  }
}

type Git = (args: string[], input?: Buffer) => Promise<Buffer>;

function gitIn({ top, env: own }: GitTree, settings = SETTINGS, more = {}): Git {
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
        ? tooLarge()
        : failure(stderr.trim().split('\n')[0] || (passedLimit ? 'it took too long' : code));
    }

    return stdout;
  };
}

async function textFrom(git: Git, ...args: string[]): Promise<string> {
  return (await git(args)).toString().replace(/\n$/, '');
}

function fieldsOf(output: Buffer): string[] {
  return output.toString().split('\0').slice(0, -1);
}

/** Undefined before the first commit. */
export function headOf(tree: GitTree): Promise<string | undefined> {
  return textFrom(gitIn(tree), 'rev-parse', '--verify', 'HEAD').catch(() => undefined);
}

async function settingsFor(git: Git): Promise<GitSettings> {
  const keys = fieldsOf(await git(['config', '--list', '--name-only', '-z']));

  return { ...SETTINGS, ...filtersOff(keys) };
}

/** Resolves to a git whose index, in `scratch`, holds the working files. */
async function stage(tree: GitTree, scratch: string): Promise<Git> {
  const own = gitIn(tree);
  const pathOf = async (name: string): Promise<string> =>
    resolve(tree.top, await textFrom(own, 'rev-parse', '--git-path', name));
  const [settings, ownIndex, ownObjects] = await Promise.all([
    settingsFor(own),
    pathOf('index'),
    pathOf('objects'),
  ]);
  const [index, objects] = [join(scratch, 'index'), join(scratch, 'objects')];
  const git = gitIn(tree, settings, { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: objects });
  const scope = ['-z', '--', tree.within ?? '.'];

  await mkdir(join(objects, 'info'), { recursive: true });
  await writeFile(join(objects, 'info', 'alternates'), `${ownObjects}\n`);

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

/** Commits on top of `start` are part of the work. Where `HEAD` has moved elsewhere, they are not. */
async function baseOf(git: Git, tree: GitTree, start: string | undefined): Promise<string> {
  const isBelow = start && (await git(['merge-base', '--is-ancestor', start, 'HEAD']).catch(() => undefined));

  return isBelow ? start : ((await headOf(tree)) ?? textFrom(git, 'hash-object', '-t', 'tree', '/dev/null'));
}

/** From the commit `start`, or `HEAD`, to the working files, new ones included. Rejects with a `PatchFailure`. */
export async function gitPatch(tree: GitTree, start?: string): Promise<Patch> {
  let step: PatchFailure['step'] = 'add';
  let scratch: string | undefined;

  try {
    scratch = await mkdtemp(join(tmpdir(), 'banana-patch-'));

    const git = await stage(tree, scratch);

    step = 'diff';

    const compared = ['--cached', ...DIFF_FLAGS, await baseOf(git, tree, start), '--', tree.within ?? '.'];
    const bytes = await git(['diff-index', '--patch', '--binary', ...compared]);
    const paths = fieldsOf(await git(['diff-index', '--name-only', '-z', ...compared]));

    return { bytes, directory: await realpath(tree.top), paths };
  } catch (error) {
    throw new PatchFailure(step, error);
  } finally {
    await (scratch && rm(scratch, { recursive: true, force: true }));
  }
}
