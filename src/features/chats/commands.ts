/** The first frame lists these commands, so each loads its work when it runs. */

import { type Command, type CommandContext, usageError } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';

const MAX_TITLE_CHARACTERS = 200;

const pickChat: Command['run'] = async (context, words) =>
  (await import('./pick-chat.ts')).pickChat(context, words);

const rename: Command = {
  name: '/rename',
  description: 'Give this chat a title',
  async run({ session, ask, say }: CommandContext, argument: string): Promise<CommandResult> {
    const answer =
      argument || (await ask({ kind: 'text', title: say('Title'), initial: session.chat.title }));
    const title = answer?.replace(/[\s\p{Cc}]+/gu, ' ').trim();

    if (!title) {
      return {};
    }

    if (title.length > MAX_TITLE_CHARACTERS) {
      throw usageError(say('A title has at most {0} characters.', MAX_TITLE_CHARACTERS));
    }

    session.chat.append({ type: 'title', title });
    session.announce();

    return { text: say('This chat is now called "{0}".', title) };
  },
};

export const SAVED_CHAT_COMMANDS: readonly Command[] = [
  { name: '/chats', description: 'Resume a saved chat; add words to search them all', run: pickChat },
  { name: '/resume', description: 'The same as /chats', run: pickChat },
  { name: '/sessions', aliases: ['/ls-sessions', '/load'], description: 'The same as /chats', run: pickChat },
  rename,
  {
    name: '/export',
    description: 'Save this chat as a Markdown file',
    run: async (context: CommandContext, path: string): Promise<CommandResult> =>
      (await import('./export-chat.ts')).exportChat(context, path),
  },
  {
    name: '/copy',
    description: 'Copy the last reply, an earlier one (/copy 2) or its code (/copy code)',
    run: async (context: CommandContext, which: string): Promise<CommandResult> =>
      (await import('./copy-reply.ts')).copyReply(context, which),
  },
];
