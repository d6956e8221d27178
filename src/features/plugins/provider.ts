/** Makes a vendor of a plugin's provider class, which keeps its own history and answers in whole texts. */

import { isDeepStrictEqual } from 'node:util';
import { readSavedKeys, saveKey } from '../../config/credentials.ts';
import type { Change } from '../../config/save.ts';
import { settingsSchema } from '../../config/settings.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { vendorNamed } from '../../engine/configuration/known-vendors.ts';
import { isRecord } from '../../platform/records.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';
import { imagesIn } from '../../providers/history.ts';
import type { Connection, ModelEvent, ModelRequest, Provider, Vendor } from '../../providers/provider.ts';
import type { HistoryEntry, PluginConfig, PluginProvider } from './api.ts';
import type { Caller, PluginHost } from './host.ts';
import { toHistory, toPluginImage } from './messages.ts';
import type { LoadedPlugin, RegisteredProvider } from './registry.ts';

/** Stands for the model of a class that lists none. */
const UNNAMED_MODEL = 'default';
const LIST_TIME_LIMIT_MS = 30_000;
const NO_TOOLS = 'No tools are available in this chat, whatever is said above. Answer in text.';

interface ProviderInstance {
  instance: PluginProvider;
  /** What the instance has seen. */
  history: HistoryEntry[];
}

interface ProviderServices {
  host: PluginHost;
  plugin: LoadedPlugin;
  /** Saves what `setup` has changed. */
  save(id: string, changes: PluginConfig): Promise<void>;
  /** The provider's own key, if one is saved. */
  savedKey(id: string): Promise<string | undefined>;
}

function inputOf(messages: readonly Message[], text: string): Parameters<PluginProvider['sendMessage']>[0] {
  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  const images = unanswered.flatMap((message) =>
    message.role === 'assistant' ? [] : imagesIn(message.content),
  );

  return images.length > 0 ? { text, images: images.map(toPluginImage) } : text;
}

function pluginVendor({ id, name, Provider: Class }: RegisteredProvider, services: ProviderServices): Vendor {
  const { host, plugin } = services;
  /** What `setup` has given in this run, which is newer than any connection. */
  let chosen: PluginConfig = {};

  async function configFor(connection?: Connection): Promise<PluginConfig> {
    const apiKey = chosen.apiKey ?? connection?.apiKey ?? (await services.savedKey(id));
    const model = connection?.model === UNNAMED_MODEL && !Class.getModels ? undefined : connection?.model;

    return { ...host.config(), provider: id, model, apiKey };
  }

  function call<Result>(caller: Caller, work: () => Result): Promise<Awaited<Result>> {
    return host.call(plugin, caller, work).catch((error: unknown) => {
      caller.signal?.throwIfAborted();

      throw new BananaError('unavailable', host.describeFailure(plugin, error));
    });
  }

  async function begin(
    config: PluginConfig,
    request: ModelRequest,
    history: HistoryEntry[],
  ): Promise<PluginProvider> {
    const instance = new Class(config);

    await instance.updateSystemPrompt?.(
      request.tools.length > 0 ? `${request.system}\n\n${NO_TOOLS}` : request.system,
    );
    instance.messages ??= [];
    instance.messages.push(...structuredClone(history));

    return instance;
  }

  function createAdapter(connection: Connection): Provider {
    /** By first message, so that a request outside the chat, such as Guard's, gets an instance of its own. */
    const instances = new WeakMap<object, ProviderInstance>();

    return async function* (request, signal): AsyncGenerator<ModelEvent> {
      const [first = request] = request.messages;
      const history = toHistory(request.messages);
      const earlier = history.slice(0, -1);
      const known = instances.get(first);
      const config = await configFor(connection);
      let reply = '';

      // An instance that fails, or is left behind by Esc, has a history that nobody knows.
      instances.delete(first);

      // Many providers print their reply as well as return it.
      const onLastOutput = (printed: string): void => {
        if (!reply.includes(printed.trim())) {
          host.services.emit({ type: 'notice', level: 'info', text: printed });
        }
      };
      const instance = await call({ signal, onLastOutput }, async () => {
        const isInStep = known && isDeepStrictEqual(known.history, earlier);
        const instance = isInStep ? known.instance : await begin(config, request, earlier);
        const text = await instance.sendMessage(inputOf(request.messages, history.at(-1)?.content ?? ''));

        if (typeof text !== 'string') {
          throw new Error('sendMessage did not return a string.');
        }

        reply = text;

        return instance;
      });

      instances.set(first, {
        instance,
        history: [...history, { role: 'assistant', content: reply.trim() }],
      });

      yield { type: 'text_delta', text: reply };
      yield {
        type: 'finish',
        message: {
          role: 'assistant',
          content: [{ type: 'text', text: reply }],
          origin: { provider: id, model: connection.model },
          stop: 'end',
        },
      };
    };
  }

  async function listModels(): Promise<string[]> {
    const config = await configFor();
    const listed = await call({ timeLimitMs: LIST_TIME_LIMIT_MS }, async () =>
      ((await Class.getModels?.(config)) ?? []).map(({ value }) => String(value)),
    );
    const models = [...new Set([...(chosen.model ? [chosen.model] : []), ...listed])];

    return models.length > 0 ? models : [UNNAMED_MODEL];
  }

  async function setUp(): Promise<void> {
    const before = await configFor();
    const given = JSON.parse(JSON.stringify(before));
    const returned = await call({}, () => Class.setup?.(given));
    const after = Object.entries(isRecord(returned) ? returned : given);

    chosen = Object.fromEntries(
      after.filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key])),
    );
    await services.save(id, chosen);
  }

  return {
    id,
    name,
    wire: 'own',
    load: async () => ({ createAdapter }),
    needsKey: false,
    models: [],
    listModels,
    setUp,
  };
}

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
    const holder = vendorNamed(configuration.vendors, provider.id);

    if (holder && !holder.givesWay) {
      host.warn(plugin, `The provider "${provider.id}" is ignored: its id is taken.`);
      continue;
    }

    const vendor = pluginVendor(provider, {
      host,
      plugin,
      save: (id, changed) => saveSetUp(configuration, id, changed),
      savedKey: async (id) => (await readSavedKeys(configuration.directories))[id]?.apiKey,
    });

    configuration.vendors = [...configuration.vendors.filter((other) => other !== holder), vendor];
  }
}
