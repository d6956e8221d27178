import type { Connection } from './provider.ts';

const SILENCE_MS = 15_000;

interface ModelList {
  data: { id: string }[];
  models: { name: string }[];
}

/** The ids that the server offers, in its own order. It asks once, without retries. */
export async function listModels(
  connection: Omit<Connection, 'model'>,
  signal: AbortSignal,
): Promise<string[]> {
  if (connection.vendor.wire === 'own') {
    return [...connection.vendor.models];
  }

  const { Transport } = await import('./transport.ts');
  const transport = new Transport({ ...connection, silenceTimeoutMs: SILENCE_MS });
  const isOllama = connection.vendor.wire === 'ollama';

  try {
    return await transport.lookUp({ path: isOllama ? 'tags' : 'models' }, signal, (list: ModelList) => {
      const ids = isOllama ? list.models.map((model) => model.name) : list.data.map((model) => model.id);

      return ids.filter((id) => typeof id === 'string');
    });
  } finally {
    signal.throwIfAborted();
  }
}
