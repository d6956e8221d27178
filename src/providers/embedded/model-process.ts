/** Runs the model in a process of its own, so that a native crash or llama.cpp's logs never reach the chat. */

import { EventEmitter, on } from 'node:events';
import { dirname } from 'node:path';
import { AS_NODE } from '../../platform/as-node.ts';
import { MAX_LINE_LENGTH, oneLine } from '../../platform/one-line.ts';
import { type Child, setKeepsAlive, startProgram } from '../../platform/programs.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { ProviderHost } from '../provider.ts';
import type { Launch, Outcome, Piece, Report, Task, WorkerRequest } from './exchange.ts';

const START = 'import(process.argv[1]).then(({ serve }) => serve(JSON.parse(process.argv[2])))';

export class ModelProcess {
  hasEnded = false;

  readonly #child: Child;
  readonly #inboxes = new Map<number, EventEmitter>();
  #nextId = 0;
  #logTail = '';

  constructor(workerUrl: string, launch: Launch, { env, lifetime }: ProviderHost) {
    const end = (): void => void this.#child.kill('SIGKILL');

    this.#child = startProgram(process.execPath, ['--eval', START, workerUrl, JSON.stringify(launch)], {
      cwd: dirname(launch.runtime),
      env: { ...env, ...AS_NODE },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      // Ctrl+C goes to the terminal's whole process group, and should stop only the reply.
      detached: true,
    });

    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.#logTail = (this.#logTail + text).slice(-MAX_LINE_LENGTH);
    });
    this.#child.on('message', ({ id, report }: { id: number; report: Report }) => {
      this.#inboxes.get(id)?.emit('report', report);
    });
    this.#child.on('error', (error) => this.#failAll(error.message));
    this.#child.on('close', (code, signal) => {
      lifetime.removeEventListener('abort', end);
      this.#failAll(signal ?? `exit code ${code}`);
    });

    lifetime.addEventListener('abort', end);
    this.#holdWhileBusy();
  }

  /** The last report is the outcome. Leaving before it cancels the task. */
  async *perform(task: Task, signal: AbortSignal): AsyncGenerator<Piece | Outcome> {
    const id = this.#nextId++;
    const inbox = new EventEmitter();
    const reports = on(inbox, 'report', { signal });

    this.#inboxes.set(id, inbox);
    this.#holdWhileBusy();
    this.#send({ id, ...task });

    try {
      for await (const [message] of reports) {
        const report: Report = message;

        signal.throwIfAborted();

        if (report.type === 'failed') {
          throw new BananaError(report.failure.code, report.failure.message);
        }

        yield report;

        if (report.type === 'finished' || report.type === 'measured') {
          return;
        }
      }
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      this.#send({ id, type: 'cancel' });
      this.#inboxes.delete(id);
      this.#holdWhileBusy();
    }
  }

  #send(order: WorkerRequest): void {
    // A send fails only when the process has gone, which `close` reports with the cause.
    this.#child.send?.(order, () => undefined);
  }

  /** An idle model must not keep the program from exiting. */
  #holdWhileBusy(): void {
    setKeepsAlive(this.#child, this.#inboxes.size > 0);
  }

  #failAll(cause: string): void {
    const log = oneLine(this.#logTail);
    const message =
      `The local model's process ended (${[cause, log].filter(Boolean).join(': ')}). Memory may have run ` +
      'out: send the message again, or choose a smaller model.';

    this.hasEnded = true;

    for (const inbox of this.#inboxes.values()) {
      inbox.emit('report', { type: 'failed', failure: { code: 'unavailable', message } } satisfies Report);
    }
  }
}
