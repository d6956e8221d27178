import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import type { ChatProvider } from './api.ts';
import type { PluginHost } from './host.ts';
import { readPluginMessage, toHistory, toImagePart } from './messages.ts';
import type { LoadedPlugin, RegisteredCommand } from './registry.ts';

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
