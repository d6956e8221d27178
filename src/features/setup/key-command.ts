/** `/key [provider] [key | --clear]`. No error quotes the line, since any word of it may be a key. */

import { credentialsPath, saveKey } from '../../config/credentials.ts';
import { type CommandContext, usageError } from '../../engine/command.ts';
import { vendorNamed } from '../../engine/configuration/known-vendors.ts';
import { Endpoint } from '../../engine/models/endpoint.ts';
import { findPreset } from '../../engine/models/presets.ts';
import { isSameServer, type Selection, selectProvider } from '../../engine/models/selection.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import type { Vendor } from '../../providers/provider.ts';

const CLEAR = ['--clear', '-c'];

const ownerOf = (vendor: Vendor): string => vendor.keyOf ?? vendor.id;

/** `qwen` is both a provider and Banya's preset. It means the preset where the chat or Banya's file uses that. */
function vendorOf({ configuration, session }: CommandContext, name: string): Vendor | undefined {
  const { vendors, banya } = configuration;
  const current = session.models.chosen.endpoint.server.vendor;
  const named = vendorNamed(vendors, name);
  const preset = findPreset(name, true);
  const ofPreset = preset?.id === name.toLowerCase() ? vendorNamed(vendors, preset.provider) : undefined;
  const meansPreset = named !== current && (ofPreset === current || banya?.server.baseUrl);

  return (meansPreset && ofPreset) || (named ?? ofPreset);
}

function useKey({ configuration, session: { models } }: CommandContext, key: Selection['key']): void {
  const { chosen } = models;

  models.choose({ ...chosen, endpoint: new Endpoint(configuration, { ...chosen.endpoint.selection, key }) });
}

/** An empty `value` removes the key. */
async function store(context: CommandContext, vendor: Vendor, value: string): Promise<CommandResult> {
  const { configuration, session, say } = context;
  const { directories, user, vendors } = configuration;
  const source = credentialsPath(directories);
  const current = session.models.chosen.endpoint.selection;
  const isCurrent = ownerOf(current.vendor) === ownerOf(vendor);
  const { baseUrl: savedUrl } = await selectProvider(configuration, { provider: vendor.id });

  // A saved key goes to the saved server, which need not be the one that this run's flags name.
  if (isCurrent && !vendor.baseUrl && savedUrl && !isSameServer(savedUrl, current.baseUrl ?? savedUrl)) {
    useKey(context, value ? { value, source: '/key' } : undefined);

    return { text: say('The key is changed for this run only, as another server is the saved one.') };
  }

  await saveKey(directories, ownerOf(vendor), value);

  // The key that Banana Code saved beside this provider would win.
  if (user.settings.apiKey && vendorNamed(vendors, user.settings.provider ?? '') === vendor) {
    await configuration.save([[['apiKey'], undefined]]);
  }

  const { key: usual } = await selectProvider(configuration, { provider: vendor.id });
  const done = value
    ? say('Saved the key for {0} in {1}.', vendor.name, source)
    : say('Removed the saved key for {0}.', vendor.name);

  if (isCurrent) {
    useKey(context, value ? { value, source } : usual);
  }

  return {
    text:
      usual && usual.value !== value
        ? `${done} ${say('The next start will use the one from {0}.', usual.source)}`
        : done,
  };
}

export async function changeKey(context: CommandContext, argument: string): Promise<CommandResult> {
  const { session, ask, say } = context;
  const words = argument.split(/\s+/).filter(Boolean);
  const named = words[0] ? vendorOf(context, words[0]) : undefined;
  const vendor = named ?? session.models.chosen.endpoint.server.vendor;
  const [given, extra] = words.slice(named ? 1 : 0);

  if (extra) {
    throw usageError(
      say('Use /key [provider] [key], or /key [provider] --clear. /provider lists the providers.'),
    );
  }

  if (vendor.login || (vendor.wire === 'own' && !vendor.keyVariable)) {
    throw usageError(say('{0} takes no API key.', vendor.name));
  }

  const typed =
    given ?? (await ask({ kind: 'text', title: say('API key for {0}', vendor.name), secret: true }));
  const value = typed?.trim().replace(/^(["'])(.*)\1$/, '$2');

  return value ? store(context, vendor, CLEAR.includes(value) ? '' : value) : {};
}
