/** A server's prompts, each as the command `/server:prompt`. */

import type { Prompt } from '@modelcontextprotocol/client';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { readContent } from './content.ts';
import type { McpServer } from './server.ts';

const WORD = /"([^"]*)"|(\S+)/g;

/** Words fill the arguments in order, and the last takes the rest. Undefined when the user backs out. */
async function argumentsFor(
  { arguments: wanted = [] }: Prompt,
  line: string,
  { ask }: CommandContext,
): Promise<Record<string, string> | undefined> {
  const words = [...line.matchAll(WORD)];
  const values: Record<string, string> = {};

  for (const [index, { name, description, required }] of wanted.entries()) {
    const word = words[index];
    const takesRest = index === wanted.length - 1 && words.length > wanted.length;
    const given = takesRest ? line.slice(word?.index) : (word?.[1] ?? word?.[2]);
    const title = description ? `${name}: ${description}` : name;
    const value = given ?? (required ? await ask({ kind: 'text', title }) : undefined);

    if (value === null) {
      return undefined;
    }

    if (value !== undefined) {
      values[name] = value;
    }
  }

  return values;
}

async function runPrompt(
  server: McpServer,
  prompt: Prompt,
  context: CommandContext,
  line: string,
): Promise<CommandResult> {
  const values = await argumentsFor(prompt, line, context);

  if (!values) {
    return {};
  }

  const { messages } = await server
    .request(context, (client, options) =>
      client.getPrompt({ name: prompt.name, arguments: values }, options),
    )
    .catch((error: unknown) => {
      throw new BananaError('unavailable', messageOf(error));
    });
  const { text, images } = readContent(messages.map(({ content }) => content));
  const safe = concealKeys(server.conceal(text), await knownKeys(context.configuration));
  const whole = [safe, prompt.arguments?.length ? '' : line].filter(Boolean).join('\n\n');

  return { send: { text: whole, ...(images.length > 0 && { images }), literal: true } };
}

export function promptCommands(server: McpServer): Command[] {
  return server.listing.prompts.map((prompt) => ({
    name: `/${server.name}:${prompt.name}`.replace(/\s+/g, '-'),
    description: (prompt.description ?? prompt.title ?? server.name).split('\n', 1)[0] ?? '',
    isPrompt: true,
    run: (context, line) => runPrompt(server, prompt, context, line),
  }));
}
