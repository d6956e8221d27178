/** Runs the built program against a scripted model, and describes a figure. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type RecordedRequest, type Script, startModelServer } from '../tests/support/model-server/index.ts';

const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));

export interface Figure {
  name: string;
  measured: string;
  floor: string;
  goal: string;
  met: boolean;
}

export interface Task {
  requests: RecordedRequest[];
  /** `performance.now()` just before the program was spawned. */
  startedAt: number;
  stderr: string;
}

export function median(values: number[]): number {
  return values.toSorted((first, second) => first - second)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** A figure whose goal is a multiple of its floor. */
export function ratioFigure(
  name: string,
  measuredMs: number,
  floor: [name: string, ms: number],
  goal: number,
): Figure {
  const ratio = measuredMs / floor[1];

  return {
    name,
    measured: `${measuredMs.toFixed(1)} ms (${ratio.toFixed(2)}×)`,
    floor: `${floor[0]}: ${floor[1].toFixed(1)} ms`,
    goal: `≤ ${goal}×`,
    met: ratio <= goal,
  };
}

/** Every side of a comparison gets the same bare environment. */
export async function runNode(
  args: string[],
  home = tmpdir(),
  cwd = home,
): Promise<{ stdout: string; stderr: string }> {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: home },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];

  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));

  const [code] = await once(child, 'close');

  if (code !== 0) {
    throw new Error(`node ${args.join(' ')} exited with ${code}: ${Buffer.concat(stderr)}`);
  }

  return { stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}

export async function runTask(
  script: Script,
  options: { flags?: string[]; nodeFlags?: string[] } = {},
): Promise<Task> {
  const home = mkdtempSync(join(tmpdir(), 'banana-bench-'));
  const project = join(home, 'project');
  const server = await startModelServer(script);
  const task = ['run', '--prompt', 'Say hello.', '--llm-url', server.url, '--llm-model', 'scripted'];

  try {
    mkdirSync(project);

    const startedAt = performance.now();
    const { stderr } = await runNode(
      [...(options.nodeFlags ?? []), PROGRAM, ...task, ...(options.flags ?? [])],
      home,
      project,
    );

    return { requests: server.requests, startedAt, stderr };
  } finally {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}
