/** What can be at a path, and how to read it without following a symlink. */
import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { ancestorsOf, locate, type Name } from './names.ts';
import { blobIdOf, saveBlob } from './objects.ts';
import type { Store } from './store.ts';

export const PERMISSION_BITS = 0o7777;
export const EXECUTABLE = 0o100;

/** A link's blob is its target, and its mode is 0. A directory's blob is empty. */
export interface Entry {
  kind: 'file' | 'link' | 'directory';
  blob: string;
  mode: number;
}

/** `null` is nothing at that path. */
export interface Change {
  name: Name;
  before: Entry | null;
  after: Entry | null;
  /** Written after the program died, so perhaps by the user and not by the turn. */
  doubtful?: true;
}

/** `opaque` is too large, unreadable, or a special file: something that the store cannot hold. */
export type Sighting = Entry | null | 'opaque';

export function directoryEntry(mode: number): Entry {
  return { kind: 'directory', blob: '', mode };
}

export function hasContent(entry: Entry | null): entry is Entry {
  return entry !== null && entry.kind !== 'directory';
}

export function isDirectory(entry: Sighting): boolean {
  return entry !== 'opaque' && entry?.kind === 'directory';
}

export function isSame(first: Sighting, second: Entry | null): boolean {
  return (
    first !== 'opaque' &&
    first?.kind === second?.kind &&
    first?.blob === second?.blob &&
    first?.mode === second?.mode
  );
}

/** Joins changes that followed one another, oldest first, into one for each path. */
export function combine(changes: readonly Change[]): Change[] {
  const combined = new Map<Name, Change>();

  for (const change of changes) {
    combined.set(change.name, { ...(combined.get(change.name) ?? change), after: change.after });
  }

  return sortByName([...combined.values()].filter(({ before, after }) => !isSame(before, after)));
}

/** A directory comes before what is in it. */
export function sortByName(changes: readonly Change[]): Change[] {
  return changes.toSorted((first, second) => (first.name < second.name ? -1 : 1));
}

/** The caller must know that no parent is a symlink. */
export function statusAt(root: string, name: Name): Stats | undefined {
  try {
    return lstatSync(locate(root, name), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function hasRealParents(root: string, name: Name): boolean {
  return ancestorsOf(name).every((ancestor) => statusAt(root, ancestor)?.isDirectory());
}

/** Undefined for a directory that cannot be read. */
export function childrenOf(root: string, directory: Name): Name[] | undefined {
  try {
    return readdirSync(locate(root, directory), 'latin1').map((child) => `${directory}/${child}`);
  } catch {
    return undefined;
  }
}

function inspect({ root, limits }: Store, name: Name): { sighting: Sighting; bytes?: Buffer } {
  const status = hasRealParents(root, name) ? statusAt(root, name) : undefined;

  if (!status || status.isDirectory()) {
    return { sighting: status ? directoryEntry(status.mode & PERMISSION_BITS) : null };
  }

  try {
    if (status.isSymbolicLink()) {
      const bytes = readlinkSync(locate(root, name), 'buffer');

      return { sighting: { kind: 'link', blob: blobIdOf(bytes), mode: 0 }, bytes };
    }

    if (status.isFile() && status.size <= limits.fileBytes) {
      const bytes = readFileSync(locate(root, name));

      return {
        sighting: { kind: 'file', blob: blobIdOf(bytes), mode: status.mode & PERMISSION_BITS },
        bytes,
      };
    }
  } catch {
    // Unreadable, and so opaque.
  }

  return { sighting: 'opaque' };
}

/** What lies beyond a symlink counts as absent. */
export function sight(store: Store, name: Name): Sighting {
  return inspect(store, name).sighting;
}

/** Like `sight`, and keeps the content in the store, unless it is `alreadySaved`. */
export async function capture(store: Store, name: Name, alreadySaved?: string): Promise<Sighting> {
  const { sighting, bytes } = inspect(store, name);

  if (bytes && sighting !== 'opaque' && sighting?.blob !== alreadySaved) {
    await saveBlob(store, bytes);
  }

  return sighting;
}
