/** The questions of set-up: a provider's address, credentials and model, and the first run's last settings. */

import { isDeepStrictEqual } from 'node:util';
import { saveKey } from '../../config/credentials.ts';
import type { Change } from '../../config/save.ts';
import { checkedUrl, serverFor } from '../../engine/models/connection.ts';
import { saveChoice } from '../../engine/models/saving.ts';
import { type Selection, selectProvider } from '../../engine/models/selection.ts';
import type { Say } from '../../i18n/language.ts';
import type { Option } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { SetupContext } from './context.ts';
import { askAboutAuto, askForModel } from './model-menu.ts';
import { ensureLogin } from './sign-in.ts';

const TYPED = 'set-up';

async function askForAddress(
  { configuration, ask }: SetupContext,
  selection: Selection,
): Promise<Selection | undefined> {
  const { vendor, baseUrl } = selection;
  const { say } = configuration;

  if (!(vendor.isLocal || vendor.accountUrl) || vendor.wire === 'own') {
    return selection;
  }

  const title = vendor.accountUrl
    ? say('Address, such as {0}', vendor.accountUrl.example)
    : say('Server address');
  const answer = await ask({ kind: 'text', title, initial: baseUrl });

  if (answer === null) {
    return undefined;
  }

  return answer === baseUrl
    ? selection
    : selectProvider(configuration, { provider: vendor.id, baseUrl: checkedUrl(answer.trim()) });
}

function keyTitle({ vendor, key }: Selection, say: Say): string {
  if (key) {
    return key.source === TYPED
      ? say('API key for {0} (leave blank to keep the one you typed)', vendor.name)
      : say('API key for {0} (leave blank to keep the one from {1})', vendor.name, key.source);
  }

  return vendor.needsKey
    ? say('API key for {0}', vendor.name)
    : say('API key for {0} (leave blank for none)', vendor.name);
}

async function askForKey(
  { configuration, ask }: SetupContext,
  selection: Selection,
): Promise<Selection | undefined> {
  if (!selection.vendor.keyVariable) {
    return selection;
  }

  const answer = await ask({ kind: 'text', title: keyTitle(selection, configuration.say), secret: true });
  // A key is often copied with the quotes of the file that it was in.
  const value = answer?.trim().replace(/^(["'])(.*)\1$/, '$2');

  return value === undefined
    ? undefined
    : { ...selection, key: value ? { value, source: TYPED } : selection.key };
}

/** `isRefused` says that the provider has just turned these credentials down. */
export async function askForAccess(
  context: SetupContext,
  selection: Selection,
  isRefused = false,
): Promise<Selection | undefined> {
  if (selection.vendor.login === 'codex') {
    return (await ensureLogin(context, isRefused)) ? selection : undefined;
  }

  const addressed = await askForAddress(context, selection);

  return addressed && askForKey(context, addressed);
}

/** `served` is what the server has just listed. A single model needs no question. */
export async function withModel(
  { configuration, ask, signal }: SetupContext,
  selection: Selection,
  served?: string[],
): Promise<Selection | undefined> {
  const model =
    served?.length === 1
      ? served[0]
      : await askForModel(configuration, serverFor(configuration, selection, signal), ask, { served });

  return model ? { ...selection, model, defaultModel: undefined, baseUrlIsForThisRun: false } : undefined;
}

export async function saveSelection(
  { configuration, ask }: SetupContext,
  selection: Selection,
  model: string,
): Promise<void> {
  const { vendor, baseUrl, key } = selection;
  const usual = await selectProvider(configuration, { provider: vendor.id });
  const isMoved = baseUrl !== usual.baseUrl;
  const moves: Change[] = isMoved ? [[['providers', vendor.id, 'baseUrl'], baseUrl]] : [];

  // Without its format, an address could be taken for a provider of the user's own.
  if (vendor.givesWay && (isMoved || configuration.settings.providers?.[vendor.id]?.baseUrl)) {
    moves.push([['providers', vendor.id, 'wire'], vendor.wire]);
  }

  // Like its key, the headers of a server's old address must not follow it to a new one.
  if (isMoved && !isDeepStrictEqual(selection.headers ?? {}, usual.headers)) {
    moves.push([['providers', vendor.id, 'headers'], undefined]);
  }

  await saveChoice(configuration, vendor, model, [
    ...moves,
    ...(await askAboutAuto(configuration, ask, vendor, model)),
  ]);

  // The key of a server's old address must not follow it to a new one.
  if (key?.source === TYPED || (isMoved && !key && usual.key)) {
    await saveKey(configuration.directories, vendor.keyOf ?? vendor.id, key?.value ?? '');
  }
}

/** A setting that is already made is not asked about, and Esc leaves it unset. */
async function askForFlag(
  { configuration, ask }: SetupContext,
  key: 'useExtendedCache' | 'useBananaGuard',
  title: string,
  options: Option[],
): Promise<Change[]> {
  const answer =
    configuration.settings[key] === undefined ? await ask({ kind: 'select', title, options }) : null;

  return answer === null ? [] : [[[key], answer === 'on']];
}

/** For the first run, once the model works. Enter takes the recommended answer. */
export async function askLastQuestions(context: SetupContext, vendor: Vendor): Promise<Change[]> {
  const { say } = context.configuration;
  const cache =
    vendor.id === 'claude'
      ? await askForFlag(context, 'useExtendedCache', say("How long should Claude's cache last?"), [
          { value: 'off', label: say('5 minutes'), hint: say('cheapest while you work steadily') },
          { value: 'on', label: say('1 hour'), hint: say('dearer to write, cheaper after a pause') },
        ])
      : [];
  const guard = await askForFlag(context, 'useBananaGuard', say('Let Guard approve safe actions for you?'), [
    {
      value: 'on',
      label: say('Yes (recommended)'),
      hint: say('edits in this folder and routine commands just run'),
    },
    {
      value: 'off',
      label: say('No'),
      hint: say('ask me before every edit, and every command that does more than read'),
    },
  ]);

  return [...cache, ...guard];
}
