/** The confined copy in which a proof runs its check. */
import { chmodSync, lstatSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { openWorkspace } from '../../engine/configuration/workspace.ts';
import { speaksBash } from '../../platform/windows/shell.ts';
import { prepareExecution } from '../../tools/commands/execute-command.ts';
import { copyOf, mountedAt } from '../../workspace/bounds/isolation.ts';
import { statusAt } from '../../workspace/checkpoints/entries.ts';
import { MEGABYTE } from '../../workspace/checkpoints/limits.ts';
import {
  ancestorsOf,
  isAbove,
  locate,
  type Name,
  nameOf,
  readable,
} from '../../workspace/checkpoints/names.ts';
import { plainText } from '../../workspace/processes/plain-text.ts';
import { removeWorktree } from '../../workspace/worktrees/worktree.ts';
import { loadLeftovers, loadWorktrees } from '../attempts/index.ts';
import { type Candidate, scriptOf } from './choosing.ts';
import type { ChangedCode, Version } from './split.ts';

const MAX_READ_BYTES = 16 * MEGABYTE;

export interface Run {
  /** Null when it did not run to its end. */
  exitCode: number | null;
  output: string;
  /** It was a build that failed, so the check did not run. */
  isBuild: boolean;
}

export interface ProofCopy {
  /** Puts these versions of the files in the copy, and runs the check there. */
  run(versionOf: (file: ChangedCode) => Version | null): Promise<Run>;
}

interface CopyOrder {
  configuration: Configuration;
  code: readonly ChangedCode[];
  check: Candidate;
  timeoutMs: number;
  signal: AbortSignal;
}

/** The check has run in the copy, and may have left a link to anywhere, so none is followed. */
function put(top: string, name: Name, version: Version | null): void {
  const path = locate(top, name);

  for (const folder of ancestorsOf(name)) {
    const status = statusAt(top, folder);

    if (isAbove(folder) || (status && !status.isDirectory())) {
      throw new Error(`${readable(folder)} is not a folder of the copy`);
    }

    mkdirSync(locate(top, folder), { recursive: true });
  }

  const earlierMs = statusAt(top, name)?.mtimeMs ?? 0;

  rmSync(path, { recursive: true, force: true });

  if (version?.kind === 'link') {
    symlinkSync(version.bytes, path);
  } else if (version) {
    writeFileSync(path, version.bytes, { flag: 'wx' });
    chmodSync(path, version.mode);

    // Python knows its compiled files by their source's size and whole second.
    const seconds = Math.max(lstatSync(path).mtimeMs, earlierMs + 1000) / 1000;

    utimesSync(path, seconds, seconds);
  }
}

async function wholeOutput({ text, savedPath }: { text: string; savedPath?: string }): Promise<string> {
  return savedPath && (await stat(savedPath)).size <= MAX_READ_BYTES ? readFile(savedPath, 'utf8') : text;
}

/** The copy, and all that ran in it, is gone when this settles. */
export async function withCopy<Result>(
  order: CopyOrder,
  use: (copy: ProofCopy) => Promise<Result>,
): Promise<Result> {
  const { configuration, code, check, timeoutMs, signal } = order;
  const { newWorktree, isolationOf } = await loadWorktrees();

  if (!speaksBash(configuration.options.host.env)) {
    throw new Error('a proof needs bash, which comes with Git for Windows');
  }

  await (await loadLeftovers()).clearUnfinished(configuration);

  const { worktree, release } = await newWorktree(configuration, 'proof', signal);
  const isolation = isolationOf(configuration, worktree);
  const workspace = openWorkspace(configuration.at(isolation), `proof-${crypto.randomUUID()}`);
  const place = (path: string): string => mountedAt(isolation, copyOf(isolation, path));
  // A build folder that projects share must not be left holding the old code.
  const ownBuilds = workspace.env.CARGO_TARGET_DIR ? 'unset CARGO_TARGET_DIR\n' : '';

  async function run(versionOf: (file: ChangedCode) => Version | null): Promise<Run> {
    let last: Run = { exitCode: null, output: '', isBuild: false };

    for (const file of code) {
      put(worktree.copy, nameOf(worktree.copy, join(workspace.root, readable(file.name))), versionOf(file));
    }

    for (const step of check.steps) {
      const command = ownBuilds + scriptOf(step, place);
      const prepared = await prepareExecution({ command, timeout_ms: timeoutMs }, workspace, true);
      const output = await prepared.run({
        callId: 'proof',
        confinement: 'sandbox',
        signal,
        ask: async () => null,
        emit(): void {},
        onOutput(): void {},
      });
      const result = output.checks?.find(({ required }) => required);

      signal.throwIfAborted();
      last = {
        exitCode: result && !result.masked ? result.exitCode : null,
        output: plainText(await wholeOutput(output)),
        isBuild: step !== check.steps.at(-1),
      };

      if (last.exitCode !== 0) {
        break;
      }
    }

    return last;
  }

  try {
    return await use({ run });
  } finally {
    await workspace.close();
    rmSync(workspace.scratchDirectory, { recursive: true, force: true });
    // One that cannot be removed now is a leftover for a later run.
    await removeWorktree(worktree.directory).catch(() => {});
    release();
  }
}
