/** One run of the built program on one task, in a home of its own. */
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EXIT_CODES } from '../src/frontends/exit-codes.ts';
import { findDirectories } from '../src/platform/environment.ts';
import { BananaError } from '../src/protocol/errors.ts';
import type { Spending } from '../src/protocol/spending.ts';
import { LANGUAGES } from './languages.ts';
import { createRepository, grade } from './repository.ts';
import type { Task } from './tasks.ts';

export const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));

/** Variables that would lead the program back to the user's own files. */
const OWN_PLACES = /^(XDG_(CONFIG|DATA)_HOME|(BANANA|BANYA)_(CONFIG|DATA)_DIR)$/;

/** How long past its own limit the program may take to stop. */
const GRACE_MS = 60_000;

export type Mode = 'plain' | 'check';

export interface Setup {
  /** Emptied for each run. Its path is in the system prompt, so keeping it lets a provider's cache carry over. */
  directory: string;
  flags: string[];
  settings?: string;
  taskLimitMs: number;
  /** Stops the run without a verdict. */
  signal: AbortSignal;
}

export interface Result {
  task: string;
  mode: Mode;
  /** Null when the model had no fair chance. */
  solved: boolean | null;
  ended: string;
  error?: string;
  steps: number;
  seconds: number;
  spending: Spending;
}

export interface Trial {
  result: Result;
  /** The program's NDJSON. */
  events: string;
  /** With `--agent`, each request and its reply. */
  exchanges?: unknown[];
  testOutput?: string;
}

interface Exit {
  code: number | null;
  stdout: string;
  stderr: string;
}

function createHome(home: string, settings: string | undefined): NodeJS.ProcessEnv {
  const env = {
    CODEX_HOME: join(homedir(), '.codex'),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN_PLACES.test(name))),
    HOME: home,
  };
  const { config, data } = findDirectories({ env, cwd: home, home });
  const usersOwn = findDirectories({ env: process.env, cwd: process.cwd(), home: homedir() });

  mkdirSync(config, { recursive: true });
  mkdirSync(data, { recursive: true });

  if (settings) {
    copyFileSync(settings, join(config, 'config.json'));
  }

  if (existsSync(join(usersOwn.data, 'local'))) {
    symlinkSync(join(usersOwn.data, 'local'), join(data, 'local'));
  }

  return env;
}

function runProgram(args: string[], env: NodeJS.ProcessEnv, { signal, taskLimitMs }: Setup): Promise<Exit> {
  const limits = ['--timeout', `${taskLimitMs}ms`, '--idle-abort', '0', '--thinking-abort', '0'];
  const options = {
    env,
    maxBuffer: Infinity,
    timeout: taskLimitMs + GRACE_MS,
    killSignal: 'SIGKILL',
  } as const;

  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [PROGRAM, 'run', ...limits, ...args],
      options,
      (_, stdout, stderr) => {
        signal.removeEventListener('abort', stop);
        resolve({ code: child.exitCode, stdout, stderr });
      },
    );

    function stop(): void {
      child.kill();
    }

    signal.addEventListener('abort', stop);
  });
}

function readEvents({ code, stdout }: Exit): Pick<Result, 'ended' | 'error' | 'steps'> {
  const lines: { type: string; data?: Record<string, string> }[] = stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const failure = lines.findLast(({ type }) => type === 'error')?.data;
  const reason = lines.findLast(({ data }) => data?.phase === 'exit')?.data?.reason ?? 'crashed';

  return {
    ended: code === EXIT_CODES.check ? 'check_failed' : (failure?.code ?? reason),
    error: failure?.message,
    steps: lines.filter(({ type }) => type === 'content_done').length,
  };
}

export async function runTrial(task: Task, mode: Mode, setup: Setup): Promise<Trial> {
  const workspace = join(setup.directory, 'project');

  rmSync(setup.directory, { recursive: true, force: true, maxRetries: 5 });
  createRepository(task, workspace);

  const env = createHome(join(setup.directory, 'home'), setup.settings);
  const check = mode === 'check' ? ['--check', LANGUAGES[task.language].check] : [];
  const args = [...setup.flags, ...check, '--workspace', workspace, '--prompt', task.prompt];
  const startedAt = Date.now();
  const exit = await runProgram(args, env, setup);
  const seconds = Math.round((Date.now() - startedAt) / 1000);

  if (exit.code === EXIT_CODES.usage && exit.stdout === '') {
    throw new BananaError('config', exit.stderr.trim());
  }

  const { ended, error, steps } = readEvents(exit);
  const isCutShort = setup.signal.aborted && ['interrupted', 'crashed'].includes(ended);
  const isUnserved =
    ['auth', 'quota'].includes(ended) ||
    (steps === 0 && ['unavailable', 'rejected', 'config'].includes(ended));
  const verdict = isCutShort || isUnserved ? undefined : grade(task, workspace);

  // The home holds this run's chats alone, those of its sub-agents included.
  const usage = execFileSync(process.execPath, [PROGRAM, 'usage', '--json'], { env, cwd: setup.directory });
  const spending: Spending = JSON.parse(usage.toString()).total;

  return {
    result: {
      task: task.name,
      mode,
      solved: verdict?.solved ?? null,
      ended: isCutShort ? 'cut_short' : ended,
      error,
      steps,
      seconds,
      spending,
    },
    events: exit.stdout,
    testOutput: verdict?.output,
  };
}
