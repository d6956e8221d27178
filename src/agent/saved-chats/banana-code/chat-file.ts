/** Reads a chat that Banana Code saved. Its file is never written to. */
import { statSync } from 'node:fs';
import { isRecord } from '../../../platform/records.ts';
import { BananaError, messageOf } from '../../../protocol/errors.ts';
import type { Message } from '../../../protocol/messages.ts';
import { readText } from '../../log/files.ts';
import { ImportedConversation } from './conversation.ts';
import { stringOf } from './shapes.ts';

const MAX_MEGABYTES = 256;

export interface BananaCodeChat {
  title: string | undefined;
  /** An ISO time. */
  updatedAt: string;
  provider: string | undefined;
  model: string | undefined;
  messages: Message[];
  /** How many saved messages could not be used. */
  skipped: number;
  /** Whether UltraMemory had read all of it. */
  isScanned: boolean;
}

function convert(path: string): BananaCodeChat {
  const status = statSync(path);

  if (!status.isFile() || status.size > MAX_MEGABYTES * 1024 * 1024) {
    throw new Error(`it is not a regular file of at most ${MAX_MEGABYTES} MB`);
  }

  const file: unknown = JSON.parse(readText(path));

  if (!isRecord(file) || !Array.isArray(file.messages)) {
    throw new Error('it has no list of "messages"');
  }

  const provider = stringOf(file.provider);
  const model = stringOf(file.model);
  const conversation = new ImportedConversation({ provider: provider ?? '', model: model ?? '' });
  const updatedAt = new Date(typeof file.updatedAt === 'number' ? file.updatedAt : String(file.updatedAt));

  for (const message of file.messages) {
    conversation.add(message);
  }

  return {
    title: stringOf(file.title)?.trim(),
    updatedAt: (Number.isNaN(updatedAt.getTime()) ? status.mtime : updatedAt).toISOString(),
    provider,
    model,
    messages: conversation.messages,
    skipped: conversation.skipped,
    isScanned: Number(file.ultraMemoryProcessedIndex) >= file.messages.length,
  };
}

export function readBananaCodeChat(path: string): BananaCodeChat {
  try {
    return convert(path);
  } catch (error) {
    // The parser's own message quotes the chat.
    const cause = error instanceof SyntaxError ? 'it is not valid JSON, or was cut short' : messageOf(error);

    throw new BananaError('storage', `Cannot read the chat ${path}: ${cause}. The file was left as it is.`);
  }
}
