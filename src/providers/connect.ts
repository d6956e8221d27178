import type { Connection, ModelEvent, Provider } from './provider.ts';
import { withRetries } from './retries.ts';
import type { Wire } from './vendors.ts';

const ADAPTERS: Record<Wire, () => Promise<{ createAdapter(connection: Connection): Provider }>> = {
  anthropic: () => import('./wires/anthropic.ts'),
  'chat-completions': () => import('./wires/chat-completions.ts'),
  ollama: () => import('./wires/ollama.ts'),
};

/** Nothing is loaded or checked before the first request. Keep it for the whole chat: it caches its work. */
export function createProvider(connection: Connection): Provider {
  let adapter: Provider | undefined;

  return withRetries(async function* (request, signal): AsyncGenerator<ModelEvent> {
    adapter ??= (await ADAPTERS[connection.vendor.wire]()).createAdapter(connection);

    yield* adapter(request, signal);
  });
}
