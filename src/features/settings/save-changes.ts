/** Writes what a client has changed to `config.json`. */
import { saveKey } from '../../config/credentials.ts';
import { type Change, updateJsonFile } from '../../config/save.ts';
import { type Settings, settingsSchema } from '../../config/settings.ts';
import {
  type Adjustments,
  type Configuration,
  MODE_FLAGS,
} from '../../engine/configuration/configuration.ts';
import { vendorNamed } from '../../engine/configuration/known-vendors.ts';
import { selectModel } from '../../engine/models/selection.ts';
import { BananaError } from '../../protocol/errors.ts';

/** Well under the size at which the file can no longer be read. */
const MAX_FILE_KILOBYTES = 512;

export interface Update {
  given: Settings;
  /** The part of `given` that differs from what held. */
  changed: Settings;
  before: Adjustments;
}

/** A client may send back all that it read, and what came from a flag, the environment or a project is not saved. */
function setByClient({ given, changed, before }: Update): Settings {
  const isOwn = (key: string): boolean =>
    key in changed ||
    key in before.settings ||
    (before.model !== undefined && /^(provider|model)$/.test(key));
  const own = Object.fromEntries(Object.entries(given).filter(([key]) => isOwn(key)));
  const hasTypedKey = given.apiKey !== undefined && given.apiKey === before.typedKey;
  const entersMode = MODE_FLAGS.some(([flag]) => own[flag]);

  return {
    ...(entersMode && Object.fromEntries(MODE_FLAGS.map(([flag]) => [flag, undefined]))),
    ...own,
    ...(hasTypedKey && !('provider' in changed) && { apiKey: given.apiKey }),
  };
}

/** A model and a key in the file belong to the provider beside them. */
async function withProvider(configuration: Configuration, file: Settings, own: Settings): Promise<Settings> {
  const selection = await selectModel(configuration);
  const idOf = (name = ''): string => vendorNamed(configuration.vendors, name)?.id ?? name;
  const signsIn = selection?.vendor.id === 'chatgpt' && { ...file, ...own }.authType === 'oauth';
  const provider = signsIn ? 'openai' : selection?.vendor.id;

  if (!selection || idOf(file.provider) === provider) {
    return own;
  }

  if (selection.baseUrlIsForThisRun) {
    if (!file.provider && !own.apiKey) {
      return own;
    }

    throw new BananaError(
      'unsupported',
      'Nothing was changed: a flag or a chat named this server, so its model and key cannot be saved.',
    );
  }

  if (file.apiKey) {
    await saveKey(configuration.directories, idOf(file.provider) || 'unassigned', file.apiKey);
  }

  return { model: selection.model, apiKey: undefined, ...own, provider };
}

export async function saveValues(configuration: Configuration, update: Update): Promise<void> {
  const own = setByClient(update);
  const namesModel = 'provider' in own || 'model' in own || 'apiKey' in own;

  await updateJsonFile(configuration.user.path, async (document): Promise<Change[]> => {
    const file = document.parse(settingsSchema);
    const values = namesModel ? await withProvider(configuration, file, own) : own;

    if (Buffer.byteLength(JSON.stringify({ ...file, ...values }, null, 2)) > MAX_FILE_KILOBYTES * 1024) {
      throw new BananaError(
        'too_large',
        `Nothing was changed: the file would pass ${MAX_FILE_KILOBYTES} KB.`,
      );
    }

    return Object.entries(values)
      .filter(([key, value]) => value !== undefined || key in file)
      .map(([key, value]) => [[key], value]);
  });
  await configuration.reloadUserSettings();
}
