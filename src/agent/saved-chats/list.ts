/** Lists the saved chats. An index spares reading those that have not changed, and may be deleted at any time. */

import { readFileSync, rmSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { tryOr } from '../../platform/fallback.ts';
import { writeAtomically } from '../../platform/files.ts';
import { pathsIn } from '../../platform/paths.ts';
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
  const rows = tryOr(
    () => indexSchema.parse(JSON.parse(readFileSync(indexPathOf(directory), 'utf8'))).rows,
    [],
  );

  return new Map(rows.map((row) => [row.chat.id, row]));
}

/** The list is right without an index, so a full or read-only disk is no fault. */
function writeIndex(directory: string, rows: Row[]): void {
  const path = indexPathOf(directory);
  const text = JSON.stringify({ version: INDEX_VERSION, rows });

  tryOr(() => writeAtomically(path, text, { flush: false, temporary: `${path}.${process.pid}` }), undefined);
}

/** No program can change a file and keep its change time. */
function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** Newest first. A chat that cannot be read is listed with its `problem`. */
export function listChats(directory: string): ChatSummary[] {
  const known = readIndex(directory);
  const read = createByteReader();

  // The stamp is taken first, so a file that changes while it is read is read again next time.
  const rows = chatFiles(directory).flatMap((file): Row | [] => {
    // The file may have just gone, or be a link that leads nowhere.
    const status = tryOr(() => statSync(file.path), undefined);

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
  for (const path of pathsIn(directory).filter((each) => each.startsWith(indexPathOf(directory)))) {
    rmSync(path, { force: true });
  }
}
