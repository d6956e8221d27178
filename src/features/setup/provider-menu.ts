/** The providers, with those that are ready to use first. */
import { maskSecrets } from '../../config/masking.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { selectProvider } from '../../engine/models/selection.ts';
import type { Say } from '../../i18n/language.ts';
import type { Option } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { SetupContext } from './context.ts';
import { findLocalServers, type RunningServer } from './local-servers.ts';
import { askForSignIn, isSignedIn } from './sign-in.ts';

export interface ProviderPick {
  provider: string;
  /** Whether its key or login is already there. */
  isReady?: boolean;
  server?: RunningServer;
}

type ProviderRow = ProviderPick & { option: Option; isEmbedded?: boolean };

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

  if (vendor.login) {
    return (await isSignedIn(configuration)) ? say('signed in') : undefined;
  }

  const { key } = vendor.needsKey ? await selectProvider(configuration, { provider: vendor.id }) : {};

  return key && say('key found in {0}', key.source);
}

async function vendorRow(configuration: Configuration, vendor: Vendor): Promise<ProviderRow> {
  const ready = await readyHint(configuration, vendor);

  return {
    provider: vendor.id,
    isReady: ready !== undefined,
    isEmbedded: vendor.isEmbedded,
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

function rankOf({ isReady, isEmbedded }: ProviderRow): number {
  return isReady ? 0 : isEmbedded ? 1 : 2;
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
