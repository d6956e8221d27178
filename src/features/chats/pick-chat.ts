/** `/chats`: picks a saved chat, among all or among those in which some words were said. */

import { basename } from 'node:path';
import { type ChatFile, chatFiles, createByteReader, type ReadBytes } from '../../agent/log/files.ts';
import { parseLine } from '../../agent/log/log-file.ts';
import { readBananaCodeChat } from '../../agent/saved-chats/banana-code/chat-file.ts';
import { chatsDirectory } from '../../agent/saved-chats/chat-store.ts';
import { listChats } from '../../agent/saved-chats/list.ts';
import { LogLines } from '../../agent/saved-chats/log-lines.ts';
import type { ChatSummary } from '../../agent/saved-chats/summary.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { ImportedChat } from '../../engine/configuration/imported.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { type Message, textOf } from '../../protocol/messages.ts';
import type { Option } from '../../protocol/questions.ts';

/** An id, or at least as much of one as the status line shows. */
const ID_START = /^[\da-f]{8}[\da-f-]*$/i;

function fold(text: string): string {
  return text.normalize().toLowerCase();
}

function wordsOf(query: string): string[] {
  return fold(query).split(/\s+/).filter(Boolean);
}

/** Of a log, only the messages that may hold one of the words are parsed. */
function candidates({ path, format }: ChatFile, words: string[], read: ReadBytes): Message[] {
  if (format === 'banana-code') {
    return readBananaCodeChat(path).messages;
  }

  const log = new LogLines(read(path));
  const escaped = words.map((word) => JSON.stringify(word).slice(1, -1));

  return log.lines.flatMap((line) => {
    const text = line.kind === 'user' || line.kind === 'assistant' ? log.textAt(line) : '';
    const folded = fold(text);
    const entry = escaped.some((word) => folded.includes(word)) ? parseLine(text) : undefined;

    return entry?.type === 'message' ? entry.message : [];
  });
}

function saysAll(file: ChatFile, words: string[], read: ReadBytes): boolean {
  try {
    const said = candidates(file, words, read)
      .filter((message) => message.role === 'assistant' || (message.role === 'user' && !message.note))
      .map((message) => fold(textOf(message)));

    return words.every((word) => said.some((text) => text.includes(word)));
  } catch {
    // The plain list names what is wrong with the file.
    return false;
  }
}

/** The chats that have every word in their title or in what the user and the model wrote, newest first. */
export function searchChats(directory: string, query: string): ChatSummary[] {
  const words = wordsOf(query);
  const files = new Map(chatFiles(directory).map((file) => [file.id, file]));
  const read = createByteReader();

  return listChats(directory).filter(({ id, title }) => {
    const missing = words.filter((word) => !fold(title).includes(word));
    const file = files.get(id);

    return missing.length === 0 || (file !== undefined && saysAll(file, missing, read));
  });
}

/** As `searchChats`, among the chats of other agents. One is read at a time, since each may be large. */
async function searchImported(chats: ImportedChat[], query: string): Promise<ImportedChat[]> {
  const found: ImportedChat[] = [];

  for (const chat of chats) {
    const missing = wordsOf(query).filter((word) => !fold(chat.title).includes(word));
    const said = missing.length > 0 ? (await chat.said()).map(fold) : [];

    if (missing.every((word) => said.some((text) => text.includes(word)))) {
      found.push(chat);
    }
  }

  return found;
}

function localTime(isoTime: string): string {
  const time = new Date(isoTime);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);

  return shifted.toISOString().slice(0, 16).replace('T', ' ');
}

function optionFor(chat: ChatSummary | ImportedChat, { session, say }: CommandContext): Option {
  if ('agent' in chat) {
    return {
      value: chat.id,
      label: chat.title || chat.id,
      hint: `${localTime(chat.updatedAt)} · ${chat.agent}`,
    };
  }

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
  const imported = (await configuration.imported.chats?.list()) ?? [];
  const [named, another] = ID_START.test(words)
    ? [...listChats(directory), ...imported].filter(({ id }) =>
        id.toLowerCase().startsWith(words.toLowerCase()),
      )
    : [];

  if (named && !another) {
    return named.id;
  }

  const chats = [
    ...(words ? searchChats(directory, words) : listChats(directory)),
    ...(await searchImported(imported, words)),
  ].sort((first, second) => Date.parse(second.updatedAt) - Date.parse(first.updatedAt));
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
