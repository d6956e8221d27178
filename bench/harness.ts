/** Runs the built program against a scripted model, and describes a figure. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serverFlags } from '../tests/support/calls.ts';
import { type RecordedRequest, type Script, startModelServer } from '../tests/support/model-server/index.ts';

export const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const MAX_QUOTED_BYTES = 500;

export interface Figure {
  name: string;
  measured: string;
  floor: string;
  goal: string;
  met: boolean;
}

export interface Launch {
  command: string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string | undefined>;
}

interface Output {
  stdout: string;
  stderr: string;
}

interface TaskOptions {
  flags?: string[];
  nodeFlags?: string[];
  program?: string;
}

export interface Task {
  requests: RecordedRequest[];
  /** `performance.now()` just before the program was spawned. */
  startedAt: number;
  stderr: string;
}

export function describeMachine(): string {
  return `Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`;
}

export function median(values: number[]): number {
  return values.toSorted((first, second) => first - second)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();

  await work();

  return performance.now() - start;
}

/** A figure whose goal, if it has one, is a multiple of its floor. */
export function ratioFigure(
  name: string,
  measuredMs: number,
  floor: [name: string, ms: number],
  goal?: number,
): Figure {
  const ratio = measuredMs / floor[1];

  return {
    name,
    measured: `${measuredMs.toFixed(1)} ms (${ratio.toFixed(2)}×)`,
    floor: `${floor[0]}: ${floor[1].toFixed(1)} ms`,
    goal: goal === undefined ? '' : `≤ ${goal}×`,
    met: goal === undefined || ratio <= goal,
  };
}

/** Every side of a comparison gets the same bare environment. */
export function nodeLaunch(args: string[], home: string, cwd = join(home, 'project')): Launch {
  return { command: [process.execPath, ...args], cwd, env: { PATH: process.env.PATH, HOME: home } };
}

export function runNode(args: string[], home = tmpdir(), cwd = home): Promise<Output> {
  return runToEnd(nodeLaunch(args, home, cwd));
}

/** Throws unless the program succeeds. */
export async function runToEnd({ command, cwd, env }: Launch, timeoutMs?: number): Promise<Output> {
  const [program = '', ...args] = command;
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];

  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));

  const [code, ending] = await once(child, 'close', { signal }).catch((error: unknown) => {
    child.kill('SIGKILL');

    throw signal?.aborted ? new Error(`${basename(program)} did not end within ${timeoutMs} ms.`) : error;
  });

  if (code !== 0) {
    const lastWords = Buffer.concat([...stdout, ...stderr]).subarray(-MAX_QUOTED_BYTES);

    throw new Error(`${basename(program)} ended with ${code ?? ending}: ${lastWords}`);
  }

  return { stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}

/** Gives `use` a home that holds only an empty project. */
export async function inNewHome<Result>(
  use: (home: string, project: string) => Promise<Result>,
): Promise<Result> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'banana-bench-')));
  const project = join(home, 'project');

  try {
    mkdirSync(project);

    return await use(home, project);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

export async function runTask(
  script: Script,
  { flags = [], nodeFlags = [], program = PROGRAM }: TaskOptions = {},
): Promise<Task> {
  const server = await startModelServer(script);
  const task = ['run', '--prompt', 'Say hello.', ...serverFlags(server), ...flags];

  return inNewHome(async (home, project) => {
    const startedAt = performance.now();
    const { stderr } = await runNode([...nodeFlags, program, ...task], home, project);

    return { requests: server.requests, startedAt, stderr };
  }).finally(() => server.close());
}
