import { saveKey } from '../../config/credentials.ts';
import { type Change, updateJsonFile } from '../../config/save.ts';
import { settingsSchema } from '../../config/settings.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { vendorNamed } from '../configuration/known-vendors.ts';

/** Makes a provider and model the user's default, with any further `changes` to `config.json`. */
export async function saveChoice(
  configuration: Configuration,
  vendor: Vendor,
  model: string,
  changes: Change[] = [],
): Promise<void> {
  await updateJsonFile(configuration.user.path, async (document) => {
    const { provider = 'unassigned', apiKey, authType } = document.parse(settingsSchema);
    const removals: Change[] = authType ? [[['authType'], undefined]] : [];

    // A key in this file belongs to the provider beside it, so it moves out before the provider changes.
    if (apiKey) {
      await saveKey(
        configuration.directories,
        vendorNamed(configuration.vendors, provider)?.id ?? provider,
        apiKey,
      );
      removals.push([['apiKey'], undefined]);
    }

    return [[['provider'], vendor.id], [['model'], model], ...removals, ...changes];
  });
  await configuration.reloadUserSettings();
}
