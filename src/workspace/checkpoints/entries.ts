/** What can be at a path, and how to read it without following a symlink. */

import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { tryOr } from '../../platform/fallback.ts';
import { ancestorsOf, lastPartOf, locate, type Name, parentOf } from './names.ts';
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
  /** Git ignores the file, and no file tool wrote it: a log or a database, more likely than source. */
  isIgnored?: true;
  /** The turn's change before this one, where someone else's edit in between touched the same lines. */
  earlier?: Change;
}

/** `opaque` is too large, unreadable, or a special file: something that the store cannot hold. */
export type PathState = Entry | null | 'opaque';

export function directoryEntry(mode: number): Entry {
  return { kind: 'directory', blob: '', mode };
}

export function hasContent(entry: Entry | null): entry is Entry {
  return entry !== null && entry.kind !== 'directory';
}

export function isDirectory(entry: PathState): boolean {
  return entry !== 'opaque' && entry?.kind === 'directory';
}

export function isSame(first: PathState, second: Entry | null): boolean {
  return (
    first !== 'opaque' &&
    first?.kind === second?.kind &&
    first?.blob === second?.blob &&
    first?.mode === second?.mode
  );
}

export function changesFile({ before, after }: Change): boolean {
  return hasContent(before) || hasContent(after);
}

/** The latest change to each path, then the `earlier` ones, and so on. No layer names a path twice. */
export function layersOf(changes: readonly Change[]): Change[][] {
  const latest = changes.map(({ earlier: _, ...change }) => change);

  return changes.length === 0 ? [] : [latest, ...layersOf(changes.flatMap(({ earlier }) => earlier ?? []))];
}

/** One change from where `first` began to where `second` ended. */
export function span(first: Change, second: Change): Change {
  const { isIgnored, ...rest } = first;

  return {
    ...rest,
    after: second.after,
    ...(isIgnored && second.isIgnored && { isIgnored }),
    ...(second.doubtful && { doubtful: true }),
  };
}

/** Joins changes, oldest first, into one for each path. That holds what others did between them too. */
export function combine(changes: readonly Change[]): Change[] {
  const combined = new Map<Name, Change>();

  for (const change of changes.flatMap((latest) => layersOf([latest]).flat().reverse())) {
    combined.set(change.name, span(combined.get(change.name) ?? change, change));
  }

  return sortByName([...combined.values()].filter(({ before, after }) => !isSame(before, after)));
}

/** A directory comes before what is in it. */
export function sortByName(changes: readonly Change[]): Change[] {
  return changes.toSorted((first, second) => (first.name < second.name ? -1 : 1));
}

/** A string where it can be, since that is the quicker way to name a file. */
function pathAt(root: string, name: Name): string | Buffer {
  return /[\x80-\xff]/.test(name) ? locate(root, name) : root + name.slice(1);
}

/** The caller must know that no parent is a symlink. */
export function statusAt(root: string, name: Name): Stats | undefined {
  return tryOr(() => lstatSync(pathAt(root, name), { throwIfNoEntry: false }), undefined);
}

export function hasRealParents(root: string, name: Name): boolean {
  return ancestorsOf(name).every((ancestor) => statusAt(root, ancestor)?.isDirectory());
}

/** Undefined for a directory that cannot be read. */
export function childrenOf(root: string, directory: Name): Name[] | undefined {
  const names = tryOr(() => readdirSync(pathAt(root, directory), 'latin1'), undefined);

  return names?.map((child) => `${directory}/${child}`);
}

export interface FileStatus {
  isLink: boolean;
  mode: number;
}

export function fileEntry({ isLink, mode }: FileStatus, blob: string): Entry {
  return { kind: isLink ? 'link' : 'file', blob, mode: isLink ? 0 : mode & PERMISSION_BITS };
}

/** False for a name that finds its file only because the disk ignores letter case, or how letters are composed. */
export function isSpelledAsOnDisk(root: string, name: Name): boolean {
  return [...ancestorsOf(name), name].every(
    (each) => lastPartOf(each) === '..' || childrenOf(root, parentOf(each))?.includes(each) !== false,
  );
}

/** A file's content or a link's target. Undefined when it cannot be read. */
export function readEntry(
  root: string,
  name: Name,
  status: FileStatus,
): { entry: Entry; bytes: Buffer } | undefined {
  const path = pathAt(root, name);

  try {
    const bytes = status.isLink ? readlinkSync(path, 'buffer') : readFileSync(path);

    return { entry: fileEntry(status, blobIdOf(bytes)), bytes };
  } catch {
    return undefined;
  }
}

function inspect({ root, limits }: Store, name: Name): { state: PathState; bytes?: Buffer } {
  const status = hasRealParents(root, name) ? statusAt(root, name) : undefined;

  if (!status || status.isDirectory()) {
    return { state: status ? directoryEntry(status.mode & PERMISSION_BITS) : null };
  }

  const canBeHeld = status.isSymbolicLink() || (status.isFile() && status.size <= limits.fileBytes);
  const read = canBeHeld
    ? readEntry(root, name, { isLink: status.isSymbolicLink(), mode: status.mode })
    : undefined;

  return { state: read?.entry ?? 'opaque', bytes: read?.bytes };
}

/** What lies beyond a symlink counts as absent. */
export function stateAt(store: Store, name: Name): PathState {
  return inspect(store, name).state;
}

/** Like `stateAt`, and keeps the content in the store. */
export function capture(store: Store, name: Name): PathState {
  const { state, bytes } = inspect(store, name);

  if (bytes && state !== 'opaque') {
    saveBlob(store, name, bytes, state?.blob);
  }

  return state;
}
