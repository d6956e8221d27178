/** Which files of the chats directory are chats. An id from outside is only ever compared with these names. */
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join, sep } from 'node:path';

export type ChatFormat = 'log' | 'banana-code';

export interface ChatFile {
  id: string;
  path: string;
  format: ChatFormat;
}

const CHAT_NAME = /^([^.].*)\.(jsonl|json)$/;
const DELETED = '.deleted';
const FIRST_BUFFER_BYTES = 64 * 1024;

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

export type ReadBytes = (path: string) => Buffer;

/** Reads many files into one buffer, which spares an allocation for each. A result holds until the next call. */
export function createByteReader(): ReadBytes {
  let buffer = Buffer.allocUnsafe(FIRST_BUFFER_BYTES);

  return (path): Buffer => {
    const descriptor = openSync(path, 'r');
    let length = 0;

    try {
      for (let count = -1; count !== 0; length += count) {
        if (length === buffer.length) {
          buffer = Buffer.concat([buffer], 2 * length);
        }

        count = readSync(descriptor, buffer, length, buffer.length - length, null);
      }
    } finally {
      closeSync(descriptor);
    }

    return buffer.subarray(0, length);
  };
}

export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}
