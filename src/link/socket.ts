/** The two ends of `Client` over a socket, with one JSON object a line. Whoever listens decides who may connect. */

import type { Duplex } from 'node:stream';
import { tryJson } from '../platform/fallback.ts';
import { lineSplitter } from '../platform/stdio-lines.ts';
import type { Client, Listener, Presence } from '../protocol/client/client.ts';
import { BananaError, type Failure, failureOf } from '../protocol/errors.ts';
import type { EngineEvent } from '../protocol/events.ts';
import { forwardCalls, HAS_RESULT, type Method } from './calls.ts';

/** The most bytes in one line, and the most that may wait for a slow reader. Past it, the socket is closed. */
const MAX_BUFFERED = 256 * 1024 * 1024;
const MAX_ARGUMENTS = 3;

/** `args` is keyed by position, since JSON turns an `undefined` in an array into `null`. */
type ToEngine =
  | { type: 'call'; id: number; method: Method; args: object }
  | { type: 'subscribe'; id: number; presence?: Presence }
  | { type: 'unsubscribe'; id: number };

type ToClient =
  | { type: 'result'; id: number; result?: unknown; failure?: Failure }
  | { type: 'event'; id: number; event: EngineEvent; sequence: number };

/** Returns the way to send. A line that is no frame closes the socket. */
function exchange<Incoming extends { id: number }, Outgoing>(
  socket: Duplex,
  receive: (frame: Incoming) => void,
): (frame: Outgoing) => void {
  const drop = (): void => void socket.destroy();

  function read(line: string): void {
    const frame = tryJson<Incoming>(line);

    if (typeof frame?.id !== 'number') {
      drop();
    } else if (!socket.destroyed) {
      receive(frame);
    }
  }

  socket.on('error', drop).on('data', lineSplitter(read, drop, MAX_BUFFERED));

  return (frame): void => {
    if (socket.writableLength > MAX_BUFFERED) {
      drop();
    } else if (socket.writable) {
      socket.write(`${JSON.stringify(frame)}\n`);
    }
  };
}

/** When the socket closes, its subscriptions end. The engine, its turns and its questions go on. */
export function serveClient(client: Client, socket: Duplex): void {
  const subscriptions = new Map<number, () => void>();

  async function call({ method, args }: ToEngine & { type: 'call' }): Promise<unknown> {
    if (!Object.hasOwn(HAS_RESULT, method)) {
      throw new BananaError('unsupported', `There is no method "${method}".`);
    }

    return Reflect.apply(client[method], client, Array.from({ ...args, length: MAX_ARGUMENTS }));
  }

  const send = exchange<ToEngine, ToClient>(socket, (frame) => {
    const { id } = frame;

    if (frame.type === 'call') {
      call(frame).then(
        (result) => send({ type: 'result', id, result }),
        (error: unknown) => send({ type: 'result', id, failure: failureOf(error) }),
      );
    } else if (frame.type === 'subscribe' && !subscriptions.has(id)) {
      const pass: Listener = (event, sequence) => send({ type: 'event', id, event, sequence });

      subscriptions.set(id, client.subscribe(pass, { ...frame.presence }));
    } else {
      subscriptions.get(id)?.();
      subscriptions.delete(id);
    }
  });

  socket.on('close', () => {
    for (const unsubscribe of subscriptions.values()) {
      unsubscribe();
    }
  });
}

/** Its `close` only detaches. Once the socket has closed, every call rejects with the code `closed`. */
export function connectClient(socket: Duplex): Client {
  const listeners = new Map<number, Listener>();
  const calls = new Map<number, (reply: { result?: unknown; failure?: Failure }) => void>();
  const lost = { failure: { code: 'closed', message: 'The connection to the chat has closed.' } } as const;
  let lastId = 0;

  const send = exchange<ToClient, ToEngine>(socket, (frame) => {
    if (frame.type === 'event') {
      listeners.get(frame.id)?.(frame.event, frame.sequence);
    } else {
      calls.get(frame.id)?.(frame);
      calls.delete(frame.id);
    }
  });

  function call(method: Method, args: unknown[]): Promise<unknown> {
    const id = ++lastId;

    return new Promise((resolve, reject) => {
      if (!socket.writable) {
        throw new BananaError(lost.failure.code, lost.failure.message);
      }

      send({ type: 'call', id, method, args: { ...args } });
      calls.set(id, ({ result, failure }) =>
        failure ? reject(new BananaError(failure.code, failure.message)) : resolve(result),
      );
    });
  }

  socket.on('close', () => {
    for (const settle of calls.values()) {
      settle(lost);
    }
  });

  return {
    ...forwardCalls(call),
    subscribe(listener, presence): () => void {
      const id = ++lastId;

      listeners.set(id, listener);
      send({ type: 'subscribe', id, presence });

      return (): void => {
        listeners.delete(id);
        send({ type: 'unsubscribe', id });
      };
    },
    close: async () => void socket.end(() => socket.destroy()),
  };
}
