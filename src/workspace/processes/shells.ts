/** Starts the shell of a one-shot command, and keeps one waiting for the next. */

import { once } from 'node:events';
import { closeSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { type Child, startProgram } from '../../platform/programs.ts';
import { IS_WINDOWS } from '../../platform/windows/names.ts';
import type { Job, JobRequest, Jobs } from './jobs.ts';
import type { PipePool } from './pipe-pool.ts';

/** Tells the watchdog of the shell. One that has just died must not take the command with it. */
const PREAMBLE = `trap '' PIPE; echo "+ $$" >&3; trap - PIPE; exec 3>&- 2>&1`;

const AWAIT_COMMAND =
  'LC_ALL=C IFS= read -r -d "" banana_command <&4 && exec 4<&- && SECONDS=0 && eval "$banana_command"';

/** Git goes on with the message it has prepared. Other editors and all prompts fail at once. */
const UNATTENDED = {
  TERM: 'dumb',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
};

export interface Shell {
  child: Child;
  job: Job;
  /** Its directory, as `directoryIdOf` names it. */
  directoryId: string;
  reader: Readable | undefined;
  /** Hears the output, and must copy what it keeps. */
  onData(chunk: Buffer): void;
}

type ShellRequest = Pick<JobRequest, 'command' | 'cwd' | 'sandbox'>;

/** A directory that was replaced during the wait has the same path, but another inode. */
function directoryIdOf(cwd: string): string {
  return `${cwd} ${statSync(cwd, { throwIfNoEntry: false })?.ino}`;
}

/** A waiting shell must not keep this process alive. */
function holdProcess({ child, reader }: Shell, action: 'ref' | 'unref'): void {
  const sockets = [reader, child.stdio[4]].filter((stream) => stream instanceof Socket);

  for (const handle of [child, ...sockets]) {
    handle[action]();
  }
}

/**
 * Forking this process takes longer than most commands do. So after each unconfined command a fresh shell is
 * started while the model thinks, and the next command in that directory is handed to it.
 */
export class Shells {
  private spare: Promise<Shell | undefined> | undefined;
  private scheduled: NodeJS.Immediate | undefined;

  constructor(
    private readonly jobs: Jobs,
    private readonly pipes: PipePool,
  ) {}

  async start(request: ShellRequest): Promise<Shell> {
    const spare = await this.takeSpare();
    const input = spare?.child.stdio[4];
    const isWaiting = spare?.child.exitCode === null && spare.child.signalCode === null;

    if (
      !isWaiting ||
      spare.directoryId !== directoryIdOf(request.cwd) ||
      request.sandbox ||
      !(input instanceof Socket)
    ) {
      input?.destroy();

      return this.launch(request, false);
    }

    try {
      this.jobs.admit(request);
      holdProcess(spare, 'ref');
      input.write(`${request.command}\0`);
    } finally {
      input.end();
    }

    return spare;
  }

  /** Waits for the next turn of the event loop, by which the command's result is on its way to the model. */
  prepareSpare(cwd: string): void {
    clearImmediate(this.scheduled);

    // On Windows a shell can be handed no further descriptor to wait on.
    if (this.jobs.hasBash && !IS_WINDOWS) {
      this.scheduled = setImmediate(() => {
        this.spare ??= this.launch({ command: AWAIT_COMMAND, cwd }, true).catch(() => undefined);
      });
    }
  }

  /** A waiting shell ends when its input does. */
  async close(): Promise<void> {
    (await this.takeSpare())?.child.stdio[4]?.destroy();
  }

  private takeSpare(): Promise<Shell | undefined> | undefined {
    const { spare } = this;

    clearImmediate(this.scheduled);
    this.spare = undefined;

    return spare;
  }

  private async launch(request: ShellRequest, isSpare: boolean): Promise<Shell> {
    let shell: Shell | undefined;
    const onData = (chunk: Buffer): void => shell?.onData(chunk);
    const pipe = await this.pipes.open(onData);

    try {
      const directoryId = directoryIdOf(request.cwd);
      const job = this.jobs.create({
        ...request,
        preamble: PREAMBLE,
        env: UNATTENDED,
        isSpare,
        mergesOutput: true,
      });
      const child = startProgram(job.program, job.args, {
        cwd: request.cwd,
        env: job.env,
        detached: true,
        windowsVerbatimArguments: job.isVerbatim,
        stdio: IS_WINDOWS
          ? ['ignore', 'pipe', 'pipe']
          : [
              'ignore',
              pipe?.writer ?? 'pipe',
              'ignore',
              job.watchdog.input,
              ...(isSpare ? (['pipe'] as const) : []),
            ],
      });
      const reader = pipe?.reader ?? child.stdout?.on('data', onData);

      if (reader) {
        this.jobs.outputs.set(reader, pipe?.readerDescriptor ?? reader);
        reader.once('close', () => this.jobs.outputs.delete(reader));
      }

      // PowerShell cannot send its errors to its output.
      child.stderr?.on('data', onData);
      shell = { child, job, directoryId, reader, onData(): void {} };

      // A failed stream closes, which ends the output like any other close.
      for (const stream of [reader, child.stderr, child.stdio[4]]) {
        stream?.on('error', () => {});
      }

      if (child.pid === undefined) {
        // This rejects with the reason why it could not start.
        await once(child, 'spawn');
      } else {
        job.started(child.pid);
        child.once('exit', job.exited);
      }

      holdProcess(shell, isSpare ? 'unref' : 'ref');

      return shell;
    } finally {
      if (pipe) {
        closeSync(pipe.writer);
      }
    }
  }
}
