/** What a server says of its models. Each question is asked once, without retries. */

import { BananaError } from '../../protocol/errors.ts';
import type { ServerConnection } from '../address.ts';
import type { Connection, Vendor } from '../provider.ts';
import { Transport } from '../transport.ts';

const SILENCE_MS = 15_000;

/** Most lists do not say what a model is for, and hold those for speech, pictures and search too. */
const NOT_FOR_CHAT =
  /embed|rerank|moderation|guard|whisper|transcribe|tts|orpheus|audio|realtime|image|imagine|dall-e|sora|veo|\bocr|davinci|babbage/i;

/** Each server has its own name for the window. */
interface ListedModel {
  id: string;
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  max_context_length?: number;
  max_input_tokens?: number;
  inputTokenLimit?: number;
  supported_parameters?: string[];
  owned_by?: string;
  /** Together's word for what a model does. */
  type?: string;
  capabilities?: { completion_chat?: boolean };
}

interface ModelList {
  data: ListedModel[];
  models: { name: string; supportedGenerationMethods?: string[] }[];
}

interface LmStudioList {
  models: {
    key: string;
    loaded_instances: { id: string; config: { context_length: number } }[];
    capabilities?: { trained_for_tool_use?: boolean };
  }[];
}

interface LlamaProps {
  default_generation_settings: { n_ctx: number };
}

interface ModelFacts {
  contextTokens?: number;
  takesTools?: boolean;
  seesImages?: boolean;
}

async function askServer<Answer>(
  connection: ServerConnection,
  signal: AbortSignal,
  ask: (transport: Transport) => Promise<Answer>,
): Promise<Answer> {
  try {
    return await ask(new Transport({ ...connection, silenceTimeoutMs: SILENCE_MS }));
  } finally {
    signal.throwIfAborted();
  }
}

function hasNoList(vendor: Vendor): boolean {
  return vendor.hasNoList === true || vendor.wire === 'own' || vendor.login !== undefined;
}

function fetchList(transport: Transport, signal: AbortSignal): Promise<ListedModel[]> {
  const { wire } = transport.address.vendor;
  // Unasked, these two send only a first short page.
  const paths: Partial<Record<Vendor['wire'], string>> = {
    gemini: 'models?pageSize=1000',
    anthropic: 'models?limit=1000',
    ollama: 'tags',
  };

  return transport.lookUp({ path: paths[wire] ?? 'models' }, signal, (list: ModelList) => {
    const models =
      wire === 'ollama' || wire === 'gemini'
        ? list.models
            .filter((model) => model.supportedGenerationMethods?.includes('generateContent') ?? true)
            .map((model) => ({ ...model, id: model.name }))
        : // Together sends the bare array.
          Array.isArray(list)
          ? (list as ListedModel[])
          : list.data;
    const isGoogle = (transport.address.vendor.keyOf ?? wire) === 'gemini';

    return models
      .filter((model) => typeof model.id === 'string')
      .map((model) => (isGoogle ? { ...model, id: model.id.replace(/^models\//, '') } : model));
  });
}

/** The ids that the server offers, in its own order. */
export async function listModels(connection: ServerConnection, signal: AbortSignal): Promise<string[]> {
  if (hasNoList(connection.vendor)) {
    return [...connection.vendor.models];
  }

  const models = await askServer(connection, signal, (transport) => fetchList(transport, signal));

  return models.map(({ id }) => id);
}

function isForChat({ id, type = 'chat', capabilities }: ListedModel): boolean {
  return (
    ['chat', 'model'].includes(type) && capabilities?.completion_chat !== false && !NOT_FOR_CHAT.test(id)
  );
}

/** The listed models that can hold a chat. None where the provider has no list. */
export async function listChatModels(connection: ServerConnection, signal: AbortSignal): Promise<string[]> {
  if (hasNoList(connection.vendor)) {
    return [];
  }

  const models = await askServer(connection, signal, (transport) => fetchList(transport, signal));

  return models.filter(isForChat).map(({ id }) => id);
}

/** The list has just been read, so a failure here means only that this server has no such page. */
function unlessAbsent(error: unknown): ModelFacts {
  if (error instanceof BananaError) {
    return {};
  }

  throw error;
}

/** A model that is not loaded has no window yet. */
function lmStudioFacts({ models }: LmStudioList, id: string): ModelFacts {
  const model = models.find(
    ({ key, loaded_instances }) => key === id || loaded_instances.some((one) => one.id === id),
  );
  const instance = model?.loaded_instances.find((one) => one.id === id) ?? model?.loaded_instances[0];

  return {
    contextTokens: instance?.config.context_length,
    takesTools: model?.capabilities?.trained_for_tool_use,
  };
}

async function fetchFacts(
  transport: Transport,
  connection: Connection,
  signal: AbortSignal,
): Promise<ModelFacts> {
  const { vendor, model } = connection;

  if (vendor.wire === 'ollama') {
    const { fetchProfile } = await import('../wires/ollama-profile.ts');

    return (await fetchProfile(transport, connection, signal)) ?? {};
  }

  const models = await fetchList(transport, signal);
  // OpenRouter lists a model without a routing suffix such as `:nitro`.
  const listed =
    models.find(({ id }) => id === model) ?? models.find(({ id }) => id === model.replace(/:\w+$/, ''));

  // llama.cpp answers to any name, and its list has only the window that the model was trained with.
  if (models[0]?.owned_by === 'llamacpp') {
    return transport
      .lookUp({ path: `../props?model=${encodeURIComponent(model)}` }, signal, (props: LlamaProps) => ({
        contextTokens: props.default_generation_settings.n_ctx,
      }))
      .catch(unlessAbsent);
  }

  if (vendor.id === 'lmstudio') {
    return transport
      .lookUp({ path: '../api/v1/models' }, signal, (list: LmStudioList) => lmStudioFacts(list, model))
      .catch(unlessAbsent);
  }

  return {
    contextTokens:
      listed?.max_model_len ??
      listed?.context_length ??
      listed?.context_window ??
      listed?.max_context_length ??
      listed?.max_input_tokens ??
      listed?.inputTokenLimit,
    takesTools: listed?.supported_parameters?.some((name) => name === 'tools' || name === 'tool_choice'),
  };
}

async function factsOf(connection: Connection, signal: AbortSignal): Promise<ModelFacts> {
  return hasNoList(connection.vendor)
    ? {}
    : askServer(connection, signal, (transport) => fetchFacts(transport, connection, signal));
}

/** The window that a request would really get, in tokens. Undefined when the server does not say. */
export async function contextWindowOf(
  connection: Connection,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { contextTokens } = await factsOf(connection, signal);

  return typeof contextTokens === 'number' && contextTokens > 0 ? contextTokens : undefined;
}

/** Undefined when the server does not say, or does not list the model. */
export async function supportsTools(
  connection: Connection,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  return (await factsOf(connection, signal)).takesTools;
}

/** Undefined when the server does not say. */
export async function supportsImages(
  connection: Connection,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  return (await factsOf(connection, signal)).seesImages;
}
