/** Runs one command to its end, with no terminal and no input. */
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Confinement } from '../confinement.ts';
import type { Cell } from '../sandbox/sandbox.ts';
import type { Confiner } from './confiner.ts';
import type { Job, Jobs } from './jobs.ts';
import { LiveOutput } from './live-output.ts';
import { OutputCapture } from './output-capture.ts';
import type { Pipe, PipePool } from './pipe-pool.ts';

/** How long after the shell's exit a child that still holds the output, such as `tee`, is heard. */
const LATE_OUTPUT_MS = 250;

const PREAMBLE = 'echo "+ $$" >&3; exec 3>&- 2>&1';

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
  /** A background process still holds the output. What it prints from now on is dropped. */
  leftRunning: boolean;
  /** What the sandbox stood in the way of. */
  blocks: string[];
}

interface Services {
  jobs: Jobs;
  pipes: PipePool;
  confiner: Confiner;
  scratchDirectory: string;
}

export function isSuccess(ending: Ending | undefined): boolean {
  return ending?.kind === 'exit' && ending.code === 0;
}

export async function runCommand(request: CommandRequest, services: Services): Promise<CommandResult> {
  const capture = new OutputCapture(services.scratchDirectory);
  const live = new LiveOutput(request.onOutput);
  let isListening = true;

  function onData(chunk: Buffer): void {
    if (isListening) {
      capture.add(chunk);
      live.add(chunk);
    }
  }

  const cell = await services.confiner.cellFor(request.confinement ?? 'none', request.cwd);
  const pipe = await services.pipes.open(onData);
  const started = start(request, services.jobs, pipe, cell);

  if (!started) {
    return { ending: { kind: 'interrupt' }, output: '', leftRunning: false, blocks: [] };
  }

  const reader = pipe?.reader ?? started.child.stdout?.on('data', onData);

  // A failed read closes the stream, which ends the output like any other close.
  reader?.on('error', () => {});

  const ending = await endingOf(started.child, started.job, request);
  const leftRunning = reader !== undefined && !(await closesSoon(reader));

  // The reader stays open, or a background server would die of SIGPIPE at its next line.
  if (leftRunning && reader instanceof Socket) {
    reader.unref();
  }

  isListening = false;
  live.flush();

  const output = capture.finish();
  const blocks = (await cell?.review(output, isSuccess(ending))) ?? [];

  return { ending, output, leftRunning, blocks };
}

function start(
  { command, cwd, signal }: CommandRequest,
  jobs: Jobs,
  pipe: Pipe | undefined,
  cell: Cell | undefined,
): { child: ChildProcess; job: Job } | undefined {
  try {
    if (signal.aborted) {
      return undefined;
    }

    const job = jobs.create({ command, cwd, preamble: PREAMBLE, env: UNATTENDED, cell });
    const child = spawn(job.program, job.args, {
      cwd,
      env: job.env,
      detached: true,
      stdio: ['ignore', pipe?.writer ?? 'pipe', 'ignore', job.registry],
    });

    if (child.pid !== undefined) {
      job.started(child.pid);
    }

    return { child, job };
  } finally {
    if (pipe) {
      closeSync(pipe.writer);
    }
  }
}

async function endingOf(child: ChildProcess, job: Job, request: CommandRequest): Promise<Ending> {
  const { signal, timeoutMs } = request;
  let timer: NodeJS.Timeout | undefined;
  let interrupt = (): void => {};

  try {
    const ending = await new Promise<Ending>((resolve, reject) => {
      interrupt = (): void => resolve({ kind: 'interrupt' });
      timer = setTimeout(() => resolve({ kind: 'timeout' }), timeoutMs);
      signal.addEventListener('abort', interrupt);
      child.once('error', reject);
      child.once('exit', (code, name) => {
        job.exited();
        resolve(code === null ? { kind: 'signal', name: String(name) } : { kind: 'exit', code });
      });
    });

    // This does not wait for the exit: a process that cannot be killed must not hold up the chat.
    if (ending.kind === 'timeout' || ending.kind === 'interrupt') {
      await job.stop();
    }

    return ending;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', interrupt);
  }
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
