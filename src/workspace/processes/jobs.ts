import { randomBytes } from 'node:crypto';
import type { Readable } from 'node:stream';
import { findProgram, searchFolders } from '../../platform/paths.ts';
import { sendSignal } from '../../platform/programs.ts';
import { discardOutput, Watchdog } from '../../platform/watchdog.ts';
import type { Launch } from '../../platform/windows/launch.ts';
import { IS_WINDOWS } from '../../platform/windows/names.ts';
import { type ShellUse, shellLaunch, type WindowsShell, windowsShell } from '../../platform/windows/shell.ts';
import type { Environment } from '../../protocol/host.ts';
import type { CommandSandbox } from '../sandbox/sandbox.ts';
import { stopFamily } from './stopping.ts';

/** Linux allows 128 KiB for one argument, and Windows 32,767 characters for a variable. */
export const MAX_COMMAND_BYTES = IS_WINDOWS ? 32_000 : 120_000;
const PRUNE_INTERVAL_MS = 2000;
const PLAIN_SHELL = '/bin/sh';

const QUIET = {
  npm_config_update_notifier: 'false',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  AWS_PAGER: '',
};

/** Through `eval`, the shell's messages quote and number the command alone, without the preamble. */
const RUN_COMMAND = 'banana_command=$1; shift; eval "$banana_command"';

/** Nothing is there, so pinentry fails at once. On /dev/null it would wait for a key for ever. */
const NO_TERMINAL = '/dev/no-terminal';
const TERMINAL_DEVICE = /^\/dev\/(pts\/\d+|tty\w*|console)$/;

/**
 * Keeps a program from asking on the user's terminal, where what is typed goes to the chat. In a session of its
 * own it has no `/dev/tty`, so it can find the terminal only by name. `GPG_TTY` is set rather than removed: given
 * none, a running gpg-agent asks on the terminal that it was started from.
 */
export function withoutTerminal(env: Environment): Environment {
  const kept = Object.entries(env).filter(([, value]) => !TERMINAL_DEVICE.test(value ?? ''));

  return IS_WINDOWS ? env : { ...Object.fromEntries(kept), GPG_TTY: NO_TERMINAL };
}

/** One command with everything it starts. The caller spawns it as the leader of a new session. */
export interface Job extends Launch {
  env: Environment;
  /** A preamble can write `+ $$` to its input, to be watched before the command runs. */
  watchdog: Watchdog;
  started(leader: number): void;
  /** The leader has exited. Its background children stay watched. */
  exited(): void;
  stop(): Promise<void>;
}

export interface JobRequest extends ShellUse {
  command: string;
  cwd: string;
  /** Shell code that runs first. Windows needs none. */
  preamble: string;
  env: Environment;
  /** Absent for a command that is not confined. */
  sandbox?: CommandSandbox;
  /** A shell that waits for its command, which is admitted when it comes. */
  isSpare?: boolean;
}

/** Says how every command is launched, and sees to it that none outlives the workspace or this process. */
export class Jobs {
  /** Descriptors that children would inherit but must not keep: with a PTY's, one could type into it. */
  readonly privateDescriptors = new Set<number>();
  /** The open outputs of commands, each with what another process can read it by. */
  readonly outputs = new Map<Readable, number | Readable>();
  /** The name is unique, so a command keeps the markers of any Banana that we ourselves run under. */
  private readonly markerName = `BANANA_JOB_${randomBytes(8).toString('hex')}`;
  private readonly leaders = new Set<number>();
  private readonly exitedLeaders = new Set<number>();
  private readonly directories = new Set<string>();
  private readonly env: Environment;
  private readonly shell: string;
  private readonly windowsShell: WindowsShell | undefined;
  private watchdog: Watchdog | undefined;
  private pruneTimer: NodeJS.Timeout | undefined;
  private isClosed = false;
  private created = 0;
  private admitted = 0;

  constructor(env: Environment) {
    this.env = withoutTerminal(env);
    this.windowsShell = windowsShell(env);
    this.shell =
      this.windowsShell?.path ?? findProgram('bash', [...searchFolders(env), '/bin']) ?? PLAIN_SHELL;
  }

  get count(): number {
    return this.admitted;
  }

  get hasBash(): boolean {
    return this.windowsShell ? this.windowsShell.kind === 'bash' : this.shell !== PLAIN_SHELL;
  }

  /** Whether a command that has ended left a process behind. */
  hasLeftovers(): boolean {
    this.prune();

    return this.exitedLeaders.size > 0;
  }

  hasRunIn(directory: string): boolean {
    return this.directories.has(directory);
  }

  /** Checks and counts a command that is about to run. */
  admit({ command, cwd }: Pick<JobRequest, 'command' | 'cwd'>): void {
    this.checkRunnable(command);
    this.livingWatchdog();
    this.directories.add(cwd);
    this.admitted += 1;
  }

  create({ command, cwd, preamble, env, sandbox, isSpare, ...use }: JobRequest): Job {
    const onWindows = this.windowsShell && shellLaunch(this.windowsShell, command, { ...use, cwd });

    if (isSpare) {
      this.checkRunnable(command);
    } else {
      this.admit({ command, cwd });
    }

    this.created += 1;

    // The dot keeps job 1 from being a prefix of job 10.
    const mark = `${this.created}.`;
    const watchdog = this.livingWatchdog();
    const shell = sandbox?.shell ?? this.shell;
    const script = sandbox ? [sandbox.script] : [...this.closings(), RUN_COMMAND];
    const inside = sandbox ? [...sandbox.launcher, '-c', RUN_COMMAND, shell] : [];
    let ownLeaders: number[] = [];

    return {
      program: shell,
      args: ['-c', [preamble, ...script].join('; '), shell, ...inside, command],
      ...onWindows,
      env: {
        ...this.env,
        ...QUIET,
        ...env,
        ...sandbox?.env,
        ...onWindows?.env,
        PWD: cwd,
        [this.markerName]: mark,
      },
      watchdog,
      started: (leader): void => {
        ownLeaders = [leader];
        this.leaders.add(leader);
        this.exitedLeaders.delete(leader);
      },
      exited: (): void => {
        for (const leader of ownLeaders) {
          this.exitedLeaders.add(leader);
        }

        this.prune();
      },
      stop: (): Promise<void> =>
        stopFamily({
          leaders: ownLeaders.filter((leader) => this.leaders.has(leader)),
          marker: `${this.markerName}=${mark}`,
        }),
    };
  }

  async close(): Promise<void> {
    this.isClosed = true;

    if (this.watchdog) {
      this.prune();
      await stopFamily({ leaders: [...this.leaders], marker: `${this.markerName}=` });
      this.leaders.clear();
      this.exitedLeaders.clear();
      this.watchdog?.dismiss();
      this.watchdog = undefined;
    }
  }

  /** Closes without ending anything. When we exit, others take over the reading of what is left. */
  leave(): void {
    this.isClosed = true;

    if (!this.watchdog) {
      return;
    }

    this.watchdog.dismiss();
    this.watchdog = undefined;

    process.once('exit', () => {
      const open = [...this.outputs].filter(([reader]) => !reader.destroyed).map(([, output]) => output);

      for (const output of [...open, ...this.privateDescriptors]) {
        discardOutput(output, this.env.PATH);
      }
    });
  }

  private checkRunnable(command: string): void {
    if (this.isClosed) {
      throw new Error('The workspace is closed, so nothing more can run in it.');
    }

    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
      throw new Error(`The command is over ${MAX_COMMAND_BYTES} bytes. Write it to a file and run that.`);
    }

    if (command.includes('\0')) {
      throw new Error("A command cannot hold a NUL character. Produce one with printf '\\0' instead.");
    }
  }

  /** Plain `sh` cannot name a descriptor above 9. */
  private closings(): string[] {
    return this.hasBash ? [...this.privateDescriptors].map((number) => `exec ${number}>&-`) : [];
  }

  private livingWatchdog(): Watchdog {
    if (!this.watchdog?.isAlive) {
      this.watchdog = new Watchdog(this.env.PATH, this.markerName);

      for (const leader of this.leaders) {
        this.watchdog.watch(leader);
      }
    }

    return this.watchdog;
  }

  /** The number of an empty group can go to a stranger, so it is forgotten as soon as it is free. */
  private prune(): void {
    clearTimeout(this.pruneTimer);

    for (const leader of this.exitedLeaders) {
      if (!sendSignal(-leader, 0)) {
        this.exitedLeaders.delete(leader);
        this.leaders.delete(leader);
        this.watchdog?.forget(leader);
      }
    }

    if (this.exitedLeaders.size > 0) {
      this.pruneTimer = setTimeout(() => this.prune(), PRUNE_INTERVAL_MS).unref();
    }
  }
}
