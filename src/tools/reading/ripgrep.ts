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
  /** Files in `cwd`, or `.` for everything below it. */
  path: string | string[];
  includesIgnored?: boolean;
  signal: AbortSignal;
}

export type RipgrepOutcome =
  { kind: 'complete' | 'stopped' | 'unreadable' } | { kind: 'refused' | 'crashed'; complaint: string };

/** Passes on the output in runs of whole records, each with its separator. */
function wholeRecords(separator: number, onRun: (run: Buffer) => void): (chunk: Buffer) => void {
  let unfinished: Buffer[] = [];

  return (chunk): void => {
    const end = chunk.lastIndexOf(separator) + 1;

    if (end > 0) {
      onRun(
        unfinished.length > 0
          ? Buffer.concat([...unfinished, chunk.subarray(0, end)])
          : chunk.subarray(0, end),
      );
      unfinished = [];
    }

    if (end < chunk.length) {
      unfinished.push(chunk.subarray(end));
    }
  };
}

/**
 * Passes on each record: a path where only files are listed, and otherwise a path, NUL and the rest of its line.
 * `skim` may take the records from `start` on for itself, and returns where it stopped. Its `text` has a character
 * for each byte.
 */
export async function runRipgrep(
  { workspace, cwd, path, includesIgnored, signal }: RipgrepPlace,
  flags: string[],
  onRecord: (record: string, bytes: Buffer) => void,
  skim: (text: string, start: number) => number = (_, start): number => start,
): Promise<RipgrepOutcome> {
  if (signal.aborted) {
    return { kind: 'stopped' };
  }

  const common = includesIgnored ? [...COMMON_FLAGS, '--no-ignore'] : COMMON_FLAGS;
  const child = startProgram(ripgrepPath(), [...common, ...flags, '--glob=!.git', '--', ...[path].flat()], {
    cwd,
    env: { HOME: workspace.home, XDG_CONFIG_HOME: workspace.env.XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const separator = flags.includes('--files') || flags.includes('--files-with-matches') ? NUL : NEWLINE;
  const stop = (): void => void child.kill();
  let complaint = '';

  signal.addEventListener('abort', stop);
  child.stdout?.on(
    'data',
    wholeRecords(separator, (run) => {
      const text = run.toString('latin1');

      for (let start = skim(text, 0); start < text.length; ) {
        const end = text.indexOf(String.fromCharCode(separator), start);
        const bytes = run.subarray(start, end);

        onRecord(bytes.toString(), bytes);
        start = skim(text, end + 1);
      }
    }),
  );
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
