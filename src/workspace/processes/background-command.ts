import { rmSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryOr } from '../../platform/fallback.ts';
import type { BackgroundJob, JobReport } from './background-job.ts';
import { type Ending, exitOf, isSuccess, type LeftCommand, stopListening } from './command.ts';
import { OutputCapture } from './output-capture.ts';
import { RecentOutput } from './recent-output.ts';

/** An unfinished line may be half of a secret, so it is held back until it is this old or this long. */
const HELD_MS = 1000;
const HELD_CHARACTERS = 16_000;
const STOP_WAIT_MS = 1000;

/** A command with no terminal and no input, which goes on after its call has returned. */
export class BackgroundCommand implements BackgroundJob {
  readonly kind = 'command';
  readonly command: string;
  readonly startedAt: number;
  readonly ended: Promise<Ending>;
  readonly recent = new RecentOutput();
  reportedPosition = 0;
  isEndReported = false;

  private capture: OutputCapture;
  private unfinished = '';
  private lastOutputAt = 0;
  private ending: Ending | undefined;
  private leftRunning = false;

  constructor(
    private readonly left: LeftCommand,
    private readonly scratchDirectory: string,
  ) {
    const decoder = new StringDecoder();

    this.command = left.command;
    this.startedAt = left.startedAt;
    this.capture = new OutputCapture(scratchDirectory);
    this.recent.add(left.output && `${left.output}\n`);
    this.reportedPosition = this.recent.position;
    left.shell.onData = (chunk): void => this.hear(decoder.write(chunk));

    this.ended = exitOf(left.shell.child).then(async (ending) => {
      this.leftRunning = await stopListening(left.shell);
      this.ending = ending;

      return ending;
    });
  }

  get isRunning(): boolean {
    return this.ending === undefined;
  }

  async report(): Promise<JobReport> {
    const { capture, ending, leftRunning } = this;

    if (ending || Date.now() - this.lastOutputAt > HELD_MS) {
      this.release(this.unfinished.length);
    }

    const output = capture.finish();

    this.capture = new OutputCapture(this.scratchDirectory);
    this.reportedPosition = this.recent.position - this.unfinished.length;
    this.isEndReported = ending !== undefined;

    const blocks = (await this.left.sandbox?.review(output, isSuccess(ending))) ?? [];

    return { output, savedPath: capture.savedPath, ending, leftRunning, blocks };
  }

  async stop(): Promise<void> {
    await this.left.shell.job.stop();

    // A process that cannot be killed must not hold up the chat.
    await Promise.race([this.ended, sleep(STOP_WAIT_MS, undefined, { ref: false })]);
  }

  /** Saved output has its secrets hidden when it is reported, so what never was must not stay. */
  close(): void {
    const { savedPath } = this.capture;

    this.left.shell.onData = (): void => {};
    tryOr(() => savedPath && rmSync(savedPath, { force: true }), undefined);
  }

  private hear(text: string): void {
    this.lastOutputAt = Date.now();
    this.unfinished += text;

    const { length } = this.unfinished;
    const whole = this.unfinished.lastIndexOf('\n') + 1;

    this.release(length - whole > HELD_CHARACTERS ? length : whole);
    this.recent.add(text);
  }

  private release(length: number): void {
    if (length > 0) {
      this.capture.add(Buffer.from(this.unfinished.slice(0, length)));
      this.unfinished = this.unfinished.slice(length);
    }
  }
}
