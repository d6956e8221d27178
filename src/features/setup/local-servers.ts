/** Finds the model servers that are running on this machine, or where the user's settings say. */

import type { Configuration } from '../../engine/configuration/configuration.ts';
import { serverFor } from '../../engine/models/connection.ts';
import { type Selection, selectProvider } from '../../engine/models/selection.ts';
import { productVariable } from '../../platform/environment.ts';
import type { Environment } from '../../protocol/host.ts';
import { listModels } from '../../providers/vendors/models.ts';

/** A closed port answers at once, so only a server that hangs takes this long. */
const TIME_LIMIT_MS = 2000;
const OLLAMA_PORT = '11434';

const USUAL_SERVERS = [
  { name: 'llama-server', baseUrl: 'http://localhost:8080' },
  { name: 'vLLM', baseUrl: 'http://localhost:8000' },
];

export interface RunningServer {
  name: string;
  selection: Selection;
  models: string[];
}

type PossibleServer = Omit<RunningServer, 'models'>;

/** Ollama takes a host, a port or both, and `0.0.0.0` for every interface. */
function ollamaAddress({ OLLAMA_HOST = '' }: Environment): string | undefined {
  const given = OLLAMA_HOST.trim()
    .replace(/^(\w+:\/\/)?(0\.0\.0\.0|\[::\])/, '$1localhost')
    .replace(/^:/, 'localhost:');

  if (given === '' || given.includes('://')) {
    return given || undefined;
  }

  return `http://${given}${/:\d+(\/|$)/.test(given) ? '' : `:${OLLAMA_PORT}`}`;
}

async function candidatesFor(configuration: Configuration, provider: string): Promise<PossibleServer[]> {
  const { env } = configuration.options.host;
  const triesUsualPorts = !/^(off|0|false|no)$/i.test(productVariable(env, 'FIND_SERVERS') ?? '');
  const selection = await selectProvider(configuration, { provider });
  const { vendor, baseUrl } = selection;
  const { name } = vendor;
  const fromVariable = provider === 'ollama' ? ollamaAddress(env) : undefined;

  if (baseUrl !== vendor.baseUrl) {
    return [{ name, selection }];
  }

  if (fromVariable) {
    return [{ name, selection: { ...selection, baseUrl: fromVariable } }];
  }

  if (!triesUsualPorts) {
    return [];
  }

  // Anything may be listening on these ports, so no key goes to them.
  return (baseUrl ? [{ name, baseUrl }] : USUAL_SERVERS).map((usual) => ({
    name: usual.name,
    selection: { ...selection, baseUrl: usual.baseUrl, key: undefined },
  }));
}

async function modelsAt(configuration: Configuration, selection: Selection): Promise<string[]> {
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);

  try {
    return await listModels(serverFor(configuration, selection, signal), signal);
  } catch {
    // Nothing is there, or something that is no model server.
    return [];
  }
}

/** Only servers with a model to chat with. All are asked at once. */
export async function findLocalServers(configuration: Configuration): Promise<RunningServer[]> {
  const candidates = await Promise.all(
    ['ollama', 'lmstudio', 'llm-server'].map((provider) => candidatesFor(configuration, provider)),
  );
  const servers = await Promise.all(
    candidates.flat().map(async (candidate) => {
      const models = await modelsAt(configuration, candidate.selection);

      return { ...candidate, models: models.filter((model) => !/embed/i.test(model)) };
    }),
  );

  return servers.filter(({ models }) => models.length > 0);
}
