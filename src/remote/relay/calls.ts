/** How the relay answers a socket: in order, within a rate, and only for input that fits its schema. */
import type { Server, Socket } from 'socket.io';
import type * as z from 'zod/mini';
import { RemoteError } from '../failures.ts';
import type { Calls, Credentials, Refusal, RelayEvents, Reply } from '../wire.ts';
import { BYTES_PER_COST, COST_WINDOW_MS, MAX_COST_PER_WINDOW } from './limits.ts';
import type { Pusher } from './push.ts';
import type { Ending, Store } from './store.ts';

type Incoming = Record<string, (...values: unknown[]) => void>;

/** Empty for a socket that has come to pair. */
type Membership = Partial<Omit<Credentials, 'token'>> & { ending?: Ending };

export type RelayServer = Server<Incoming, RelayEvents, Incoming, Membership>;
export type ServedSocket = Socket<Incoming, RelayEvents, Incoming, Membership>;

export interface Relay {
  io: RelayServer;
  store: Store;
  pusher: Pusher;
  behindProxy: boolean;
  report(error: unknown): void;
}

export function refuse(refusal: Refusal): never {
  throw new RemoteError(refusal);
}

/** Anything but a refusal is the relay's own trouble, which its operator should hear of. */
export function refusalOf(relay: Pick<Relay, 'report'>, error: unknown): Refusal {
  if (error instanceof RemoteError) {
    return error.reason as Refusal;
  }

  relay.report(error);

  return 'unavailable';
}

export class CallHandler {
  private queue: Promise<unknown> = Promise.resolve();
  private windowEnd = 0;
  private cost = 0;

  constructor(
    private readonly relay: Relay,
    private readonly socket: ServedSocket,
  ) {}

  on<Name extends keyof Calls>(
    name: Name,
    schema: z.ZodMiniType<Parameters<Calls[Name]>[0]>,
    handle: (argument: Parameters<Calls[Name]>[0]) => Promise<ReturnType<Calls[Name]>>,
  ): void {
    this.socket.on(name as string, (argument, acknowledge) => {
      const reply = (answer: Reply<unknown>): void =>
        typeof acknowledge === 'function' && acknowledge(answer);
      const parsed = schema.safeParse(argument);

      if (this.charge(parsed.success ? JSON.stringify(parsed.data).length : 0) > MAX_COST_PER_WINDOW) {
        reply({ refusal: 'too_fast' });
      } else if (parsed.success) {
        this.queue = this.queue
          .then(() => handle(parsed.data))
          .then(
            (value) => reply({ value }),
            (error) => reply({ refusal: refusalOf(this.relay, error) }),
          );
      } else {
        reply({ refusal: 'malformed' });
      }
    });
  }

  /** Returns the cost of this window so far. */
  charge(bytes: number): number {
    if (Date.now() >= this.windowEnd) {
      this.windowEnd = Date.now() + COST_WINDOW_MS;
      this.cost = 0;
    }

    this.cost += 1 + Math.floor(bytes / BYTES_PER_COST);

    return this.cost;
  }
}
