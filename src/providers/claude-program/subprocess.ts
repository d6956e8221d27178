import { mkdirSync } from 'node:fs';
import { describeExit, type PipedChild, setKeepsAlive, startProgram } from '../../platform/programs.ts';
import { Watchdog } from '../../platform/watchdog.ts';
import { toJson } from '../body.ts';
import type { Launch } from './launch.ts';

const KEPT_ERROR_CHARACTERS = 2000;

/** How long `claude` has to end, in case it is saving its login. It never leaves while it waits for the API. */
const GRACE_SECONDS = 2;

export type Ending = { error: unknown } | { status: string; stderr: string };

interface Listener {
  onLine(text: string): void;
  onEnd(ending: Ending): void;
}

/** One run of the program, which reads and writes a JSON object a line, and never outlives us. */
export class Subprocess {
  readonly #child: PipedChild;
  readonly #watchdog: Watchdog | undefined;

  constructor({ executable, args, env, directory }: Launch, { onLine, onEnd }: Listener) {
    let pending = '';
    let stderr = '';

    mkdirSync(directory, { recursive: true, mode: 0o700 });

    const child = startProgram(executable, args, { cwd: directory, env, detached: true });

    this.#child = child;

    if (child.pid !== undefined) {
      this.#watchdog = new Watchdog(env.PATH, '', GRACE_SECONDS);
      this.#watchdog.watch(child.pid);
    }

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
      this.#watchdog?.dismiss();
      onEnd({ status: describeExit(code, signal), stderr });
    });
  }

  send(line: object): void {
    this.#child.stdin.write(`${toJson(line)}\n`);
  }

  /** Whether the program keeps Node running. */
  setAwaited(isAwaited: boolean): void {
    setKeepsAlive(this.#child, isAwaited);
  }

  stop(): void {
    this.#child.stdin.destroy();
    this.#child.kill();
    this.#watchdog?.trigger();
  }
}
