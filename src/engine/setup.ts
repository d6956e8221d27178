/** Asks for a provider, its address or key, and a model, and saves them. */
import { readSavedKey, saveKey } from '../config/credentials.ts';
import { type Change, updateJsonFile } from '../config/save.ts';
import { settingsSchema } from '../config/settings.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Connection } from '../providers/provider.ts';
import { findVendor, VENDORS, type Vendor } from '../providers/vendors.ts';
import type { Configuration } from './configuration.ts';
import { checkedKey, checkedUrl, modelsOnServer } from './connection.ts';
import type { Selection } from './selection.ts';

type Server = Omit<Connection, 'model'>;

async function askForServer(
  configuration: Configuration,
  vendor: Vendor,
  ask: Ask,
): Promise<(Server & { typedKey?: string }) | undefined> {
  const { settings, directories, options } = configuration;
  const usualUrl = settings.providers?.[vendor.id]?.baseUrl ?? vendor.baseUrl;
  const address = vendor.needsKey
    ? usualUrl
    : await ask({ kind: 'text', title: 'Server address', initial: usualUrl });

  if (address === null) {
    return undefined;
  }

  const baseUrl = checkedUrl(address?.trim() ?? '');

  if (!vendor.keyVariable) {
    return { vendor, baseUrl };
  }

  const knownKey = options.host.env[vendor.keyVariable] || (await readSavedKey(directories, vendor.id));
  const blankMeans = knownKey
    ? ' (leave blank to keep the present one)'
    : vendor.needsKey
      ? ''
      : ' (leave blank for none)';
  const answer = await ask({ kind: 'text', title: `API key for ${vendor.name}${blankMeans}`, secret: true });

  if (answer === null) {
    return undefined;
  }

  const typedKey = answer.trim() ? checkedKey(answer.trim(), 'the prompt') : undefined;

  if (vendor.needsKey && !typedKey && !knownKey) {
    throw new BananaError('config', `${vendor.name} needs a key.`);
  }

  return { vendor, baseUrl, apiKey: typedKey ?? knownKey, typedKey };
}

async function askForModel(server: Server, ask: Ask): Promise<string | null> {
  const models = server.vendor.models.length > 0 ? server.vendor.models : await modelsOnServer(server);

  if (models.length === 0) {
    throw new BananaError('config', `${server.vendor.name} has no models. Load one there first.`);
  }

  return ask({ kind: 'select', title: 'Model', options: models.map((value) => ({ value, label: value })) });
}

async function save(
  configuration: Configuration,
  server: Server & { typedKey?: string },
  model: string,
): Promise<void> {
  const { vendor, baseUrl, typedKey } = server;

  await updateJsonFile(configuration.user.path, async (document) => {
    const { provider, apiKey, providers } = document.parse(settingsSchema);
    const changes: Change[] = [
      [['provider'], vendor.id],
      [['model'], model],
    ];

    // A key in this file belongs to the provider beside it, so it moves out before the provider changes.
    if (apiKey) {
      await saveKey(
        configuration.directories,
        findVendor(provider ?? '')?.id ?? provider ?? 'unassigned',
        apiKey,
      );
      changes.push([['apiKey'], undefined]);
    }

    if (baseUrl !== (providers?.[vendor.id]?.baseUrl ?? vendor.baseUrl)) {
      changes.push([['providers', vendor.id, 'baseUrl'], baseUrl]);
    }

    return changes;
  });

  if (typedKey) {
    await saveKey(configuration.directories, vendor.id, typedKey);
  }

  await configuration.reloadUserSettings();
}

/** Starts over after an answer that does not work. Resolves to undefined when the user gives up. */
export async function runSetup(
  configuration: Configuration,
  ask: Ask,
  warn: (text: string) => void,
): Promise<Selection | undefined> {
  for (;;) {
    const options = VENDORS.map(({ id, name, needsKey }) => ({
      value: id,
      label: name,
      hint: needsKey ? 'hosted, needs a key' : 'a server that you run',
    }));
    const vendor = findVendor((await ask({ kind: 'select', title: 'Choose a provider', options })) ?? '');

    if (!vendor) {
      return undefined;
    }

    try {
      const server = await askForServer(configuration, vendor, ask);
      const model = server && (await askForModel(server, ask));

      if (server && model) {
        await save(configuration, server, model);

        const { baseUrl, apiKey } = server;
        const key = apiKey ? { value: apiKey, source: 'set-up' } : undefined;

        return {
          vendor,
          model,
          baseUrl,
          baseUrlIsForThisRun: false,
          targetPort: undefined,
          key,
          warnings: [],
        };
      }
    } catch (error) {
      if (!(error instanceof BananaError)) {
        throw error;
      }

      warn(error.message);
    }
  }
}
