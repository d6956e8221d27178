/** Reads a file of JSON lines piece by piece, so that memory follows what is kept and not the file's size. */

import { createReadStream } from 'node:fs';
import { tryJson } from '../../../platform/fallback.ts';
import { isRecord } from '../../../platform/records.ts';
import { BananaError } from '../../../protocol/errors.ts';
import type { Row } from './foreign-chat.ts';

const NEWLINE = 0x0a;
const MAX_LINE_BYTES = 64 * 2 ** 20;
const MAX_FILE_BYTES = 2 * 2 ** 30;

async function* chunksOf(path: string, start: number): AsyncGenerator<Buffer> {
  if (!path.endsWith('.zst')) {
    return yield* createReadStream(path, { start });
  }

  const { Decompress } = await import('fzstd');
  const ready: Buffer[] = [];
  const decompressor = new Decompress((bytes) => void ready.push(Buffer.from(bytes)));

  // Small pieces, since each may grow many times over.
  for await (const chunk of createReadStream(path, { highWaterMark: 16 * 1024 })) {
    decompressor.push(chunk);
    yield* ready.splice(0);
  }
}

function* rowIn(pieces: Buffer[], length: number): Generator<Row | undefined> {
  // `trim` also takes a byte-order mark.
  const text = length > MAX_LINE_BYTES ? undefined : Buffer.concat(pieces).toString().trim();

  if (text !== '') {
    const row = text && tryJson<unknown>(text);

    yield isRecord(row) ? row : undefined;
  }
}

/** Undefined stands for a line that is torn, too long or no JSON object. */
export async function* rowsOf(path: string, start = 0): AsyncGenerator<Row | undefined> {
  let pieces: Buffer[] = [];
  let length = 0;
  let total = 0;

  for await (const chunk of chunksOf(path, start)) {
    total += chunk.length;

    if (total > MAX_FILE_BYTES) {
      throw new BananaError('too_large', `${path} holds over 2 GiB, which is too much to copy.`);
    }

    for (let from = 0; from < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, from);
      const end = newline < 0 ? chunk.length : newline;

      length += end - from;

      if (length <= MAX_LINE_BYTES) {
        pieces.push(chunk.subarray(from, end));
      }

      if (newline >= 0) {
        yield* rowIn(pieces, length);
        pieces = [];
        length = 0;
      }

      from = end + 1;
    }
  }

  yield* rowIn(pieces, length);
}
