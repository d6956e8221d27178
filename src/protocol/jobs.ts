/** A background command or a terminal, as clients see it. */
export interface JobInfo {
  /** What `/jobs` calls it. Each open chat counts from 1. */
  number: number;
  /** What the model calls it. */
  sessionId: string;
  kind: 'command' | 'terminal';
  /** Its first line, with secrets hidden. */
  command: string;
  /** An ISO time, like `endedAt`. */
  startedAt: string;
  /** `stopped`: ended by the user, the model or a signal. */
  state: 'running' | 'exited' | 'stopped';
  endedAt?: string;
  exitCode?: number;
}

export function countRunning(jobs: readonly JobInfo[]): number {
  return jobs.filter(({ state }) => state === 'running').length;
}
