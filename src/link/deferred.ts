import type { Client } from '../protocol/client/client.ts';
import { forwardCalls } from './calls.ts';

/** A client that is opened at its first use, so that a front end can draw before then. */
export function deferClient(open: () => Promise<Client>): Client {
  let loading: Promise<Client> | undefined;

  function engine(): Promise<Client> {
    loading ??= open();

    return loading;
  }

  return {
    ...forwardCalls(async (method, args) => {
      const client = await engine();

      return Reflect.apply(client[method], client, args);
    }),
    subscribe(listener, presence): () => void {
      // A failure to open is reported by `start`.
      const subscribed = engine().then(
        (client) => client.subscribe(listener, presence),
        () => undefined,
      );

      return () => void subscribed.then((unsubscribe) => unsubscribe?.());
    },
    close: async () => (await loading?.catch(() => undefined))?.close(),
  };
}
