/** What differs between two snapshots. */
import { type Change, directoryEntry, type Entry, hasContent, isSame } from './entries.ts';
import { MEGABYTE } from './limits.ts';
import { ancestorsOf, type Name, ROOT, readable } from './names.ts';
import { listTree, parseRawDiff, type TreeFile } from './objects.ts';
import { expectedMode, type Skip, type Snapshot } from './state.ts';
import type { Store } from './store.ts';

const MAX_NAMED_SKIPS = 5;

function entryIn(snapshot: Snapshot, name: Name, file: TreeFile | undefined): Entry | null {
  if (!file) {
    const mode = snapshot.directories[name];

    return mode === undefined ? null : directoryEntry(mode);
  }

  if (file.gitMode === '120000') {
    return { kind: 'link', blob: file.blob, mode: 0 };
  }

  const mode = snapshot.modes[name] ?? expectedMode(snapshot.usualMode, file.gitMode === '100755');

  return { kind: 'file', blob: file.blob, mode };
}

function differingKeys<Value>(
  first: Record<Name, Value>,
  second: Record<Name, Value>,
  identify: (value: Value | undefined) => unknown = (value) => value,
): Name[] {
  return Object.keys({ ...first, ...second }).filter(
    (name) => identify(first[name]) !== identify(second[name]),
  );
}

export async function differences(store: Store, before: Snapshot, after: Snapshot): Promise<Change[]> {
  const files = parseRawDiff(
    before.tree === after.tree
      ? Buffer.alloc(0)
      : await store.git(['diff-tree', '-r', '--raw', '-z', before.tree, after.tree]),
  );
  const modeOnly = differingKeys(before.modes, after.modes).filter((name) => !files.has(name));
  const listing = modeOnly.length > 0 ? await listTree(store, after.tree) : undefined;

  for (const name of modeOnly) {
    files.set(name, { before: listing?.get(name), after: listing?.get(name) });
  }

  return [...new Set([...files.keys(), ...differingKeys(before.directories, after.directories)])]
    .map((name) => ({
      name,
      before: entryIn(before, name, files.get(name)?.before),
      after: entryIn(after, name, files.get(name)?.after),
    }))
    .filter((change) => !isSame(change.before, change.after));
}

/** Whether the snapshot might lack `name` although it was there. */
export function isBlindTo({ skipped }: Snapshot, name: Name): boolean {
  return [ROOT, ...ancestorsOf(name), name].some((place) => place in skipped);
}

export function changedSkips(before: Snapshot, after: Snapshot): Name[] {
  return differingKeys(before.skipped, after.skipped, (skip) => skip?.stamp || undefined);
}

export function describeSkip({ limits }: Store, name: Name, skip: Skip | undefined): string {
  const reason = skip?.reason === 'size' ? `over ${limits.fileBytes / MEGABYTE} MB` : 'unreadable';

  return `${readable(name)} (${reason})`;
}

export function describeLimit(skipped: Snapshot['skipped']): string[] {
  const places = Object.keys(skipped).filter((name) => skipped[name]?.reason === 'limit');
  const [first] = places.sort((one, other) => one.length - other.length);

  if (first === undefined) {
    return [];
  }

  const place = first === ROOT ? 'the top folder' : readable(first);
  const others = places.length > 1 ? ` and ${places.length - 1} more` : '';

  return [`some files in ${place}${others} (the workspace is too large to record whole)`];
}

/** What a snapshot had to leave out, in a few words. Empty when it is whole. */
export function describeSkipped(store: Store, snapshot: Snapshot): string {
  const files = Object.entries(snapshot.skipped).filter(([, { reason }]) => reason !== 'limit');
  const named = files.slice(0, MAX_NAMED_SKIPS).map(([name, skip]) => describeSkip(store, name, skip));
  const rest = files.length > named.length ? [`${files.length - named.length} more such files`] : [];

  return [...describeLimit(snapshot.skipped), ...named, ...rest].join(', ');
}

export async function haveFilesChanged(
  store: Store,
  before: Snapshot,
  after: Snapshot,
  forced: readonly Name[],
): Promise<boolean> {
  const isRealChange = (change: Change): boolean =>
    (hasContent(change.before) || hasContent(change.after)) &&
    (change.before !== null || forced.includes(change.name) || !isBlindTo(before, change.name));

  return (
    changedSkips(before, after).length > 0 || (await differences(store, before, after)).some(isRealChange)
  );
}
