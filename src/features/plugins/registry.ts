/** Loads a plugin, and keeps what it registers. */

import { importFrom } from '../../platform/import-from.ts';
import { isRecord } from '../../platform/records.ts';
import type {
  CommandHandler,
  MessageHook,
  Plugin,
  PluginApi,
  PluginProviderClass,
  PluginTool,
  ReplyHook,
  ToolHandler,
} from './api.ts';

/** What every model API takes. */
const TOOL_NAME = /^[a-z_][\w-]{0,63}$/i;
const COMMAND_NAME = /^\/[a-z][\w:-]*$/i;
const PROVIDER_ID = /^[\w.-]+$/;

export interface RegisteredProvider {
  id: string;
  name: string;
  Provider: PluginProviderClass;
}

export interface RegisteredCommand {
  name: string;
  description: string;
  handler: CommandHandler;
}

export interface RegisteredTool extends Required<PluginTool> {
  execute: ToolHandler;
}

export interface LoadedPlugin {
  name: string;
  /** Why it did not finish starting. What it had registered by then still counts. */
  failure?: string;
  providers: RegisteredProvider[];
  commands: RegisteredCommand[];
  tools: RegisteredTool[];
  messageHooks: MessageHook[];
  replyHooks: ReplyHook[];
}

export function emptyPlugin(name: string): LoadedPlugin {
  return { name, providers: [], commands: [], tools: [], messageHooks: [], replyHooks: [] };
}

/** A faulty registration is passed over, and `refuse` hears why. The rest of the plugin still works. */
export function createApi(plugin: LoadedPlugin, refuse: (problem: string) => void): PluginApi {
  function accepts(what: string, code: unknown, problem?: string | false): boolean {
    const fault = problem || (typeof code !== 'function' && 'it comes with no function');

    if (fault) {
      refuse(`${what} is ignored: ${fault}.`);
    }

    return !fault;
  }

  return {
    registerProvider(id, name, Provider): void {
      const problem = !PROVIDER_ID.test(id ?? '') && 'an id has only letters, digits, dots and dashes';

      if (accepts(`The provider "${id}"`, Provider, problem)) {
        plugin.providers.push({ id: String(id).toLowerCase(), name: String(name ?? id), Provider });
      }
    },

    registerCommand(given, description, handler): void {
      const name = String(given).replace(/^\/?/, '/');
      const problem = !COMMAND_NAME.test(name) && 'a name is one word of letters, digits and dashes';

      if (accepts(`The command "${name}"`, handler, problem)) {
        plugin.commands.push({ name, description: String(description ?? ''), handler });
      }
    },

    registerTool(tool, execute): void {
      const { name = '', description = '', parameters = { properties: {} } } = tool ?? {};
      const problem =
        (!TOOL_NAME.test(name) && 'a name has at most 64 letters, digits, underscores and dashes') ||
        (!isRecord(parameters) && 'its parameters are not a JSON Schema');

      if (accepts(`The tool "${name}"`, execute, problem)) {
        const schema = JSON.parse(JSON.stringify({ ...parameters, type: 'object' }));

        plugin.tools.push({ name, description: String(description), parameters: schema, execute });
      }
    },

    onBeforeMessage(hook): void {
      if (accepts('onBeforeMessage', hook)) {
        plugin.messageHooks.push(hook);
      }
    },

    onAfterMessage(hook): void {
      if (accepts('onAfterMessage', hook)) {
        plugin.replyHooks.push(hook);
      }
    },
  };
}

export async function importPlugin(directory: string, name: string): Promise<Plugin> {
  const { default: exported } = await importFrom(directory, name);
  // An ES module that was compiled to CommonJS has its default export one level down.
  const init = isRecord(exported) ? exported.default : exported;

  if (typeof init !== 'function') {
    throw new Error('Its default export is not a function.');
  }

  return (api) => init(api);
}
