import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ripgrepPath } from '../../loader/runtime.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const MAX_COMPLAINT_CHARACTERS = 1000;
const ERROR_CODE = 2;
const COMMON_FLAGS = ['--no-config', '--hidden', '--no-require-git', '--no-messages', '--null'];

export interface RipgrepPlace {
  workspace: Workspace;
  cwd: string;
  /** A file in `cwd`, or `.` for everything below it. */
  path: string;
  signal: AbortSignal;
}

export type RipgrepOutcome =
  { kind: 'complete' | 'stopped' | 'unreadable' } | { kind: 'refused'; complaint: string };

/** Passes on each record: a path with `--files`, and otherwise a path, NUL, a line number, `:` and text. */
export async function runRipgrep(
  { workspace, cwd, path, signal }: RipgrepPlace,
  flags: string[],
  onRecord: (record: string) => void,
): Promise<RipgrepOutcome> {
  if (signal.aborted) {
    return { kind: 'stopped' };
  }

  const child = spawn(ripgrepPath(), [...COMMON_FLAGS, ...flags, '--glob=!.git', '--', path], {
    cwd,
    env: { HOME: workspace.home, XDG_CONFIG_HOME: workspace.env.XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const separator = flags.includes('--files') ? '\0' : '\n';
  const stop = (): void => void child.kill();
  let unfinished = '';
  let complaint = '';

  signal.addEventListener('abort', stop);
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const records = (unfinished + text).split(separator);

    unfinished = records.pop() ?? '';
    records.forEach(onRecord);
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(0, MAX_COMPLAINT_CHARACTERS);
  });

  const [code] = await once(child, 'close').finally(() => signal.removeEventListener('abort', stop));

  if (code === ERROR_CODE) {
    return complaint ? { kind: 'refused', complaint: complaint.trim() } : { kind: 'unreadable' };
  }

  return { kind: code === null ? 'stopped' : 'complete' };
}
