/** The methods of `Client` as calls by name, which a wire can carry. */
import type { Client } from '../protocol/client/client.ts';

type Calls = Omit<Client, 'subscribe' | 'close'>;

export type Method = keyof Calls;

/** Whether the caller waits for each one's result. */
export const HAS_RESULT: Record<Method, boolean> = {
  start: true,
  openChat: true,
  status: true,
  snapshot: true,
  send: true,
  steer: true,
  suggest: true,
  interrupt: false,
  answer: true,
  listCommands: true,
  runCommand: true,
  request: true,
  cancel: false,
};

export function forwardCalls(call: (method: Method, args: unknown[]) => Promise<unknown>): Calls {
  const methods = Object.entries(HAS_RESULT).map(([method, hasResult]) => [
    method,
    (...args: unknown[]): unknown => {
      const result = call(method as Method, args);

      return hasResult ? result : void result.catch(() => {});
    },
  ]);

  return Object.fromEntries(methods);
}

/** `client`, with some of its methods replaced. */
export function overriding(client: Client, overrides: Partial<Client>): Client {
  return {
    ...forwardCalls(async (method, args) => Reflect.apply(client[method], client, args)),
    subscribe: (listener, presence) => client.subscribe(listener, presence),
    close: () => client.close(),
    ...overrides,
  };
}
