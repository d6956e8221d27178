import type { Ending } from './command.ts';
import type { RecentOutput } from './recent-output.ts';

export interface JobReport {
  /** What is new since the last report. */
  output: string;
  /** Where all of that is kept, when `output` leaves some out. */
  savedPath?: string;
  /** Absent while the command runs. */
  ending?: Ending;
  /** The command has ended, but a process that it started still holds the output. */
  leftRunning?: boolean;
  /** What the sandbox stood in the way of. */
  blocks: string[];
}

/** A command that outlives the call that started it, on a terminal or without one. */
export interface BackgroundJob {
  readonly kind: 'command' | 'terminal';
  readonly command: string;
  readonly startedAt: number;
  /** Resolves after the last output. */
  readonly ended: Promise<Ending>;
  readonly isRunning: boolean;
  readonly recent: RecentOutput;
  /** How far into `recent` the reports have gone. */
  readonly reportedPosition: number;
  readonly isEndReported: boolean;
  /** Takes what is new. */
  report(): Promise<JobReport>;
  /** Ends the command and all that it started. */
  stop(): Promise<void>;
  /** The workspace is closing, and will end the processes itself. */
  close(): void;
}
