/** Which files of the chats directory are chats. An id from outside is only ever compared with these names. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';

export type ChatFormat = 'log' | 'banana-code';

export interface ChatFile {
  id: string;
  path: string;
  format: ChatFormat;
}

const CHAT_NAME = /^([^.].*)\.(jsonl|json)$/;
const DELETED = '.deleted';

export function logPathOf(directory: string, id: string): string {
  return join(directory, `${id}.jsonl`);
}

/** Banana Code's files are never changed, so an empty file beside one says that the chat was deleted. */
export function deletionMarkOf(directory: string, id: string): string {
  return join(directory, id + DELETED);
}

/** One file for each id. The log of a continued chat takes the place of Banana Code's file. */
export function chatFiles(directory: string): ChatFile[] {
  const names = new Set(existsSync(directory) ? readdirSync(directory) : []);

  return [...names].flatMap((name): ChatFile | [] => {
    const [, id, extension] = CHAT_NAME.exec(name) ?? [];
    const format = extension === 'jsonl' ? 'log' : 'banana-code';
    const isReplaced = format === 'banana-code' && (names.has(`${id}.jsonl`) || names.has(id + DELETED));

    return id === undefined || isReplaced ? [] : { id, path: directory + sep + name, format };
  });
}

export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}
