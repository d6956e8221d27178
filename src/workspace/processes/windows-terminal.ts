import { setTimeout as sleep } from 'node:timers/promises';
import { type IPty, spawn } from '@lydell/node-pty';
import { startGroup } from '../../platform/windows/groups.ts';
import type { Ending } from './command.ts';
import type { Job, Jobs } from './jobs.ts';
import type { TerminalRequest } from './pseudo-terminal.ts';
import { COLUMNS, ROWS } from './screen.ts';

const MAX_INPUT_BYTES = 1024 * 1024;
const STOP_WAIT_MS = 5000;

/** A command running on a pseudo-console, which is what Windows has for a PTY. */
export class WindowsTerminal {
  readonly ended: Promise<Ending>;
  isAlive = true;
  private readonly job: Job;
  private readonly pty: IPty;

  constructor(
    jobs: Jobs,
    { command, script = command, cwd }: TerminalRequest,
    onOutput: (output: string) => void,
  ) {
    const job = jobs.create({ command: script, cwd, preamble: '', env: {}, hasTerminal: true });
    const env = Object.fromEntries(Object.entries(job.env).filter(([, value]) => value !== undefined));
    const args = job.isVerbatim ? job.args.join(' ') : job.args;

    this.job = job;
    this.pty = startGroup(() => spawn(job.program, args, { cwd, env, cols: COLUMNS, rows: ROWS }));
    job.started(this.pty.pid);
    this.pty.onData(onOutput);

    this.ended = new Promise((resolve) => {
      this.pty.onExit(({ exitCode }) => {
        this.isAlive = false;
        job.exited();
        resolve({ kind: 'exit', code: exitCode });
      });
    });
  }

  /** False, with nothing sent, for too much input. A console knows Enter only as a carriage return. */
  write(input: string): boolean {
    const fits = Buffer.byteLength(input) <= MAX_INPUT_BYTES;

    if (fits && this.isAlive) {
      this.pty.write(input.replace(/\r?\n/g, '\r'));
    }

    return fits;
  }

  async stop(): Promise<void> {
    await this.job.stop();

    // The library reports the exit only once the last output has had the time to come.
    await Promise.race([this.ended, sleep(STOP_WAIT_MS, undefined, { ref: false })]);
  }

  hangUp(): void {
    void this.stop();
  }
}
