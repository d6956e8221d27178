import type { Adapter, Connection, ModelEvent, Provider, Vendor, Wire } from '../provider.ts';
import { withRetries } from '../retries.ts';
import { routeFor } from './clouds/addresses.ts';

const ADAPTERS: Record<Wire, () => Promise<Adapter>> = {
  anthropic: () => import('../wires/anthropic.ts'),
  responses: () => import('../wires/responses.ts'),
  'chat-completions': () => import('../wires/chat-completions.ts'),
  gemini: () => import('../wires/gemini.ts'),
  ollama: () => import('../wires/ollama.ts'),
};

async function loadAdapter(vendor: Vendor): Promise<Adapter> {
  if (vendor.wire === 'own') {
    return vendor.load();
  }

  if (vendor.login === 'google') {
    const { onVertex } = await import('./clouds/vertex.ts');

    return onVertex(await ADAPTERS[vendor.wire]());
  }

  return vendor.login === 'codex' ? import('../chatgpt/adapter.ts') : ADAPTERS[vendor.wire]();
}

/** Nothing is loaded or checked before the first request. Keep it for the whole chat: it caches its work. */
export function createProvider(given: Connection): Provider {
  const connection = routeFor(given);
  const { vendor } = connection;
  let loading: Promise<Adapter> | undefined;
  let adapter: Provider | undefined;

  const provider: Provider = async function* (request, signal): AsyncGenerator<ModelEvent> {
    loading ??= loadAdapter(vendor);

    const loaded = await loading;

    adapter ??= loaded.createAdapter(connection);

    yield* adapter(request, signal);
  };

  return vendor.wire === 'own' ? provider : withRetries(provider);
}
