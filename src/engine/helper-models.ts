/** Which model a sub-agent, an attempt or the critic uses. */

import type { HelperModel } from '../config/helper-settings.ts';
import { productVariable } from '../platform/environment.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { TurnEvent } from '../protocol/events.ts';
import type { ChatContext } from './chat-context.ts';
import type { Configuration } from './configuration/configuration.ts';
import { vendorNamed } from './configuration/known-vendors.ts';
import { type Choice, openChoice } from './models/chat-models.ts';
import { DEFAULT_PRESET } from './models/presets.ts';
import { type Selection, selectProvider } from './models/selection.ts';

/** Banya's names for providers, in these settings only. */
const BANYA_NAMES: Record<string, string> = {
  anthropic: 'claude',
  'openai-compat': 'llm-server',
  'claude-code': 'claude-cli',
};

/** In Banya's file and variables, `qwen` is the user's own server. Its key must not go to DashScope. */
function inBanyasNames(layer: HelperModel = {}): HelperModel {
  const { id, provider, model } = DEFAULT_PRESET;

  return providerId(layer.provider) === id ? { ...layer, provider, model: layer.model ?? model } : layer;
}

function fromEnvironment({ options }: Configuration, prefix: string): HelperModel {
  const variable = (name: string): string | undefined =>
    productVariable(options.host.env, `${prefix}_${name}`);

  return {
    provider: variable('PROVIDER'),
    model: variable('MODEL'),
    endpoint: variable('ENDPOINT'),
    apiKey: variable('API_KEY'),
  };
}

function providerId(name: string | undefined): string | undefined {
  const id = name?.trim().toLowerCase();

  return id ? (BANYA_NAMES[id] ?? id) : undefined;
}

function firstOf(layers: HelperModel[], field: keyof HelperModel): string | undefined {
  return layers.map((layer) => layer[field]?.trim()).find(Boolean);
}

/**
 * Earlier layers win. One that names no provider belongs to the next below it that does. A layer of another provider
 * is passed over whole, and a key given with another address is too, so that each key stays its own.
 */
function merge(given: (HelperModel | undefined)[]): HelperModel {
  const layers = given.map((layer) => layer ?? {});
  const ownerAt = (index: number): string | undefined => providerId(firstOf(layers.slice(index), 'provider'));
  const provider = ownerAt(0);
  const fitting = layers.filter((_layer, index) => (ownerAt(index) ?? provider) === provider);
  const endpoint = firstOf(fitting, 'endpoint');
  const atEndpoint = fitting.filter((layer) => (layer.endpoint?.trim() || endpoint) === endpoint);

  return { provider, model: firstOf(fitting, 'model'), endpoint, apiKey: firstOf(atEndpoint, 'apiKey') };
}

/** Each file is a layer of its own, or a project's provider would get the user's key. */
function layersOf(configuration: Configuration, helper: 'critic' | 'subagent'): (HelperModel | undefined)[] {
  const { project, user } = configuration;

  return [
    inBanyasNames(fromEnvironment(configuration, helper.toUpperCase())),
    project?.settings[helper],
    user.settings[helper],
  ];
}

/** `isDefault` says that nobody named the model. */
type WantedModel = HelperModel & { isDefault?: boolean };

function subagentLayers(configuration: Configuration): (HelperModel | undefined)[] {
  return [...layersOf(configuration, 'subagent'), inBanyasNames(configuration.banya?.subagent)];
}

/** With no provider named, `banana` leaves it open, which means the chat's own. */
export function criticModel(configuration: Configuration): WantedModel {
  const { options, vendors } = configuration;
  const wanted = merge([merge(layersOf(configuration, 'critic')), merge(subagentLayers(configuration))]);
  const provider = wanted.provider ?? (options.commandName === 'banya' ? 'gemini' : undefined);
  const vendor = provider === undefined ? undefined : vendorNamed(vendors, provider);
  const listed = vendor?.baseUrl && !vendor.isLocal ? vendor.models[0] : undefined;

  const model = wanted.model ?? (vendor?.id === 'claude-cli' ? 'sonnet' : listed);

  return { ...wanted, provider, model, ...(wanted.model === undefined && listed && { isDefault: true }) };
}

/** The usual remedies are flags for the chat's own model. */
export function withCriticRemedy(error: unknown): never {
  const { code, message } = failureOf(error);

  throw new BananaError(
    code,
    message
      .replace('pass --llm-key', 'BANANA_CRITIC_API_KEY')
      .replace('Pass --llm-url', 'Set BANANA_CRITIC_ENDPOINT'),
  );
}

/** `name` is `model` or `provider/model`. Some hosts' own ids look like the second, so there they stay ids. */
export function subagentModel(
  { configuration, models }: Pick<ChatContext, 'configuration' | 'models'>,
  name?: string,
): HelperModel {
  const usual = merge(subagentLayers(configuration));
  const [prefix = '', ...rest] = name?.trim().split('/') ?? [];
  const provider = rest.length > 0 ? vendorNamed(configuration.vendors, prefix)?.id : undefined;
  const host = vendorNamed(configuration.vendors, usual.provider ?? models.current.endpoint.server.vendor.id);
  const hasSlashedIds = host?.id === 'openrouter' || host?.models.some((model) => model.includes('/'));

  if (provider && (!hasSlashedIds || provider === host?.id)) {
    return { ...(usual.provider === provider && usual), provider, model: rest.join('/') };
  }

  return { ...usual, model: name?.trim() || usual.model };
}

async function select(
  { configuration, models }: Pick<ChatContext, 'configuration' | 'models'>,
  wanted: WantedModel,
): Promise<Selection> {
  const { model, endpoint: baseUrl, apiKey } = wanted;
  const own = models.current.endpoint.selection;
  const provider = wanted.provider ?? (baseUrl ? 'llm-server' : own.vendor.id);

  if (!baseUrl && vendorNamed(configuration.vendors, provider)?.id === own.vendor.id) {
    // A key with no provider beside it may be any vendor's, so it is not sent to this one.
    const key = apiKey && wanted.provider ? { value: apiKey, source: 'the helper settings' } : own.key;

    const helperModel = model ?? models.active.origin.model;
    const isOurs = model === undefined ? !models.isNamed : wanted.isDefault;

    return { ...own, key, model: helperModel, defaultModel: isOurs ? helperModel : undefined, warnings: [] };
  }

  const selection = await selectProvider(configuration, { provider, model, baseUrl, apiKey });

  return wanted.isDefault ? { ...selection, defaultModel: model } : selection;
}

/**
 * What `wanted` leaves open is the session's own. The endpoint is a new one, which the caller closes, unless it is
 * the session's embedded model: that would be loaded twice.
 */
export async function openHelperChoice(
  session: ChatContext,
  wanted: WantedModel,
  signal: AbortSignal,
): Promise<Choice> {
  const selection = await select(session, wanted);
  const { current } = session.models;

  function emit(event: TurnEvent): void {
    if (event.type === 'notice') {
      session.root.tellOnce(event.level, event.text);
    } else {
      session.emit(event);
    }
  }

  if (selection.vendor.isEmbedded && selection.model === current.model) {
    return current;
  }

  const isOwnKey = selection.key === current.endpoint.selection.key;

  return openChoice(
    session.configuration,
    selection,
    (event) => (isOwnKey && event.type === 'notice' && event.level === 'info' ? undefined : emit(event)),
    signal,
  );
}

export function closeHelperChoice({ models }: Pick<ChatContext, 'models'>, { endpoint }: Choice): void {
  if (endpoint !== models.current.endpoint) {
    endpoint.close();
  }
}
