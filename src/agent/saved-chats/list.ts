/** Lists the saved chats. An index spares reading those that have not changed, and may be deleted at any time. */
import { readdirSync, readFileSync, renameSync, rmSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { chatFiles, createByteReader } from '../log/files.ts';
import { type ChatSummary, chatSummarySchema, summarise } from './summary.ts';

const INDEX_VERSION = 1;

const indexSchema = z.object({
  version: z.literal(INDEX_VERSION),
  rows: z.array(z.object({ stamp: z.string(), chat: chatSummarySchema })),
});

type Row = z.infer<typeof indexSchema>['rows'][number];

function indexPathOf(directory: string): string {
  return join(directory, '.index');
}

function readIndex(directory: string): Map<string, Row> {
  try {
    const { rows } = indexSchema.parse(JSON.parse(readFileSync(indexPathOf(directory), 'utf8')));

    return new Map(rows.map((row) => [row.chat.id, row]));
  } catch {
    return new Map();
  }
}

function writeIndex(directory: string, rows: Row[]): void {
  const temporary = `${indexPathOf(directory)}.${process.pid}`;

  try {
    writeFileSync(temporary, JSON.stringify({ version: INDEX_VERSION, rows }), { mode: 0o600 });
    renameSync(temporary, indexPathOf(directory));
  } catch {
    // The list is right without an index, on a full or read-only disk too.
  }
}

/** No program can change a file and keep its change time. */
function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** Undefined for a file that has just gone, or a link that leads nowhere. */
function statusAt(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Newest first. A chat that cannot be read is listed with its `problem`. */
export function listChats(directory: string): ChatSummary[] {
  const known = readIndex(directory);
  const read = createByteReader();

  // The stamp is taken first, so a file that changes while it is read is read again next time.
  const rows = chatFiles(directory).flatMap((file): Row | [] => {
    const status = statusAt(file.path);

    if (!status?.isFile()) {
      return [];
    }

    const stamp = stampOf(status);
    const kept = known.get(file.id);

    return kept?.stamp === stamp ? kept : { stamp, chat: summarise(file, new Date(status.mtimeMs), read) };
  });

  // A failure to read may pass by itself.
  const sound = rows.filter(({ chat }) => !chat.problem);

  if (sound.length !== known.size || sound.some((row) => known.get(row.chat.id) !== row)) {
    writeIndex(directory, sound);
  }

  return rows.map(({ chat }) => chat).sort((first, second) => (first.updatedAt < second.updatedAt ? 1 : -1));
}

/** The index quotes each chat's first prompt, so it goes when a chat is deleted, with any half-written one. */
export function dropIndex(directory: string): void {
  for (const path of readdirSync(directory).map((name) => join(directory, name))) {
    if (path.startsWith(indexPathOf(directory))) {
      rmSync(path, { force: true });
    }
  }
}
