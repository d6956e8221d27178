/** Slash commands in a front end that takes only prompts. */

import type { CommandInfo, Prompt } from '../protocol/chat.ts';
import type { Client } from '../protocol/client/client.ts';
import { BananaError } from '../protocol/errors.ts';

/** A path such as `/usr/bin/env` has a second slash, so it starts a message. */
const COMMAND = /^\/[\p{L}\p{N}][\p{L}\p{N}_:.-]*(?=\s|$)/u;

/**
 * Puts the text that a custom command or an MCP prompt stands for in its place. Anything else stays as it is:
 * a prompt may come from a file or a program, so it must not be able to switch modes or approvals.
 */
export async function fillCommand(
  client: Client,
  chatId: string,
  prompt: Prompt,
  warn?: (text: string) => void,
): Promise<Prompt> {
  const line = prompt.text.trim();
  const name = prompt.literal ? undefined : COMMAND.exec(line)?.[0];

  if (name === undefined) {
    return prompt;
  }

  const isNamed = (each: CommandInfo): boolean => each.name.toLowerCase() === name.toLowerCase();
  const command = (await client.listCommands('prompts')).find(isNamed);

  if (!command) {
    if (warn && (await client.listCommands()).some(isNamed)) {
      warn(`${name} works only in a chat, so the model gets it as plain text.`);
    }

    return prompt;
  }

  const { send } = await client.runCommand(chatId, line);

  if (send === undefined) {
    throw new BananaError(
      'invalid_input',
      `${command.name} needs more arguments. Write them after its name.`,
    );
  }

  return { ...prompt, ...(typeof send === 'string' ? { text: send } : send) };
}
