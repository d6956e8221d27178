/** The program of the process that holds the model. It takes one order at a time. */
import { failureOf } from '../../protocol/errors.ts';
import type { RawCall } from './chat-history.ts';
import type { Launch, Report, Task, WorkerRequest } from './exchange.ts';
import { generate } from './generation.ts';
import { type LoadedModel, loadModel } from './loaded-model.ts';

/** Import this module only dynamically: that keeps it a file of its own in the bundle, with these exports. */
export const WORKER_URL = import.meta.url;

/** `process.exit` would wait for the batch that llama.cpp is evaluating. */
function die(): void {
  process.kill(process.pid, 'SIGKILL');
}

/** @public The new process calls it. */
export function serve(launch: Launch): void {
  const cancellers = new Map<number, AbortController>();
  const rawCalls = new Map<string, RawCall>();
  let loaded: LoadedModel | undefined;
  let queue = Promise.resolve();

  async function perform(id: number, task: Task, signal: AbortSignal): Promise<void> {
    const report = (message: Report): void => void process.send?.({ id, report: message });

    try {
      loaded ??= await loadModel(launch);
      signal.throwIfAborted();
      report(
        task.type === 'measure'
          ? { type: 'measured', contextTokens: loaded.main.contextSize }
          : await generate(loaded, { prompt: task.prompt, signal, rawCalls, onPiece: report }),
      );
    } catch (error) {
      report({ type: 'failed', failure: failureOf(error) });
    } finally {
      cancellers.delete(id);
    }
  }

  process.on('message', (order: WorkerRequest) => {
    if (order.type === 'cancel') {
      cancellers.get(order.id)?.abort();

      return;
    }

    const canceller = new AbortController();

    cancellers.set(order.id, canceller);
    queue = queue.then(() => perform(order.id, order, canceller.signal));
  });

  // The channel closes however the parent ends.
  process.on('disconnect', die);

  if (!process.connected) {
    die();
  }
}
