/** Makes our commands and tools of those that a plugin has registered. */

import * as z from 'zod/mini';
import type { PreparedCall, RunContext, Tool, ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { headOf } from '../../workspace/processes/plain-text.ts';
import type { ChatProvider, PluginConfig } from './api.ts';
import type { PluginHost } from './host.ts';
import { readPluginMessage, toHistory, toImagePart } from './messages.ts';
import type { LoadedPlugin, RegisteredCommand, RegisteredTool } from './registry.ts';

const MAX_RESULT_CHARACTERS = 50_000;
const MAX_SUBJECT_CHARACTERS = 200;

function chatProvider(host: PluginHost, session: ChatContext): ChatProvider {
  async function send(input: unknown): Promise<string> {
    const { text = '', images = [] } = readPluginMessage(input);
    const result = await session.send({ text, images: images.map(toImagePart), literal: true });

    if (result.outcome !== 'done') {
      throw new Error(result.outcome === 'failed' ? result.failure.message : 'The turn was interrupted.');
    }

    return result.text;
  }

  return {
    get messages(): ChatProvider['messages'] {
      return toHistory(session.chat.history.messages);
    },
    sendMessage: (input) => host.isolation.outside(() => send(input)),
  };
}

export function pluginCommand(
  host: PluginHost,
  plugin: LoadedPlugin,
  { name, description, handler }: RegisteredCommand,
): Command {
  async function run(
    { session, ask, emit, signal, say }: CommandContext,
    argument: string,
  ): Promise<CommandResult> {
    const config = host.config(session.models.active.origin);
    const provider = chatProvider(host, session);
    const texts: string[] = [];

    try {
      const returned = await host.call(
        plugin,
        { ask, emit, signal, onLastOutput: (text) => void texts.push(text) },
        () => handler(argument.match(/\S+/g) ?? [], config, provider),
      );

      texts.push(typeof returned === 'string' ? host.conceal(returned) : '');
    } catch (error) {
      texts.push(signal.aborted ? say('Interrupted.') : host.describeFailure(plugin, error));
    }

    return { text: texts.filter(Boolean).join('\n') || undefined };
  }

  return { name, description, run };
}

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
