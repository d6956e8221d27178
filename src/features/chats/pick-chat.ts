/** `/chats`. */
import { basename } from 'node:path';
import { chatsDirectory } from '../../agent/saved-chats/chat-store.ts';
import { listChats } from '../../agent/saved-chats/list.ts';
import type { ChatSummary } from '../../agent/saved-chats/summary.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import type { Option } from '../../protocol/questions.ts';
import { searchChats } from './search.ts';

/** An id, or at least as much of one as the status line shows. */
const ID_START = /^[\da-f]{8}[\da-f-]*$/i;

function localTime(isoTime: string): string {
  const time = new Date(isoTime);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);

  return shifted.toISOString().slice(0, 16).replace('T', ' ');
}

function optionFor(chat: ChatSummary, { session, say }: CommandContext): Option {
  const { id, title, updatedAt, provider, model, workspace, problem } = chat;
  const facts = [
    id === session.chat.id && say('this chat'),
    problem && say('cannot be read'),
    localTime(updatedAt),
    [provider, model].filter(Boolean).join('/'),
    workspace && basename(workspace),
  ];

  return { value: id, label: title || id, hint: facts.filter(Boolean).join(' · ') };
}

/** Resolves to the id, or to `null` when the user backs out, or to undefined when there is nothing to pick. */
async function choose(context: CommandContext, words: string): Promise<string | null | undefined> {
  const { configuration, ask, say } = context;
  const directory = chatsDirectory(configuration.directories);
  const [named, another] = ID_START.test(words)
    ? listChats(directory).filter(({ id }) => id.toLowerCase().startsWith(words.toLowerCase()))
    : [];

  if (named && !another) {
    return named.id;
  }

  const chats = words ? searchChats(directory, words) : listChats(directory);
  const title = words ? say('Saved chats with "{0}"', words) : say('Saved chats');

  return chats.length === 0
    ? undefined
    : ask({ kind: 'select', title, options: chats.map((chat) => optionFor(chat, context)) });
}

export async function pickChat(context: CommandContext, words: string): Promise<CommandResult> {
  const { session, say, replaceChat } = context;
  const id = await session.betweenTurns('/chats', () => choose(context, words));

  if (id === undefined) {
    return { text: words ? say('No saved chat has "{0}".', words) : say('There are no saved chats yet.') };
  }

  if (id === session.chat.id) {
    return { text: say('That chat is the one that is open.') };
  }

  return id === null ? {} : { opened: await replaceChat(id) };
}
