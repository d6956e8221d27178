/** Reads and writes the objects in the store's git directory. */

import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { tryOr } from '../../platform/fallback.ts';
import { hashOf, writeAtomically } from '../../platform/files.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type Name, nameFromGit, splitFields } from './names.ts';
import type { Store } from './store.ts';

const BLOBS_AT_ONCE = 64;
const DISK_BLOCK_BYTES = 4096;

const LARGE_BYTES = 256 * 1024;

export const SECRETS_FILE = 'secrets';

/** Holds an empty file for each large loose object, which says what file it is a version of. */
export const VERSIONS_FOLDER = 'versions';

export interface TreeFile {
  gitMode: string;
  blob: string;
}

export function blobIdOf(bytes: Buffer): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

export function objectPath(directory: string, blob: string): string {
  return `${directory}/git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`;
}

/** Writes a loose object without git, whose start costs more than most steps do. `name` is the file that held it. */
export function saveBlob(store: Store, name: Name, bytes: Buffer, blob = blobIdOf(bytes)): string {
  const path = objectPath(store.path(), blob);
  const isSecret = store.isProtected(name);

  if (isSecret) {
    noteSecret(store, blob);
  }

  if (statSync(path, { throwIfNoEntry: false })?.size) {
    return blob;
  }

  // `git prune` clears away what a crash leaves under such a name.
  const temporary = `${dirname(path)}/tmp_obj_${blob.slice(2)}_${process.pid}`;
  const packed = deflateSync(Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]), { level: 1 });

  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, packed, { flush: false, temporary });
  store.addedBytes += Math.max(packed.length, DISK_BLOCK_BYTES);

  if (packed.length >= LARGE_BYTES && !isSecret) {
    noteVersion(store, name, blob);
  }

  return blob;
}

function noteVersion(store: Store, name: Name, blob: string): void {
  const file = hashOf(Buffer.from(name)).slice(0, 16);

  mkdirSync(store.path(VERSIONS_FOLDER), { recursive: true, mode: 0o700 });
  writeFileSync(store.path(VERSIONS_FOLDER, `${file}-${blob}`), '', { mode: 0o600 });
}

/** Lists the blob as a protected file's, to be deleted as soon as no undo needs it. */
function noteSecret(store: Store, blob: string): void {
  appendFileSync(store.path(SECRETS_FILE), `\n${blob}`, { mode: 0o600 });
}

/** `directory` may be another workspace's store. Only a packed blob needs git. */
export async function readBlob(store: Store, blob: string, directory = store.path()): Promise<Buffer> {
  const object = tryOr(() => inflateSync(readFileSync(objectPath(directory, blob))), undefined);

  return (
    object?.subarray(object.indexOf(0) + 1) ??
    store.git(['cat-file', 'blob', blob], { objects: `${directory}/git/objects` })
  );
}

/** Parses the output of `cat-file --batch` as far as it is whole. A missing blob is undefined. */
export function parseBatch(output: Buffer): (Buffer | undefined)[] {
  const contents: (Buffer | undefined)[] = [];

  for (let offset = 0; output.includes('\n', offset); ) {
    const start = output.indexOf('\n', offset) + 1;
    const size = Number(output.toString('latin1', offset, start).split(' ')[2]);

    offset = Number.isNaN(size) ? start : start + size + 1;

    if (offset <= output.length) {
      contents.push(Number.isNaN(size) ? undefined : output.subarray(start, start + size));
    }
  }

  return contents;
}

/** Yields each item with its blob's bytes, holding only a few in memory. */
export async function* withBytes<Item>(
  store: Store,
  items: readonly Item[],
  blobOf: (item: Item) => string,
): AsyncGenerator<[Item, Buffer]> {
  for (let start = 0; start < items.length; start += BLOBS_AT_ONCE) {
    const batch = items.slice(start, start + BLOBS_AT_ONCE);
    const output = await store.git(['cat-file', '--batch'], { input: `${batch.map(blobOf).join('\n')}\n` });
    const contents = parseBatch(output);

    for (const [position, item] of batch.entries()) {
      const bytes = contents[position];

      if (!bytes) {
        throw new BananaError('storage', `A saved file is missing from ${store.path()}, which is damaged.`);
      }

      yield [item, bytes];
    }
  }
}

export async function listTree(store: Store, tree: string): Promise<Map<Name, TreeFile>> {
  const lines = splitFields(await store.git(['ls-tree', '-r', '-z', tree]));

  return new Map(
    lines.map((line) => {
      const tab = line.indexOf('\t');
      const [gitMode = '', , blob = ''] = line.slice(0, tab).split(' ');

      return [nameFromGit(line.slice(tab + 1)), { gitMode, blob }];
    }),
  );
}

/** Parses `--raw -z`. A side is undefined where there is no file. */
export function parseRawDiff(output: Buffer): Map<Name, { before?: TreeFile; after?: TreeFile }> {
  const fields = splitFields(output);
  const side = (gitMode = '', blob = ''): TreeFile | undefined =>
    gitMode === '000000' ? undefined : { gitMode, blob };
  const differences = new Map<Name, { before?: TreeFile; after?: TreeFile }>();

  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode, oldBlob, newBlob] = (fields[index] ?? '').slice(1).split(' ');

    differences.set(nameFromGit(fields[index + 1] ?? ''), {
      before: side(oldMode, oldBlob),
      after: side(newMode, newBlob),
    });
  }

  return differences;
}
