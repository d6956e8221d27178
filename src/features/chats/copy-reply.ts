/** `/copy`. */

import { type CommandContext, usageError } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { textOf } from '../../protocol/messages.ts';
import { lastCodeBlock } from './fences.ts';

export function copyReply({ session, say }: CommandContext, argument: string): CommandResult {
  const [usage, number = '1', code] = /^([1-9]\d*)?\s*(code)?$/i.exec(argument) ?? [];

  if (usage === undefined) {
    throw usageError(say('Use /copy, /copy 2 for the reply before the last, or /copy code.'));
  }

  const replies = session.chat
    .readTranscript()
    .flatMap((message) => (message.role === 'assistant' && textOf(message).trim()) || []);
  const reply = replies.at(-Number(number));

  if (reply === undefined) {
    return {
      text:
        replies.length === 0
          ? say('There is no reply to copy yet.')
          : say('The oldest reply is number {0}.', replies.length),
    };
  }

  const copy = code ? lastCodeBlock(reply) : reply;

  return copy ? { copy } : { text: say('That reply has no code block.') };
}
