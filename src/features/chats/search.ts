/** Finds the chats in which some words were said. */

import { type ChatFile, chatFiles, createByteReader, type ReadBytes } from '../../agent/log/files.ts';
import { parseLine } from '../../agent/log/log-file.ts';
import { readBananaCodeChat } from '../../agent/saved-chats/banana-code/chat-file.ts';
import { listChats } from '../../agent/saved-chats/list.ts';
import { LogLines } from '../../agent/saved-chats/log-lines.ts';
import type { ChatSummary } from '../../agent/saved-chats/summary.ts';
import { type Message, textOf } from '../../protocol/messages.ts';

function fold(text: string): string {
  return text.normalize().toLowerCase();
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
  const words = fold(query).split(/\s+/).filter(Boolean);
  const files = new Map(chatFiles(directory).map((file) => [file.id, file]));
  const read = createByteReader();

  return listChats(directory).filter(({ id, title }) => {
    const missing = words.filter((word) => !fold(title).includes(word));
    const file = files.get(id);

    return missing.length === 0 || (file !== undefined && saysAll(file, missing, read));
  });
}
