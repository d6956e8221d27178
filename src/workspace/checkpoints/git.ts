/** Runs git on our own repository, out of reach of the user's configuration, environment and attributes. */
import { spawn } from 'node:child_process';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { isFullDisk } from '../../platform/full-disk.ts';
import { BananaError, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';

const CONFIG = `[core]
repositoryformatversion = 0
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

class GitMissing extends BananaError {
  constructor() {
    super(
      'config',
      'git is not installed, so changes to files are not listed and cannot be undone. Install it to mend that.',
    );
  }
}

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

export function runGit(
  repository: string,
  { PATH = '' }: Environment,
  args: readonly string[],
  {
    input,
    index,
    workTree,
    from = workTree,
    highestCode = 0,
    maxBytes = Number.POSITIVE_INFINITY,
  }: GitOptions,
): Promise<GitResult> {
  const child = spawn('git', [...(from ? ['-C', from] : []), ...args], {
    cwd: repository,
    // Ctrl-C goes to the whole foreground group, and an interrupted turn still needs its last snapshot.
    detached: true,
    env: {
      PATH: PATH.split(delimiter).filter(isAbsolute).join(delimiter),
      GIT_DIR: repository,
      GIT_WORK_TREE: workTree,
      GIT_INDEX_FILE: index,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
      GIT_FLUSH: '0',
    },
  });
  const chunks: Buffer[] = [];
  let size = 0;
  let complaint = '';

  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(systemCodeOf(error) === 'ENOENT' ? new GitMissing() : error));
    child.on('close', (code) => {
      if (size > maxBytes || (code !== null && code <= highestCode)) {
        resolve({ output: Buffer.concat(chunks), code: code ?? 0 });
      } else {
        const lines = complaint.trim().split('\n');

        reject(
          new BananaError('storage', `git ${args[0]} failed: ${lines.find(isFullDisk) ?? lines.at(-1)}`),
        );
      }
    });
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;

      if (size > maxBytes) {
        child.kill();
      }
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      complaint += text;
    });

    // The exit code tells why git stopped reading.
    child.stdin.on('error', () => {});
    child.stdin.end(input);
  });
}
