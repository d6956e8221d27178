import { readSavedKeys, saveKey } from '../../config/credentials.ts';
import type { Change } from '../../config/save.ts';
import { settingsSchema } from '../../config/settings.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { vendorNamed } from '../../engine/configuration/known-vendors.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { PluginConfig } from './api.ts';
import type { PluginHost } from './host.ts';
import { pluginVendor } from './provider.ts';
import type { LoadedPlugin } from './registry.ts';

/** The provider and the model are saved later, once the whole choice is known to work. */
async function saveSetUp(configuration: Configuration, id: string, changed: PluginConfig): Promise<void> {
  const { provider, model, apiKey, ...settings } = changed;
  const [fault] = settingsSchema.safeParse(changed).error?.issues ?? [];

  if (fault) {
    throw new BananaError(
      'config',
      `The set-up of ${id} gave "${fault.path.join('.')}" a value that it cannot take.`,
    );
  }

  if (apiKey) {
    await saveKey(configuration.directories, id, apiKey);
  }

  await configuration.save(Object.entries(settings).map(([key, value]): Change => [[key], value]));
}

export function addVendors(host: PluginHost, plugin: LoadedPlugin, configuration: Configuration): void {
  for (const provider of plugin.providers) {
    if (vendorNamed(configuration.vendors, provider.id)) {
      host.warn(plugin, `The provider "${provider.id}" is ignored: its id is taken.`);
      continue;
    }

    const vendor = pluginVendor(provider, {
      host,
      plugin,
      save: (id, changed) => saveSetUp(configuration, id, changed),
      savedKey: async (id) => (await readSavedKeys(configuration.directories))[id]?.apiKey,
    });

    configuration.vendors = [...configuration.vendors, vendor];
  }
}
