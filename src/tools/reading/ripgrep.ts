import { once } from 'node:events';
import { startProgram } from '../../platform/programs.ts';
import { ripgrepPath } from '../../platform/runtime.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const MAX_COMPLAINT_CHARACTERS = 1000;
const NO_MATCH_CODE = 1;
const ERROR_CODE = 2;
const NUL = 0;
const NEWLINE = 0x0a;
const COMMON_FLAGS = [
  '--no-config',
  '--hidden',
  '--no-require-git',
  '--no-messages',
  '--null',
  '--path-separator=/',
];

export interface RipgrepPlace {
  workspace: Workspace;
  cwd: string;
  /** A file in `cwd`, or `.` for everything below it. */
  path: string;
  includesIgnored?: boolean;
  signal: AbortSignal;
}

export type RipgrepOutcome =
  { kind: 'complete' | 'stopped' | 'unreadable' } | { kind: 'refused' | 'crashed'; complaint: string };

/** Passes on each record: a path where only files are listed, and otherwise a path, NUL and the rest of its line. */
export async function runRipgrep(
  { workspace, cwd, path, includesIgnored, signal }: RipgrepPlace,
  flags: string[],
  onRecord: (record: string, bytes: Buffer) => void,
): Promise<RipgrepOutcome> {
  if (signal.aborted) {
    return { kind: 'stopped' };
  }

  const common = includesIgnored ? [...COMMON_FLAGS, '--no-ignore'] : COMMON_FLAGS;
  const child = startProgram(ripgrepPath(), [...common, ...flags, '--glob=!.git', '--', path], {
    cwd,
    env: { HOME: workspace.home, XDG_CONFIG_HOME: workspace.env.XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const separator = flags.includes('--files') || flags.includes('--files-with-matches') ? NUL : NEWLINE;
  const stop = (): void => void child.kill();
  let unfinished: Buffer[] = [];
  let complaint = '';

  signal.addEventListener('abort', stop);
  child.stdout?.on('data', (chunk: Buffer) => {
    let start = 0;

    for (let end = chunk.indexOf(separator); end !== -1; end = chunk.indexOf(separator, start)) {
      const piece = chunk.subarray(start, end);
      const bytes = unfinished.length > 0 ? Buffer.concat([...unfinished, piece]) : piece;

      onRecord(bytes.toString(), bytes);
      unfinished = [];
      start = end + 1;
    }

    unfinished.push(chunk.subarray(start));
  });
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(0, MAX_COMPLAINT_CHARACTERS);
  });

  const [code, killedBy] = await once(child, 'close').finally(() =>
    signal.removeEventListener('abort', stop),
  );

  if (code === ERROR_CODE) {
    return complaint ? { kind: 'refused', complaint: complaint.trim() } : { kind: 'unreadable' };
  }

  // Ripgrep has nothing to say when it finds nothing, whereas a loader that fails with the same code does.
  if (code === 0 || (code === NO_MATCH_CODE && complaint === '')) {
    return { kind: 'complete' };
  }

  if (signal.aborted) {
    return { kind: 'stopped' };
  }

  const ending = killedBy ? `was ended by ${killedBy}` : `failed with exit code ${code}`;

  return { kind: 'crashed', complaint: `ripgrep ${ending}${complaint && `: ${complaint.trim()}`}` };
}

/** Throws if ripgrep died, since what it had found by then says nothing about the rest. */
export function requireFinished(outcome: RipgrepOutcome): void {
  if (outcome.kind === 'crashed') {
    throw new Error(`The search failed: ${outcome.complaint}\nTry again, or use grep with execute_command.`);
  }
}
