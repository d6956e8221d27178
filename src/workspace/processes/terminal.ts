import { EventEmitter } from 'node:events';
import type { Confinement } from '../bounds/confinement.ts';
import { type Ending, isSuccess } from './command.ts';
import type { Jobs } from './jobs.ts';
import { LiveOutput } from './live-output.ts';
import { PseudoTerminal, type TerminalRequest } from './pseudo-terminal.ts';
import { Screen } from './screen.ts';

const PAUSE_MS = 300;

export interface Watch {
  waitMs: number;
  signal: AbortSignal;
  onOutput(text: string): void;
}

export interface TerminalReport {
  /** What is new on the screen. */
  output: string;
  /** Absent while the command runs. */
  ending?: Ending;
  /** What the sandbox stood in the way of. */
  blocks: string[];
}

/** A command that stays running between calls, and the screen that it draws on. */
export class Terminal {
  readonly command: string;
  readonly cwd: string;
  readonly ended: Promise<Ending>;
  private readonly screen = new Screen((answer) => this.pty.write(answer));
  private readonly pty: PseudoTerminal;
  /** Emits `output`, and an empty one when the command ends. */
  private readonly events = new EventEmitter();
  private ending: Ending | undefined;
  private hasUnseenOutput = false;
  private polls = { count: 0, jobCount: 0 };

  constructor(
    private readonly jobs: Jobs,
    private readonly request: TerminalRequest,
    readonly confinement: Confinement,
  ) {
    this.pty = new PseudoTerminal(jobs, request, (output) => {
      this.screen.write(output);
      this.hasUnseenOutput = true;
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
  async watch({ waitMs, signal, onOutput }: Watch): Promise<TerminalReport> {
    const live = new LiveOutput(onOutput);

    if (!this.ending && !signal.aborted) {
      await this.pause(waitMs, signal, live);
    }

    live.flush();

    return this.report();
  }

  async stop(): Promise<TerminalReport> {
    await this.pty.stop();

    return this.report();
  }

  hangUp(): void {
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

      if (this.hasUnseenOutput) {
        listen('');
      }
    });
  }

  private async report(): Promise<TerminalReport> {
    const ending = this.isRunning ? undefined : await this.pty.ended;

    this.hasUnseenOutput = false;

    const output = await this.screen.takeChanges();
    const blocks = (await this.request.sandbox?.review(output, isSuccess(ending))) ?? [];

    return { output, ending, blocks };
  }
}
