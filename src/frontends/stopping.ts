/** `Client` takes no signals. These turn a front end's signal into `interrupt` or `cancel`. */
import { Queue } from '../platform/queue.ts';
import type { Client } from '../protocol/client/client.ts';
import type { RequestName, RequestParams, RequestResult } from '../protocol/client/requests.ts';

function stopOnAbort<Result>(work: Promise<Result>, signal: AbortSignal, stop: () => void): Promise<Result> {
  if (signal.aborted) {
    stop();
  }

  signal.addEventListener('abort', stop);

  return work.finally(() => signal.removeEventListener('abort', stop));
}

/** Runs a turn or a command that `signal` interrupts. Undefined when it was stopped before it began. */
export async function untilStopped<Result>(
  client: Client,
  chatId: string,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  return signal.aborted ? undefined : stopOnAbort(work(), signal, () => client.interrupt(chatId));
}

/** Makes a request that `signal` cancels. */
export function requestUntil<Name extends RequestName>(
  client: Client,
  name: Name,
  params: RequestParams<Name>,
  signal: AbortSignal,
): Promise<RequestResult<Name>> {
  const requestId = crypto.randomUUID();
  const result = client.request<Name>(name, ...([params, requestId] as never));

  return stopOnAbort(result, signal, () => client.cancel(requestId));
}

/** A session's work, one piece after another. `stop` aborts the piece that runs and those that wait. */
export class StoppableQueue {
  private readonly queue = new Queue();
  private readonly pieces = new Set<AbortController>();

  get isIdle(): boolean {
    return this.pieces.size === 0;
  }

  add<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const piece = new AbortController();

    this.pieces.add(piece);

    return this.queue.add(() => work(piece.signal).finally(() => this.pieces.delete(piece)));
  }

  stop(): void {
    for (const piece of this.pieces) {
      piece.abort();
    }
  }
}
