/** Reads or deletes one saved chat, named by its whole id, without opening it. */
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';
import { type ChatFile, chatFiles, deletionMarkOf, logPathOf } from '../log/files.ts';
import { startsTurn } from '../log/history.ts';
import { readEntries } from '../log/log-file.ts';
import { readChat } from '../log/recovery.ts';
import { readBananaCodeChat } from './banana-code/chat-file.ts';
import { claimSavedChat } from './chat-store.ts';
import { dropIndex } from './list.ts';

function requireFile(directory: string, id: string): ChatFile {
  const file = chatFiles(directory).find((candidate) => candidate.id === id);

  if (!file) {
    throw new BananaError('not_found', `There is no saved chat with the id "${id}".`);
  }

  return file;
}

/** The whole conversation. Nothing is written, so the chat may be open anywhere. */
export function readChatMessages(directory: string, id: string): Message[] {
  const { path, format } = requireFile(directory, id);

  return format === 'log' ? readChat(id, path).readTranscript() : readBananaCodeChat(path).messages;
}

/** The ISO time of each message of the whole conversation that is no tool's result. */
export function readMessageTimes(directory: string, id: string): string[] {
  const { path, format } = requireFile(directory, id);
  const times: string[] = [];
  /** Where in `times` each turn starts. */
  const turns: number[] = [];

  for (const entry of format === 'log' ? readEntries(path) : []) {
    if (entry.type === 'rewind') {
      const [start = times.length] = turns.splice(entry.turn - 1);

      times.length = start;
    } else if (entry.type === 'message' && entry.message.role !== 'tool') {
      turns.push(...(startsTurn(entry.message) ? [times.length] : []));
      times.push(entry.at);
    }
  }

  return times;
}

/**
 * Refused while the chat is open, in this process too. `removeBelongings` runs first, while nobody can open it.
 * A file of Banana Code's is never changed, but is no longer listed. Resolves to its path, if there is one.
 */
export async function deleteChat(
  directory: string,
  id: string,
  removeBelongings?: () => Promise<void>,
): Promise<string | undefined> {
  requireFile(directory, id);

  const release = claimSavedChat(directory, id);

  if (!release) {
    throw new BananaError('busy', `The chat ${id} is open. Close it there, then delete it.`);
  }

  try {
    const imported = [join(directory, `${id}.json`)].find((path) => existsSync(path));

    await removeBelongings?.();

    if (imported) {
      writeFileSync(deletionMarkOf(directory, id), '', { mode: 0o600 });
    }

    rmSync(logPathOf(directory, id), { force: true });
    dropIndex(directory);

    return imported;
  } catch (error) {
    throw new BananaError('storage', `Cannot delete the chat ${id}: ${messageOf(error)}.`);
  } finally {
    release();
  }
}
