import * as z from 'zod/mini';
import type { PreparedCall, RunContext, Tool, ToolOutput } from '../../agent/tool.ts';
import { headOf } from '../../workspace/processes/plain-text.ts';
import type { PluginConfig } from './api.ts';
import type { PluginHost } from './host.ts';
import type { LoadedPlugin, RegisteredTool } from './registry.ts';

const MAX_RESULT_CHARACTERS = 50_000;
const MAX_SUBJECT_CHARACTERS = 200;

const anyArguments = z.record(z.string(), z.unknown());

function asText(result: unknown): string {
  return (typeof result === 'string' ? result : JSON.stringify(result)) || 'The tool returned nothing.';
}

function bounded(text: string): string {
  const head = headOf(text, MAX_RESULT_CHARACTERS);

  return head === text ? text : `${head}\n[${text.length - head.length} more characters are left out.]`;
}

export function pluginTool(
  host: PluginHost,
  plugin: LoadedPlugin,
  { name, description, parameters, execute }: RegisteredTool,
  config: () => PluginConfig,
): Tool<Record<string, unknown>> {
  async function prepare(args: Record<string, unknown>): Promise<PreparedCall> {
    async function run({ ask, emit, signal }: RunContext): Promise<ToolOutput> {
      try {
        const result = await host.call(plugin, { ask, emit, signal }, () => execute(args, config()));

        return { text: bounded(host.conceal(asText(result))) };
      } catch (error) {
        if (signal.aborted) {
          return {
            text: 'Interrupted. A plugin cannot be stopped, so it may still finish its work.',
            isError: true,
          };
        }

        throw error;
      }
    }

    return {
      effects: [{ kind: 'undeclared', tool: name, source: `the plugin ${plugin.name}` }],
      preview: {
        subject: host.conceal(JSON.stringify(args)).slice(0, MAX_SUBJECT_CHARACTERS),
        details: host.conceal(JSON.stringify(args, null, 2)),
      },
      run,
    };
  }

  return { name, action: name, description, schema: anyArguments, parameters, prepare };
}
