/** Starts the plugins, and joins what they register to the engine. */

import type { Tool } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { Feature } from '../../engine/feature.ts';
import { messageOf } from '../../protocol/errors.ts';
import { BUILT_IN_TOOLS, resolveAlias } from '../../tools/built-in/index.ts';
import { pluginCommand, pluginTool } from './commands-and-tools.ts';
import { reviseDraft, reviseReply } from './hooks.ts';
import { PluginHost, type PluginServices } from './host.ts';
import { addVendors } from './provider.ts';
import { createApi, emptyPlugin, importPlugin, type LoadedPlugin } from './registry.ts';
import { installedVersion, pluginsDirectory, readPluginNames } from './store.ts';

const START_TIME_LIMIT_MS = 5000;

export type StartedPlugins = Feature & { plugins: readonly LoadedPlugin[] };

async function load(host: PluginHost, plugin: LoadedPlugin, { directories }: Configuration): Promise<void> {
  const { name } = plugin;
  const api = createApi(plugin, (problem) => host.warn(plugin, problem));

  try {
    if (installedVersion(directories, name) === undefined) {
      throw new Error(`It is not installed. Run /plugin add ${name}, or /plugin remove ${name}.`);
    }

    await host.call(plugin, { timeLimitMs: START_TIME_LIMIT_MS }, async () =>
      (await importPlugin(pluginsDirectory(directories), name))(api),
    );
  } catch (error) {
    plugin.failure = host.conceal(messageOf(error));
    host.warn(plugin, error);
  }
}

function isBuiltInTool(name: string): boolean {
  return BUILT_IN_TOOLS.some((tool) => tool.name === resolveAlias(name, {}));
}

export async function startPlugins(services: PluginServices): Promise<StartedPlugins | undefined> {
  const { configuration, emit } = services;
  let plugins: LoadedPlugin[] = [];

  try {
    plugins = readPluginNames(configuration.directories).map(emptyPlugin);
  } catch (error) {
    emit({ type: 'notice', level: 'warning', text: messageOf(error) });
  }

  if (plugins.length === 0) {
    return undefined;
  }

  const host = new PluginHost(services, await knownKeys(configuration));

  await Promise.all(plugins.map((plugin) => load(host, plugin, configuration)));

  for (const plugin of plugins) {
    addVendors(host, plugin, configuration);

    for (const { name } of plugin.tools.filter((tool) => isBuiltInTool(tool.name))) {
      host.warn(plugin, `The tool "${name}" is ignored: a built-in tool has that name.`);
    }
  }

  function toolsFor({ models }: Pick<ChatContext, 'models'>): Tool[] {
    return plugins.flatMap((plugin) =>
      plugin.tools
        .filter(({ name }) => !isBuiltInTool(name))
        .map((tool) => pluginTool(host, plugin, tool, () => host.config(models.active.origin))),
    );
  }

  return {
    plugins,
    commands: async () =>
      plugins.flatMap((plugin) => plugin.commands.map((each) => pluginCommand(host, plugin, each))),
    attach: (session) => ({
      tools: () => toolsFor(session),
      reviseDraft: (turn, draft) => reviseDraft(host, plugins, turn, draft),
      reviseReply: (turn, reply) => reviseReply(host, plugins, turn, reply),
    }),
    close: () => host.isolation.release(),
  };
}
