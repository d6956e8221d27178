/**
 * Spares a large repository the copying of its committed files. Git never changes a pack, so a hard link to one
 * keeps its content whatever becomes of `.git`. A file is borrowed only if its own bytes hash to an id in a pack,
 * so the user's index, filters and settings play no part.
 *
 * The packs hold the whole history, secrets included, so the links lie in the running turn's folder and go with it.
 * By then the store has its own copy of each file that the turn changed.
 */
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { isFile } from '../../platform/paths.ts';
import { directoriesOf } from '../sandbox/git-directories.ts';
import type { Difference } from './comparison.ts';
import { MEGABYTE } from './limits.ts';
import { type Name, readable } from './names.ts';
import { blobIdOf, objectPath, parseBatch, saveBlob } from './objects.ts';
import { PackIndex } from './pack-index.ts';
import { type Snapshot, sizeIn } from './state.ts';
import type { Store } from './store.ts';

/** A repository with SHA-256 ids has longer names. */
const INDEX_NAME = /^(\w+-[\da-f]{40})\.idx$/;
const MAX_OBJECT_FOLDERS = 16;
const FILES_AT_ONCE = 256;
const BYTES_AT_ONCE = 64 * MEGABYTE;
const GIT_DIED = 128;

interface BorrowedFile {
  name: Name;
  blob: string;
  size: number;
}

/** The repository's own folder of objects, and those of its alternates. */
function objectFoldersOf(top: string): string[] {
  const folders = new Set(directoriesOf(join(top, '.git')).map((directory) => join(directory, 'objects')));

  for (const folder of folders) {
    const alternates = join(folder, 'info', 'alternates');
    const lines = isFile(alternates) ? tryOr(() => readFileSync(alternates, 'utf8').split('\n'), []) : [];

    for (const line of lines.filter(Boolean).slice(0, Math.max(0, MAX_OBJECT_FOLDERS - folders.size))) {
      folders.add(resolve(folder, line));
    }
  }

  return [...folders];
}

/** The paths of the repository's packs, without `.idx` or `.pack`. */
function packsOf(top: string): string[] {
  return objectFoldersOf(top).flatMap((folder) =>
    tryOr(() => readdirSync(join(folder, 'pack')), [])
      .flatMap((name) => INDEX_NAME.exec(name)?.[1] ?? [])
      .map((stem) => join(folder, 'pack', stem)),
  );
}

function objectsOf(store: Store, turnId: string): string {
  return store.path('running', turnId, 'borrowed');
}

/** Lends the blobs of the user's packs to one turn. It links them when it is first asked. */
export class Lender {
  private linked: PackIndex[] | undefined;

  constructor(
    private readonly store: Store,
    private readonly turnId: string,
  ) {}

  get hasPacks(): boolean {
    return this.indexes.length > 0;
  }

  has(blob: string): boolean {
    return this.indexes.some((index) => index.has(blob));
  }

  /** An earlier turn's files, with those that can no longer be borrowed marked to be read again. */
  renew(files: Snapshot['files']): Snapshot['files'] {
    const lost = [...files].filter(([, { entry, isBorrowed }]) => isBorrowed && !this.has(entry?.blob ?? ''));

    return lost.length === 0
      ? files
      : new Map([
          ...files,
          ...lost.map(([name, { isIgnored }]) => [name, { stamp: '', isIgnored }] as const),
        ]);
  }

  /** A pack on another file system cannot be linked, and its files are copied like any others. */
  private get indexes(): PackIndex[] {
    this.linked ??= packsOf(this.store.top)
      .flatMap((stem) => tryOr(() => this.link(stem), []))
      .sort((first, second) => second.count - first.count);

    return this.linked;
  }

  private link(stem: string): PackIndex {
    const folder = join(objectsOf(this.store, this.turnId), 'pack');
    const linked = join(folder, basename(stem));

    mkdirSync(folder, { recursive: true, mode: 0o700 });

    for (const ending of ['.pack', '.idx']) {
      if (!existsSync(linked + ending) && isFile(stem + ending)) {
        linkSync(realpathSync(stem + ending), linked + ending);
      }
    }

    return new PackIndex(linked);
  }
}

function nextBatch(files: readonly BorrowedFile[], start: number): BorrowedFile[] {
  let bytes = 0;

  return files.slice(start, start + FILES_AT_ONCE).filter(({ size }, position) => {
    bytes += size;

    return position === 0 || bytes <= BYTES_AT_ONCE;
  });
}

/** Returns the files whose content the packs have lost. */
async function copyIn(store: Store, objects: string, files: readonly BorrowedFile[]): Promise<Set<Name>> {
  const lost = new Set<Name>();

  for (let start = 0; start < files.length; ) {
    const batch = nextBatch(files, start);
    const input = batch.map(({ blob }) => `${blob}\n`).join('');
    const { output, code } = await store.run(['cat-file', '--batch'], {
      input,
      objects,
      highestCode: GIT_DIED,
    });
    const contents = parseBatch(output);

    // Git dies at a damaged object, so those after it are asked for again.
    for (const [position, { name, blob }] of batch
      .slice(0, code === 0 ? undefined : contents.length + 1)
      .entries()) {
      const bytes = contents[position];

      if (bytes && blobIdOf(bytes) === blob) {
        saveBlob(store, name, bytes, blob);
      } else {
        lost.add(name);
      }

      start += 1;
    }
  }

  return lost;
}

/** Gives the store its own copy of each borrowed file that has changed since `before`. */
export async function keepBorrowed(
  store: Store,
  turnId: string,
  before: Snapshot['files'],
  { changes, uncovered }: Difference,
): Promise<Difference> {
  const files = changes.flatMap(({ name }): BorrowedFile[] => {
    const { entry, isBorrowed, stamp = '' } = before.get(name) ?? {};

    return isBorrowed && entry && !existsSync(objectPath(store.path(), entry.blob))
      ? [{ name, blob: entry.blob, size: sizeIn(stamp) }]
      : [];
  });
  const lost = await copyIn(store, objectsOf(store, turnId), files);

  return {
    changes: changes.filter(({ name }) => !lost.has(name)),
    uncovered: uncovered.concat([...lost].map((name) => `${readable(name)} (its copy in .git is damaged)`)),
  };
}
