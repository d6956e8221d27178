import { BananaError } from '../protocol/errors.ts';
import type { Connection, ModelEvent, Provider } from './provider.ts';
import { withRetries } from './retries.ts';
import type { Adapter, Wire } from './vendors.ts';

const ADAPTERS: Record<Wire, () => Promise<Adapter>> = {
  anthropic: () => import('./wires/anthropic.ts'),
  responses: () => Promise.reject(new BananaError('config', 'The Responses format is not supported.')),
  'chat-completions': () => import('./wires/chat-completions.ts'),
  gemini: () => Promise.reject(new BananaError('config', "Gemini's own format is not supported.")),
  ollama: () => import('./wires/ollama.ts'),
};

/** Nothing is loaded or checked before the first request. Keep it for the whole chat: it caches its work. */
export function createProvider(connection: Connection): Provider {
  const { vendor } = connection;
  let loading: Promise<Adapter> | undefined;
  let adapter: Provider | undefined;

  const provider: Provider = async function* (request, signal): AsyncGenerator<ModelEvent> {
    loading ??= vendor.wire === 'own' ? vendor.load() : ADAPTERS[vendor.wire]();

    const loaded = await loading;

    adapter ??= loaded.createAdapter(connection);

    yield* adapter(request, signal);
  };

  return vendor.wire === 'own' ? provider : withRetries(provider);
}
