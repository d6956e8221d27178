/** Runs one command to its end, with no terminal and no input. */

import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Child } from '../../platform/programs.ts';
import type { Confinement } from '../bounds/confinement.ts';
import type { CommandSandbox } from '../sandbox/sandbox.ts';
import type { Confiner } from './confiner.ts';
import { LiveOutput } from './live-output.ts';
import { OutputCapture } from './output-capture.ts';
import type { Shell, Shells } from './shells.ts';

/** How long after the shell's exit a child that still holds the output, such as `tee`, is heard. */
const LATE_OUTPUT_MS = 250;

export interface CommandRequest {
  command: string;
  cwd: string;
  confinement?: Confinement;
  timeoutMs: number;
  signal: AbortSignal;
  onOutput(text: string): void;
}

export type Ending =
  | { kind: 'exit'; code: number }
  | { kind: 'signal'; name: string }
  | { kind: 'timeout' }
  | { kind: 'interrupt' };

export interface CommandResult {
  ending: Ending;
  /** Plain text of bounded length, which says what it leaves out and where that is kept. */
  output: string;
  /** Where all of it is kept, when `output` leaves some out. */
  savedPath?: string;
  /** A background process still holds the output. What it prints from now on is dropped. */
  leftRunning: boolean;
  /** What the sandbox stood in the way of. */
  blocks: string[];
}

/** A command that is still running, and that nothing listens to any more. */
export interface LeftCommand extends Pick<CommandResult, 'output' | 'savedPath'> {
  command: string;
  startedAt: number;
  shell: Shell;
  sandbox: CommandSandbox | undefined;
}

/** When `signal` aborts, `take` is given the command, and its result is that of the run. */
interface Handover<Taken> {
  signal: AbortSignal;
  take(left: LeftCommand): Promise<Taken>;
}

export interface CommandServices {
  shells: Shells;
  confiner: Confiner;
  scratchDirectory: string;
}

export function isSuccess(ending: Ending | undefined): boolean {
  return ending?.kind === 'exit' && ending.code === 0;
}

export async function runCommand<Taken = never>(
  request: CommandRequest,
  services: CommandServices,
  handover?: Handover<Taken>,
): Promise<CommandResult | Taken> {
  const capture = new OutputCapture(services.scratchDirectory);
  const live = new LiveOutput(request.onOutput);
  const { command, cwd, confinement = 'none', signal } = request;
  const sandbox = await services.confiner.sandboxFor(confinement, cwd);

  if (signal.aborted) {
    return { ending: { kind: 'interrupt' }, output: '', leftRunning: false, blocks: [] };
  }

  const shell = await services.shells.start({ command, cwd, sandbox });
  const startedAt = Date.now();

  shell.onData = (chunk): void => {
    capture.add(chunk);
    live.add(chunk);
  };

  const ending = await endingOf(shell.child, {
    ...request,
    signal: handover ? AbortSignal.any([signal, handover.signal]) : signal,
  });

  if (handover && ending.kind === 'interrupt' && !signal.aborted) {
    const output = capture.finish();

    live.flush();

    return handover.take({ command, startedAt, shell, sandbox, output, savedPath: capture.savedPath });
  }

  // This does not wait for the exit: a process that cannot be killed must not hold up the chat.
  if (ending.kind === 'timeout' || ending.kind === 'interrupt') {
    await shell.job.stop();
  }

  const leftRunning = await stopListening(shell);

  live.flush();

  if (!sandbox) {
    services.shells.prepareSpare(cwd);
  }

  const output = capture.finish();
  const blocks = (await sandbox?.review(output, isSuccess(ending))) ?? [];

  return { ending, output, savedPath: capture.savedPath, leftRunning, blocks };
}

/** Hears the last of an ended shell's output. True when a process that it started still holds that. */
export async function stopListening(shell: Shell): Promise<boolean> {
  const readers = [shell.reader, shell.child.stderr].flatMap((stream) => stream ?? []);
  const leftRunning = (await Promise.all(readers.map(closesSoon))).includes(false);

  // The reader stays open, or a background server would die of SIGPIPE at its next line.
  for (const stream of leftRunning ? readers : []) {
    if (stream instanceof Socket) {
      stream.unref();
    }
  }

  shell.onData = (): void => {};

  return leftRunning;
}

export function exitOf(child: Child): Promise<Ending> {
  return new Promise((resolve) => {
    child.once('exit', (code, name) =>
      resolve(code === null ? { kind: 'signal', name: String(name) } : { kind: 'exit', code }),
    );
  });
}

/** Waits for the child's exit, the time limit or the signal. It stops nothing. */
export function endingOf(
  child: Child,
  { signal, timeoutMs }: Pick<CommandRequest, 'signal' | 'timeoutMs'>,
): Promise<Ending> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => finish({ kind: 'timeout' }), timeoutMs);
    const interrupt = (): void => finish({ kind: 'interrupt' });

    function finish(ending: Ending): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', interrupt);
      resolve(ending);
    }

    signal.addEventListener('abort', interrupt);
    void exitOf(child).then(finish);

    if (signal.aborted) {
      interrupt();
    }
  });
}

async function closesSoon(reader: Readable): Promise<boolean> {
  if (reader.closed) {
    return true;
  }

  return new Promise((resolve) => {
    // The immediate lets the event loop read once more, in case it was held up for the whole wait.
    const timer = setTimeout(() => setImmediate(() => resolve(reader.readableEnded)), LATE_OUTPUT_MS);

    reader.once('close', () => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
