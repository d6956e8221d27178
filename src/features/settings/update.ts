/** Changes the settings of a running engine, all at once or not at all. Secrets that went out masked are restored. */

import { isDeepStrictEqual } from 'node:util';
import { checkedSettings } from '../../config/checked-settings.ts';
import { JsonDocument } from '../../config/json-document.ts';
import { maskSecrets } from '../../config/masking.ts';
import type { Settings } from '../../config/settings.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import {
  type Adjustments,
  type Configuration,
  MODE_FLAGS,
} from '../../engine/configuration/configuration.ts';
import type { ModelChoice } from '../../engine/configuration/options.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { type Choice, openChoice } from '../../engine/models/chat-models.ts';
import { type Selection, selectModel } from '../../engine/models/selection.ts';
import { isRecord } from '../../platform/records.ts';
import type { Mode } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { choiceOf, currentMode, currentSelection, liveSettings } from './live.ts';
import { saveValues } from './save-changes.ts';

const CHOICE_KEYS = ['provider', 'model', 'apiKey'];

/** What a connection to a model reads only once. */
const CONNECTION_KEYS = [
  ...CHOICE_KEYS,
  ...[
    'authType',
    'providers',
    'lmStudioBaseUrl',
    'llamaCppBaseUrl',
    'qwenBaseUrl',
    'models',
    'useExtendedCache',
  ],
];

const MASK = '****';
const MASK_IN_ADDRESS = /:\/\/\*{4}@|=\*{4}/;
const MAX_NESTING = 32;
const MAX_KILOBYTES = 256;

/** `value`, with each masked part replaced by the part of `real` that it stands for. */
function unmask(value: unknown, real: unknown, path: string[] = []): unknown {
  const key = path.findLast((step) => !/^\d+$/.test(step)) ?? '';

  if (path.length > MAX_NESTING || key === '__proto__') {
    throw new BananaError(
      'invalid_input',
      `Settings have at most ${MAX_NESTING} levels, and no key "__proto__".`,
    );
  }

  if (Array.isArray(value)) {
    return value.map((item, index) => unmask(item, Object(real)[index], [...path, `${index}`]));
  }

  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, unmask(item, Object(real)[name], [...path, name])]),
    );
  }

  if (isDeepStrictEqual(value, maskSecrets(real, path.filter((step) => !/^\d+$/.test(step)).join('.')))) {
    return real;
  }

  if (typeof value === 'string' && MASK_IN_ADDRESS.test(value)) {
    throw new BananaError(
      'invalid_input',
      `"${path.join('.')}" is a new address with a masked secret. Send the whole address.`,
    );
  }

  return value === MASK ? undefined : value;
}

/** Holds the values to the rules of `config.json`. Every key is kept, and one that is unset is undefined. */
function checkSettings(values: Record<string, unknown>): Settings {
  const text = JSON.stringify(values);
  const unset = Object.fromEntries(Object.keys(values).map((key) => [key, undefined]));

  if (text.length > MAX_KILOBYTES * 1024) {
    throw new BananaError(
      'too_large',
      `The settings that a client sends may take up to ${MAX_KILOBYTES} KB.`,
    );
  }

  try {
    return { ...unset, ...checkedSettings(new JsonDocument('', text)).settings };
  } catch (error) {
    const problem = messageOf(error).replace(/^:1: | The file was left as it is\.$/g, '');

    throw new BananaError('invalid_input', `Nothing was changed: ${problem}`);
  }
}

function only(settings: Settings, isWanted: (key: string) => boolean): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => isWanted(key)));
}

function modeAfter(changed: Settings, mode: Mode): Mode | undefined {
  const entered = MODE_FLAGS.find(([flag]) => changed[flag])?.[1];
  const isLeft = MODE_FLAGS.some(([flag, meant]) => flag in changed && meant === mode);

  return entered ?? (isLeft ? 'agent' : undefined);
}

/** A key, a model or an address stays with the provider that it was given for. */
async function choiceAfter(
  configuration: Configuration,
  current: Selection | undefined,
  wanted: { provider: string | undefined; model: string | undefined; changed: Settings },
): Promise<ModelChoice> {
  const { provider, model, changed } = wanted;
  const named =
    provider === undefined ? undefined : await selectModel(configuration, { choice: { provider } });
  const flagged = configuration.options.choice;
  const forTheRun = Object.values(flagged).some(Boolean)
    ? await selectModel(configuration, { choice: flagged })
    : undefined;
  const known = [current, forTheRun].find((selection) => selection?.vendor.id === named?.vendor.id);
  const choice = known ? choiceOf(known) : {};
  const isMoved = known?.baseUrl !== named?.baseUrl && !known?.baseUrlIsForThisRun;

  return {
    ...choice,
    provider: named?.vendor.id,
    model: model ?? ('model' in changed ? undefined : choice.model),
    apiKey: 'apiKey' in changed || isMoved ? changed.apiKey : choice.apiKey,
  };
}

function applyToChat(
  { permissionState, models }: Pick<ChatContext, 'permissionState' | 'models'>,
  configuration: Configuration,
  changed: Settings,
): void {
  const { settings, adjustments } = configuration;

  permissionState.mode = adjustments.mode ?? permissionState.mode;
  permissionState.yolo = 'yolo' in changed ? configuration.yolo : permissionState.yolo;
  permissionState.guard = settings.useBananaGuard ?? false;
  permissionState.rules = configuration.rules;
  models.debug = settings.debug ?? false;
}

export async function updateSettings(
  context: FeatureServices,
  values: Record<string, unknown>,
  save: boolean,
): Promise<void> {
  const { configuration, sessions, lifetime } = context;
  const { adjustments: before, vendors } = configuration;
  const live = await liveSettings(context);
  const current = await currentSelection(context);
  const given = checkSettings(unmask(values, live) as Record<string, unknown>);
  const changed = only(given, (key) => !isDeepStrictEqual(given[key], live[key]));
  const reconnects = CONNECTION_KEYS.some((key) => key in changed);
  const choices = new Map<ChatContext, Choice>();
  const after: Adjustments = {
    settings: checkSettings({ ...before.settings, ...only(changed, (key) => !CHOICE_KEYS.includes(key)) }),
    mode: modeAfter(changed, currentMode(context)) ?? before.mode,
    model: before.model,
    typedKey: changed.apiKey ?? before.typedKey,
  };

  async function reconnect(): Promise<void> {
    const provider = given.provider ?? live.provider;

    await configuration.reloadVendors();
    after.model = await choiceAfter(configuration, current, { provider, model: given.model, changed });

    const selection = await selectModel(configuration);

    for (const session of selection ? sessions.values() : []) {
      const open = (): Promise<Choice> =>
        openChoice(configuration, selection as Selection, session.emit, lifetime);

      choices.set(session, await session.betweenTurns('A change of model', open));
    }
  }

  configuration.adjustments = after;

  try {
    if (reconnects) {
      await reconnect();
    }

    if (save) {
      await saveValues(configuration, { given, changed, before });
    }
  } catch (error) {
    configuration.adjustments = before;
    configuration.vendors = vendors;

    for (const { endpoint } of choices.values()) {
      endpoint.close();
    }

    throw error;
  }

  for (const [session, choice] of choices) {
    session.models.choose(choice);
  }

  for (const session of sessions.values()) {
    applyToChat(session, configuration, changed);
    session.announce();
  }

  await context.saveSettings([]);
}
