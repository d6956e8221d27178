/** The menu of providers, with those that are ready first: the ones with a key, and model servers that are running. */

import { maskSecrets } from '../../config/masking.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { serverFor } from '../../engine/models/connection.ts';
import { type Selection, selectProvider } from '../../engine/models/selection.ts';
import type { Say } from '../../i18n/language.ts';
import { productVariable } from '../../platform/environment.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Option } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/provider.ts';
import { readCredentials } from '../../providers/vendors/clouds/google-credentials.ts';
import { listModels } from '../../providers/vendors/models.ts';
import type { SetupContext } from './context.ts';
import { askForSignIn, isSignedIn } from './sign-in.ts';

/** A closed port answers at once, so only a server that hangs takes this long. */
const TIME_LIMIT_MS = 2000;
const OLLAMA_PORT = '11434';

/** For those whose vendor is not in the list. */
const LAST_IN_MENU = ['llm-server', 'claude-cli'];

const USUAL_SERVERS = [
  { name: 'llama-server', baseUrl: 'http://localhost:8080' },
  { name: 'vLLM', baseUrl: 'http://localhost:8000' },
];

interface RunningServer {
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
    selection: { ...selection, baseUrl: usual.baseUrl, key: undefined, headers: undefined },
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
async function findLocalServers(configuration: Configuration): Promise<RunningServer[]> {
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

export interface ProviderPick {
  provider: string;
  /** Whether its key or login is already there. */
  isReady?: boolean;
  server?: RunningServer;
}

type ProviderRow = ProviderPick & { option: Option; isEmbedded?: boolean; isForOtherTools?: boolean };

function usualHint({ id, wire, login, isLocal, isEmbedded }: Vendor, say: Say): string {
  if (isEmbedded) {
    return say('runs on this machine, with no key or server');
  }

  if (login || id === 'claude-cli') {
    return say('uses your own sign-in');
  }

  if (wire === 'own') {
    return say('from a plugin');
  }

  return isLocal ? say('a server that you run') : say('hosted, needs a key');
}

async function readyHint(configuration: Configuration, vendor: Vendor): Promise<string | undefined> {
  const { say } = configuration;

  if (vendor.login === 'google') {
    const credentials = await readCredentials(configuration.options.host).catch(() => undefined);

    return credentials && say('key found in {0}', credentials.path);
  }

  if (vendor.login) {
    return (await isSignedIn(configuration)) ? say('signed in') : undefined;
  }

  // A fault in one provider's variables is reported when that provider is chosen.
  const selection = vendor.needsKey
    ? await selectProvider(configuration, { provider: vendor.id }).catch(() => undefined)
    : undefined;

  return selection?.key && say('key found in {0}', selection.key.source);
}

async function vendorRow(configuration: Configuration, vendor: Vendor): Promise<ProviderRow> {
  const ready = await readyHint(configuration, vendor);

  return {
    provider: vendor.id,
    isReady: ready !== undefined,
    isEmbedded: vendor.isEmbedded,
    isForOtherTools: vendor.keyHasOtherUses || vendor.login === 'google',
    option: { value: vendor.id, label: vendor.name, hint: ready ?? usualHint(vendor, configuration.say) },
  };
}

function serverRow(server: RunningServer, index: number, say: Say): ProviderRow {
  const { name, selection, models } = server;
  const address = String(maskSecrets(selection.baseUrl));
  const hint =
    models.length === 1
      ? say('running at {0} with {1}', address, models.join())
      : say('running at {0} with {1} models', address, models.length);

  return {
    provider: selection.vendor.id,
    isReady: true,
    server,
    option: { value: `server ${index + 1}`, label: name, hint },
  };
}

/** Enter takes the first row, which is never one whose credentials may be there for another tool. */
function rankOf({ provider, isReady, isEmbedded, isForOtherTools }: ProviderRow): number {
  if (isReady) {
    return isForOtherTools ? 2 : 0;
  }

  if (isEmbedded) {
    return 1;
  }

  return LAST_IN_MENU.includes(provider) ? 4 : 3;
}

export async function askForProvider(context: SetupContext): Promise<ProviderPick | undefined> {
  const { configuration, ask } = context;
  const { say, vendors } = configuration;
  const [servers, ...vendorRows] = await Promise.all([
    findLocalServers(configuration),
    ...vendors.filter((vendor) => !vendor.isMenuHidden).map((vendor) => vendorRow(configuration, vendor)),
  ]);
  const rows = [...vendorRows, ...servers.map((server, index) => serverRow(server, index, say))].sort(
    (first, second) => rankOf(first) - rankOf(second),
  );

  for (;;) {
    const options = rows.map(({ option }) => option);
    const answer = await ask({ kind: 'select', title: say('Choose a provider'), options });
    const row = rows.find(({ option }) => option.value === answer);

    if (row?.provider !== 'openai' || row.isReady) {
      return row;
    }

    const provider = await askForSignIn(context);

    if (provider) {
      return { provider };
    }
  }
}
