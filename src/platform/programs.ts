/** Starts other programs. Nothing else imports `node:child_process`. */
import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptions,
  spawn,
  spawnSync,
} from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Environment } from '../protocol/host.ts';
import { tryOr } from './fallback.ts';
import { signalGroup, startGroup } from './windows/groups.ts';
import { launchOf } from './windows/launch.ts';
import { IS_WINDOWS } from './windows/names.ts';

export type Child = ChildProcess;
export type PipedChild = ChildProcessWithoutNullStreams;

/** `env` is required, so that no program inherits our keys by default. */
export type StartOptions = SpawnOptions & {
  env: Environment;
  /** A `detached` program leads a process group, which on Windows ends with us unless this is set. */
  outlivesUs?: boolean;
};

export interface RunOptions extends Pick<StartOptions, 'cwd' | 'env' | 'signal' | 'detached'> {
  input?: Buffer | string;
  timeoutMs?: number;
  /** Stops the program once either of its outputs is longer than this. */
  maxBytes?: number;
}

export interface RunResult {
  stdout: Buffer;
  stderr: string;
  /** Null when a signal ended the program, or it printed too much. */
  code: number | null;
  signal: NodeJS.Signals | null;
  passedLimit?: 'time' | 'size';
}

/** There a detached program has no console, so each program that it starts would open a window. */
function spawnOnWindows(name: string, given: readonly string[], options: StartOptions): Child {
  const { program, args, isVerbatim } = launchOf(name, given, options.env, options.cwd?.toString());
  const start = (): Child =>
    spawn(program, args, {
      windowsVerbatimArguments: isVerbatim,
      windowsHide: options.stdio !== 'inherit' && !options.outlivesUs,
      ...options,
      detached: options.outlivesUs,
    });

  return options.detached && !options.outlivesUs ? startGroup(start) : start();
}

export function startProgram(
  program: string,
  args: readonly string[],
  options: Omit<StartOptions, 'stdio'> & { stdio?: never },
): PipedChild;
export function startProgram(program: string, args: readonly string[], options: StartOptions): Child;
export function startProgram(program: string, args: readonly string[], options: StartOptions): Child {
  const child = (IS_WINDOWS ? spawnOnWindows : spawn)(program, args, options);

  // A write to a program that has stopped reading fails, and its exit says why.
  child.stdin?.on('error', () => {});

  return child;
}

/** Runs a program to its end, whatever its exit code. Rejects only if it cannot start, or `signal` aborts. */
export async function runProgram(
  program: string,
  args: readonly string[],
  { input, timeoutMs, maxBytes = Number.POSITIVE_INFINITY, ...options }: RunOptions,
): Promise<RunResult> {
  const child = startProgram(program, args, options);
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, 'time');
  let passedLimit: RunResult['passedLimit'];

  /** A process that the program started may hold them open. */
  function closeOutputs(): void {
    child.stdout?.destroy();
    child.stderr?.destroy();
  }

  function stop(limit: RunResult['passedLimit']): void {
    passedLimit ??= limit;
    closeOutputs();
    child.kill();
  }

  function collect(stream: Readable | undefined): Buffer[] {
    const chunks: Buffer[] = [];
    let size = 0;

    stream?.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;

      if (size > maxBytes) {
        stop('size');
      }
    });

    return chunks;
  }

  // With no descriptors left, a child has no streams, and reports that as its error.
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];

  child.stdin?.end(input);

  try {
    const [code, signal] = await once(child, 'close');

    return {
      stdout: Buffer.concat(stdout),
      stderr: Buffer.concat(stderr).toString(),
      code: passedLimit === 'size' ? null : code,
      signal,
      passedLimit,
    };
  } finally {
    closeOutputs();
    clearTimeout(timer);
  }
}

/** What a quick program prints, for a caller that cannot wait in any other way. Empty if it cannot start. */
export function outputOf(
  program: string,
  args: readonly string[],
  { env, timeoutMs }: Pick<RunOptions, 'env' | 'timeoutMs'>,
): string {
  const limits = { timeout: timeoutMs, maxBuffer: Number.POSITIVE_INFINITY };

  return spawnSync(program, args, { env, encoding: 'latin1', ...limits }).stdout ?? '';
}

/** Whether the signal reached anything. A negative target is a process group, and signal 0 only asks. */
export function sendSignal(target: number, signal: NodeJS.Signals | 0): boolean {
  return IS_WINDOWS && target < 0
    ? signalGroup(-target, signal)
    : tryOr(() => process.kill(target, signal), false);
}

/** Whether a child, with its pipes, keeps this process from exiting. */
export function setKeepsAlive(child: Child, keepsAlive: boolean): void {
  const sockets = (child.stdio ?? []).filter((stream) => stream instanceof Socket);

  for (const handle of [child, child.channel, ...sockets]) {
    // In the standalone binary a channel has neither method.
    handle?.[keepsAlive ? 'ref' : 'unref']?.();
  }
}

/** Such as "exit code 1". */
export function describeExit(code: number | null, signal: string | null): string {
  return signal ? `signal ${signal}` : `exit code ${code}`;
}
