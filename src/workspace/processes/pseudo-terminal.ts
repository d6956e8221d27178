import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { constants as system } from 'node:os';
import { type IPty, spawn } from '@lydell/node-pty';
import { sendSignal } from '../../platform/programs.ts';
import { systemCodeOf } from '../../protocol/errors.ts';
import type { CommandSandbox } from '../sandbox/sandbox.ts';
import type { Ending } from './command.ts';
import type { Job, Jobs } from './jobs.ts';
import { COLUMNS, ROWS } from './screen.ts';

const RETRY_MS = 20;
const MAX_UNREAD_BYTES = 1024 * 1024;

/**
 * The shell waits for a line from us, which we send once it is watched. If we die first, it runs nothing.
 * The line is the name of its terminal, on which gpg is to ask for a passphrase.
 */
const PREAMBLE = 'read -r GPG_TTY || exit';

/** The user's own terminal is not the one that the command is in. */
const ENVIRONMENT = { TERM: 'xterm-256color', COLUMNS: undefined, LINES: undefined, TMUX_PANE: undefined };

export interface TerminalRequest {
  command: string;
  /** What the shell is given in place of `command`, to the same effect. */
  script?: string;
  cwd: string;
  sandbox: CommandSandbox | undefined;
}

/** A command running on a PTY. */
export class PseudoTerminal {
  /** Resolves after the last output. */
  readonly ended: Promise<Ending>;
  private readonly job: Job;
  private readonly pid: number;
  private master: number | undefined;
  private unread = Buffer.alloc(0);
  private retryTimer: NodeJS.Timeout | undefined;

  constructor(
    jobs: Jobs,
    { command, script = command, cwd, sandbox }: TerminalRequest,
    onOutput: (output: string) => void,
  ) {
    this.job = jobs.create({ command: script, cwd, preamble: PREAMBLE, env: ENVIRONMENT, sandbox });

    const env = Object.fromEntries(Object.entries(this.job.env).filter(([, value]) => value !== undefined));
    const pty = spawn(this.job.program, this.job.args, { cwd, env, cols: COLUMNS, rows: ROWS });

    this.pid = pty.pid;
    this.job.started(pty.pid);
    this.job.watchdog.watch(pty.pid);

    const { master, slavePath } = endsOf(pty);
    // If the child held the only slave end, its exit would discard the output that we had not yet read.
    const slave = openSync(slavePath, constants.O_RDWR | constants.O_NOCTTY);

    let echo = `${slavePath}\r\n`;

    pty.onData((data) => {
      const start = data.slice(0, echo.length);
      const isEcho = echo.startsWith(start);
      const output = isEcho ? data.slice(start.length) : data;

      echo = isEcho ? echo.slice(start.length) : '';

      if (output !== '') {
        onOutput(output);
      }
    });

    this.ended = new Promise((resolve) => {
      pty.onExit(({ exitCode, signal }) => {
        const name = Object.entries(system.signals).find(([, number]) => number === signal)?.[0];

        this.master = undefined;
        jobs.privateDescriptors.delete(master);
        closeSync(slave);
        this.job.exited();
        resolve(name ? { kind: 'signal', name } : { kind: 'exit', code: exitCode });
      });
    });

    jobs.privateDescriptors.add(master);
    this.master = master;
    this.write(`${slavePath}\n`);
  }

  /** Turns false a moment before `ended` resolves. */
  get isAlive(): boolean {
    return this.master !== undefined && sendSignal(this.pid, 0);
  }

  /** False, with nothing sent, when too much input would be waiting for the program to read it. */
  write(input: string): boolean {
    if (this.unread.length + Buffer.byteLength(input) > MAX_UNREAD_BYTES) {
      return false;
    }

    this.unread = Buffer.concat([this.unread, Buffer.from(input)]);
    this.deliver();

    return true;
  }

  /** Ends the command and all that it started. */
  async stop(): Promise<void> {
    const stopping = this.job.stop();

    this.hangUp();
    await stopping;
  }

  /** What closing a window would send. An interactive shell ignores SIGTERM but not this. */
  hangUp(): void {
    if (this.isAlive) {
      sendSignal(-this.pid, 'SIGHUP');
    }
  }

  /** The library's own `write` blocks this whole process for as long as a program does not read. */
  private deliver(): void {
    clearTimeout(this.retryTimer);

    if (this.master === undefined) {
      return;
    }

    try {
      this.unread = this.unread.subarray(writeSync(this.master, this.unread));
    } catch (error) {
      if (systemCodeOf(error) !== 'EAGAIN') {
        this.unread = Buffer.alloc(0);
      }
    }

    if (this.unread.length > 0) {
      this.retryTimer = setTimeout(() => this.deliver(), RETRY_MS).unref();
    }
  }
}

/** The library has these on Unix, but leaves them out of its types. */
function endsOf(pty: IPty): { master: number; slavePath: string } {
  if ('fd' in pty && typeof pty.fd === 'number' && 'ptsName' in pty && typeof pty.ptsName === 'string') {
    return { master: pty.fd, slavePath: pty.ptsName };
  }

  pty.kill();
  throw new Error('Terminals are not supported on this system. Use execute_command.');
}
