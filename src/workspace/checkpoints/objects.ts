/** Reads and writes the objects in the store's git directory. */
import { createHash } from 'node:crypto';
import { BananaError } from '../../protocol/errors.ts';
import { type Name, nameFromGit, splitFields } from './names.ts';
import type { Store } from './store.ts';

const BLOBS_AT_ONCE = 64;

export interface TreeFile {
  gitMode: string;
  blob: string;
}

export function blobIdOf(bytes: Buffer): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

export function saveBlob(store: Store, bytes: Buffer): Promise<string> {
  return store.gitText(['hash-object', '-w', '--no-filters', '--stdin'], { input: bytes });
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
    let offset = 0;

    for (const item of batch) {
      const contentStart = output.indexOf('\n', offset) + 1;
      const size = Number(output.toString('latin1', offset, contentStart).split(' ')[2]);

      if (Number.isNaN(size)) {
        throw new BananaError('storage', `A saved file is missing from ${store.path()}, which is damaged.`);
      }

      yield [item, output.subarray(contentStart, contentStart + size)];
      offset = contentStart + size + 1;
    }
  }
}

export async function totalSize(store: Store, blobs: readonly string[]): Promise<number> {
  if (blobs.length === 0) {
    return 0;
  }

  const sizes = await store.gitText(['cat-file', '--batch-check=%(objectsize)'], { input: blobs.join('\n') });

  return sizes.split('\n').reduce((sum, size) => sum + (Number(size) || 0), 0);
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
