/** Has git pack the versions of a large file together, so that each takes only the room of its differences. */
import { mkdirSync, statSync } from 'node:fs';
import { tryOr } from '../../platform/fallback.ts';
import { objectPath, VERSIONS_FOLDER } from './objects.ts';
import { PackIndex } from './pack-index.ts';
import type { Store } from './store.ts';

const PACKS = 'git/objects/pack';
const MIN_VERSIONS = 3;

/** One thread and a small window bound the memory, since each object in the window is held whole. */
const PACKING = ['pack-objects', '-q', '--threads=1', '--window=4', '--compression=1', '--delta-base-offset'];

/** Both a loose version's marker and a pack are named `<file>-<id>`, where `file` stands for the file's name. */
function partsOf(name: string): { file: string; id: string } {
  const [file = '', id = ''] = name.split('-');

  return { file, id };
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

function listPacks(store: Store): string[] {
  return store.list(PACKS).flatMap((name) => /^(\w+-\w+)\.idx$/.exec(name)?.[1] ?? []);
}

function blobsIn(store: Store, pack: string): string[] {
  return new PackIndex(store.path(PACKS, pack)).list();
}

/** What a kill or a full disk left of a pack. */
function clearUnfinished(store: Store): void {
  const packs = listPacks(store);

  for (const name of store.list(PACKS).filter((each) => !packs.includes(each.replace(/\.\w+$/, '')))) {
    store.remove(PACKS, name);
  }
}

/** The new pack is whole before the old ones go, so a reader or a crash finds each blob at any moment. */
async function replacePacks(store: Store, file: string, old: string[], blobs: string[]): Promise<void> {
  try {
    mkdirSync(store.path(PACKS), { recursive: true, mode: 0o700 });

    const input = [...new Set(blobs)].map((blob) => `${blob}\n`).join('');
    const id = input && (await store.gitText([...PACKING, store.path(PACKS, file)], { input }));

    for (const pack of old.filter((each) => each !== `${file}-${id}`)) {
      store.remove(PACKS, `${pack}.idx`);
    }
  } finally {
    clearUnfinished(store);
  }
}

/** The files whose loose versions have grown worth packing. */
function findDue(store: Store): { file: string; blobs: string[]; bytes: number }[] {
  const versions = new Map<string, string[]>();

  for (const { file, id } of store.list(VERSIONS_FOLDER).map(partsOf)) {
    versions.set(file, [...(versions.get(file) ?? []), id]);
  }

  return [...versions]
    .filter(([, blobs]) => blobs.length >= MIN_VERSIONS)
    .flatMap(([file, marked]) => {
      const sizes = marked.map((blob) => sizeOf(objectPath(store.path(), blob)));
      const blobs = marked.filter((_, position) => sizes[position]);
      const bytes = sizes.reduce((sum, size) => sum + size, 0);

      return blobs.length >= MIN_VERSIONS && bytes >= store.limits.unpackedBytes
        ? { file, blobs, bytes }
        : [];
    });
}

/** Takes the store's lock if there is anything to do. It only saves room, so a failure is left for the next time. */
export async function packVersions(store: Store): Promise<void> {
  if (findDue(store).length === 0) {
    return;
  }

  await store
    .locked(async () => {
      for (const { file, blobs, bytes } of findDue(store)) {
        const packSize = (pack: string): number => sizeOf(store.path(PACKS, `${pack}.pack`));
        const packs = (): string[] => listPacks(store).filter((pack) => partsOf(pack).file === file);
        const totalSize = (): number => packs().reduce((sum, pack) => sum + packSize(pack), 0);
        const sizeBefore = totalSize() + bytes;

        // A larger pack is left alone, or versions with nothing in common would be copied again and again.
        const old = packs().filter((pack) => packSize(pack) < bytes);

        await replacePacks(store, file, old, [...blobs, ...old.flatMap((pack) => blobsIn(store, pack))]);

        for (const blob of blobs) {
          store.remove('git', 'objects', blob.slice(0, 2), blob.slice(2));
          store.remove(VERSIONS_FOLDER, `${file}-${blob}`);
        }

        store.addedBytes += totalSize() - sizeBefore;
      }
    })
    .catch(() => {});
}

/** Takes every other blob out of the packs. Call it under the store's lock, while no turn is running. */
export async function keepInPacks(store: Store, isKept: (blob: string) => boolean): Promise<void> {
  clearUnfinished(store);

  for (const pack of listPacks(store)) {
    // A damaged pack must not stand in the way of every later turn.
    const blobs = tryOr(() => blobsIn(store, pack), []);

    if (!blobs.every(isKept)) {
      await replacePacks(store, partsOf(pack).file, [pack], blobs.filter(isKept));
    }
  }

  for (const marker of store.list(VERSIONS_FOLDER).filter((name) => !isKept(partsOf(name).id))) {
    store.remove(VERSIONS_FOLDER, marker);
  }
}
