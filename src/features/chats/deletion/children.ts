/** Finds the logs of a chat's sub-agents and attempts. */
import { join } from 'node:path';
import { type ChatFile, chatFiles } from '../../../agent/log/files.ts';
import { startsTurn } from '../../../agent/log/history.ts';
import { readEntries, type TimedEntry } from '../../../agent/log/log-file.ts';
import { argumentsOf, callsOf, type Message, typedTextOf } from '../../../protocol/messages.ts';
import { promptsIn, requestsIn } from './contents.ts';

/** How long after a log's last entry a child may still have begun, while its copy of the checkout was made. */
const LONGEST_START_MS = 10 * 60_000;

/** Whether a child with this prompt, begun at this time, is one that the chat started. */
type Claim = (prompt: string, began: number) => boolean;

/** A sub-agent's prompt starts with its task, and an attempt's ends with the user's. */
function gives(message: Message, prompt: string): boolean {
  if (message.role !== 'assistant') {
    return startsTurn(message) && prompt.endsWith(typedTextOf(message));
  }

  return callsOf(message).some(
    (call) => call.name === 'delegate_task' && prompt.startsWith(String(argumentsOf(call)?.task)),
  );
}

function claimsOf(entries: readonly TimedEntry[]): Claim[] {
  const said = entries.flatMap((entry) =>
    entry.type === 'message' && (entry.message.role === 'assistant' || startsTurn(entry.message))
      ? { message: entry.message, at: Date.parse(entry.at) }
      : [],
  );
  const end = Date.parse(entries.at(-1)?.at ?? '') + LONGEST_START_MS;

  return said.map(
    ({ message, at }, index): Claim =>
      (prompt, began) =>
        at <= began && began <= (said[index + 1]?.at ?? end) && gives(message, prompt),
  );
}

/**
 * Version 0.1.0 kept all children in one folder, and logged no parent. But each request of a child is in its
 * parent's log too. One that finished none is known by its prompt and the time at which it began.
 */
function unfiledChildren(folder: string, parent: readonly TimedEntry[]): ChatFile[] {
  const paid = new Set(requestsIn(parent));
  const claims = claimsOf(parent);
  const billed: ChatFile[] = [];
  const unbilled: { file: ChatFile; prompt: string; began: number }[] = [];

  for (const file of chatFiles(folder)) {
    const entries = readEntries(file.path);
    const requests = requestsIn(entries);

    if (requests.some((request) => paid.has(request))) {
      billed.push(file);
      claims.push(...claimsOf(entries));
    } else if (requests.length === 0) {
      const began = Date.parse(entries[0]?.at ?? '');

      unbilled.push({ file, prompt: promptsIn(entries)[0] ?? '', began });
    }
  }

  const claimed = unbilled.filter(({ prompt, began }) => claims.some((claim) => claim(prompt, began)));

  return [...billed, ...claimed.map(({ file }) => file)];
}

export function childrenFolderOf(chatsDirectory: string, chatId: string): string {
  return join(chatsDirectory, 'children', chatId);
}

export function childrenOf(
  chatsDirectory: string,
  chatId: string,
  entries: readonly TimedEntry[],
): ChatFile[] {
  return [
    ...chatFiles(childrenFolderOf(chatsDirectory, chatId)),
    ...unfiledChildren(join(chatsDirectory, 'children'), entries),
  ];
}
