import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { Socket } from 'node:net';
import { toJson } from '../body.ts';
import type { Launch } from './launch.ts';

const KEPT_ERROR_CHARACTERS = 2000;

/**
 * Ends the process group `$0` once its own input closes, which also happens when we are killed. `claude`
 * does not leave by itself while it waits for the API. It gets two seconds, in case it is saving its login.
 */
const WATCHDOG = 'read _; kill -s TERM -- "-$0" && sleep 2 && kill -s KILL -- "-$0"';

export type Ending = { error: unknown } | { status: string; stderr: string };

interface Listener {
  onLine(text: string): void;
  onEnd(ending: Ending): void;
}

/** One run of the program, which reads and writes a JSON object a line, and never outlives us. */
export class Subprocess {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #watchdog: ChildProcess | undefined;

  constructor({ executable, args, env, directory }: Launch, { onLine, onEnd }: Listener) {
    let pending = '';
    let stderr = '';

    mkdirSync(directory, { recursive: true, mode: 0o700 });

    const child = spawn(executable, args, { cwd: directory, env, detached: true });

    this.#child = child;
    this.#watchdog = child.pid === undefined ? undefined : watch(child.pid);

    // A write to a program that has gone fails, and its exit says why.
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_ERROR_CHARACTERS);
    });
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const [first = '', ...rest] = text.split('\n');

      pending += first;

      for (const next of rest) {
        onLine(pending);
        pending = next;
      }
    });

    child.on('error', (error) => onEnd({ error }));
    child.on('exit', () => this.stop());
    child.on('close', (code, signal) => {
      this.#watchdog?.kill();
      onEnd({ status: signal ? `signal ${signal}` : `exit code ${code}`, stderr });
    });
  }

  send(line: object): void {
    this.#child.stdin.write(`${toJson(line)}\n`);
  }

  /** Whether the program keeps Node running. */
  setAwaited(isAwaited: boolean): void {
    const child = this.#child;

    for (const handle of [child, ...child.stdio.filter((stream) => stream instanceof Socket)]) {
      handle[isAwaited ? 'ref' : 'unref']();
    }
  }

  stop(): void {
    this.#child.stdin.destroy();
    this.#child.kill();
    this.#watchdog?.stdin?.destroy();
  }
}

function watch(pid: number): ChildProcess {
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, String(pid)], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });

  watchdog.on('error', () => {}).unref();

  return watchdog;
}
