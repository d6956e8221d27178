import { EventEmitter } from 'node:events';
import { IS_WINDOWS } from '../../platform/windows/names.ts';
import type { Confinement } from '../bounds/confinement.ts';
import type { BackgroundJob, JobReport } from './background-job.ts';
import { type Ending, isSuccess } from './command.ts';
import type { Jobs } from './jobs.ts';
import { LiveOutput } from './live-output.ts';
import { PseudoTerminal, type TerminalRequest } from './pseudo-terminal.ts';
import { RecentOutput } from './recent-output.ts';
import { Screen } from './screen.ts';
import { WindowsTerminal } from './windows-terminal.ts';

const PAUSE_MS = 300;

export interface Watch {
  waitMs: number;
  signal: AbortSignal;
  onOutput(text: string): void;
}

/** A command that stays running between calls, and the screen that it draws on. */
export class Terminal implements BackgroundJob {
  readonly kind = 'terminal';
  readonly command: string;
  readonly cwd: string;
  readonly ended: Promise<Ending>;
  readonly startedAt = Date.now();
  readonly recent = new RecentOutput();
  reportedPosition = 0;
  isEndReported = false;

  private readonly screen = new Screen((answer) => this.pty.write(answer));
  private readonly pty: PseudoTerminal | WindowsTerminal;
  /** Emits `output`, and an empty one when the command ends. */
  private readonly events = new EventEmitter();
  private ending: Ending | undefined;
  private polls = { count: 0, jobCount: 0 };

  constructor(
    private readonly jobs: Jobs,
    private readonly request: TerminalRequest,
    readonly confinement: Confinement,
  ) {
    this.pty = new (IS_WINDOWS ? WindowsTerminal : PseudoTerminal)(jobs, request, (output) => {
      this.screen.write(output);
      this.recent.add(output);
      this.events.emit('output', output);
    });
    this.command = request.command;
    this.cwd = request.cwd;
    this.ended = this.pty.ended;

    void this.ended.then((ending) => {
      this.ending = ending;
      this.events.emit('output', '');
    });
  }

  get isRunning(): boolean {
    return this.pty.isAlive;
  }

  /** Counts a poll, and returns how many there have been since any input or any new command. */
  countPoll(): number {
    const earlier = this.polls.jobCount === this.jobs.count ? this.polls.count : 0;

    this.polls = { count: earlier + 1, jobCount: this.jobs.count };

    return this.polls.count;
  }

  type(keys: string): void {
    if (!this.pty.write(keys)) {
      throw new Error('Nothing was sent: that is more input than the program has read. Pass it in a file.');
    }

    this.polls.count = 0;
  }

  /** Waits until output has come and paused, the command has ended, or the time is up. */
  async watch({ waitMs, signal, onOutput }: Watch): Promise<JobReport> {
    const live = new LiveOutput(onOutput);

    if (!this.ending && !signal.aborted) {
      await this.pause(waitMs, signal, live);
    }

    live.flush();

    return this.report();
  }

  stop(): Promise<void> {
    return this.pty.stop();
  }

  close(): void {
    this.pty.hangUp();
  }

  private pause(waitMs: number, signal: AbortSignal, live: LiveOutput): Promise<void> {
    return new Promise((resolve) => {
      let pauseTimer: NodeJS.Timeout | undefined;

      const finish = (): void => {
        clearTimeout(deadline);
        clearTimeout(pauseTimer);
        signal.removeEventListener('abort', finish);
        this.events.off('output', listen);
        resolve();
      };
      const listen = (output: string): void => {
        live.add(Buffer.from(output));
        pauseTimer = pauseTimer?.refresh() ?? setTimeout(finish, PAUSE_MS);

        if (this.ending) {
          finish();
        }
      };
      const deadline = setTimeout(finish, waitMs);

      signal.addEventListener('abort', finish);
      this.events.on('output', listen);

      if (this.recent.position > this.reportedPosition) {
        listen('');
      }
    });
  }

  async report(): Promise<JobReport> {
    const ending = this.isRunning ? undefined : await this.pty.ended;

    this.reportedPosition = this.recent.position;
    this.isEndReported = ending !== undefined;

    const output = await this.screen.takeChanges();
    const blocks = (await this.request.sandbox?.review(output, isSuccess(ending))) ?? [];

    return { output, ending, blocks };
  }
}
