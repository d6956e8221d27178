/** Runs git on our own repository, out of reach of the user's configuration, environment and attributes. */

import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isFullDisk } from '../../platform/full-disk.ts';
import { runGit } from '../../platform/git.ts';
import { searchFolders } from '../../platform/paths.ts';
import { BananaError, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';

const CONFIG = `[core]
repositoryformatversion = 0
longPaths = true
looseCompression = 1
protectHFS = false
protectNTFS = false
quotePath = false
[index]
version = 4
`;

/** This file outranks every `.gitattributes`. */
const ATTRIBUTES = '* -text -crlf -eol -filter -ident -working-tree-encoding !diff\n';

export interface GitOptions {
  input?: Buffer | string;
  index?: string;
  workTree?: string;
  /** A folder of objects to use in place of the repository's. */
  objects?: string;
  /** The directory that paths are relative to, if not `workTree`. */
  from?: string;
  /** Exit codes up to this one are answers, not failures. */
  highestCode?: number;
  /** Stops git once it has printed more than this. */
  maxBytes?: number;
}

export interface GitResult {
  output: Buffer;
  code: number;
}

const GIT_MISSING =
  'git is not installed, so changes to files are not listed and cannot be undone. Install it to mend that.';

/** Not `git init`, which copies templates, and leaves a lock behind if it is killed. `HEAD` comes last. */
export function createRepository(directory: string): void {
  // A full disk or a kill can leave it empty.
  if (statSync(join(directory, 'HEAD'), { throwIfNoEntry: false })?.size) {
    return;
  }

  for (const folder of ['objects', 'refs', 'info']) {
    mkdirSync(join(directory, folder), { recursive: true, mode: 0o700 });
  }

  writeFileSync(join(directory, 'config'), CONFIG);
  writeFileSync(join(directory, 'info', 'attributes'), ATTRIBUTES);
  writeFileSync(join(directory, 'HEAD'), 'ref: refs/heads/unused\n');
}

export async function runStoreGit(
  repository: string,
  env: Environment,
  args: readonly string[],
  {
    input,
    index,
    workTree,
    objects,
    from = workTree,
    highestCode = 0,
    maxBytes = Number.POSITIVE_INFINITY,
  }: GitOptions,
): Promise<GitResult> {
  const { stdout, stderr, code } = await runGit([...(from ? ['-C', from] : []), ...args], {
    input,
    maxBytes,
    cwd: repository,
    // Ctrl-C goes to the whole foreground group, and an interrupted turn still needs its last snapshot.
    detached: true,
    env: {
      PATH: searchFolders(env).join(delimiter),
      // Windows hands every program the user's profile, where git would find their settings.
      HOME: repository,
      GIT_DIR: repository,
      GIT_WORK_TREE: workTree,
      GIT_INDEX_FILE: index,
      GIT_OBJECT_DIRECTORY: objects,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
      GIT_FLUSH: '0',
    },
  }).catch((error: unknown) => {
    throw systemCodeOf(error) === 'ENOENT' ? new BananaError('not_installed', GIT_MISSING) : error;
  });

  if (stdout.length > maxBytes || (code !== null && code <= highestCode)) {
    return { output: stdout, code: code ?? 0 };
  }

  const lines = stderr.trim().split('\n');

  throw new BananaError('storage', `git ${args[0]} failed: ${lines.find(isFullDisk) ?? lines.at(-1)}`);
}
