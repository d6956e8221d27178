/** What differs between two snapshots. */
import { type Change, changesFile, hasContent, isSame, statusAt } from './entries.ts';
import { MEGABYTE } from './limits.ts';
import { ancestorsOf, isAbove, type Name, readable } from './names.ts';
import { differingNames, isWellBefore, type Seen, type Skip, type Snapshot } from './state.ts';
import type { Store } from './store.ts';

const MAX_NAMED_SKIPS = 5;

export interface Difference {
  changes: Change[];
  /** What changed, but cannot be taken back, in words. */
  uncovered: string[];
}

/** Whether the snapshot might lack `name` although it was there. */
function isBlindTo(snapshot: Snapshot, other: Snapshot, name: Name): boolean {
  return (
    !snapshot.files.has(name) &&
    !snapshot.forced.has(name) &&
    (other.forced.has(name) || ancestorsOf(name).some((folder) => snapshot.files.get(folder)?.skip))
  );
}

function describeSkip({ limits }: Store, name: Name, skip: Skip): string {
  const reasons: Record<Skip, string> = {
    size: ` (over ${limits.fileBytes / MEGABYTE} MB)`,
    'ignored-size': ` (ignored, and over ${limits.ignoredFileBytes / MEGABYTE} MB)`,
    unreadable: ' (unreadable)',
    limit: ' (the workspace is too large to record whole)',
    folder: '/ (an ignored folder of dependencies, build output or many files)',
    cache: '/ (a cache)',
    git: " (git's own data)",
  };

  return readable(name) + reasons[skip];
}

/** Coming into view is not being created, and dropping out of view is not being deleted. */
function differences(before: Snapshot, after: Snapshot): { changes: Change[]; skips: [Name, Skip][] } {
  const changes: Change[] = [];
  const skips: [Name, Skip][] = [];

  for (const name of differingNames(before.files, after.files).sort()) {
    const was = before.files.get(name);
    const is = after.files.get(name);
    const skip = is?.skip ?? was?.skip;

    if (isBlindTo(before, after, name) || isBlindTo(after, before, name)) {
      continue;
    }

    if (skip && skip !== 'cache' && was?.stamp !== is?.stamp) {
      skips.push([name, skip]);
    }

    if ((!skip || (was?.entry && is?.entry)) && !isSame(was?.entry ?? null, is?.entry ?? null)) {
      const isIgnored = (was ?? is)?.isIgnored && !after.forced.has(name);

      changes.push({
        name,
        before: was?.entry ?? null,
        after: is?.entry ?? null,
        ...(isIgnored && { isIgnored }),
      });
    }
  }

  return { changes, skips };
}

/** A file that is older than the command, with content that no covered file had, is the user's only copy. */
function wasMovedIn(
  store: Store,
  { name, before, after }: Change,
  since: number,
  known: Set<string>,
): boolean {
  const status =
    !before && hasContent(after) && !known.has(after.blob) ? statusAt(store.root, name) : undefined;

  return (
    status !== undefined &&
    status.birthtimeMs > 0 &&
    isWellBefore(Math.max(status.birthtimeMs, status.mtimeMs), since)
  );
}

export function compare(store: Store, before: Snapshot, after: Snapshot): Difference {
  const { changes, skips } = differences(before, after);
  const known = new Set(changes.flatMap((change) => change.before?.blob ?? []));
  const movedIn = new Set(changes.filter((change) => wasMovedIn(store, change, before.takenAt, known)));

  return {
    changes: changes.filter((change) => !movedIn.has(change)),
    uncovered: [
      ...skips.map(([name, skip]) => describeSkip(store, name, skip)),
      ...[...movedIn].map(({ name }) => `${readable(name)} (moved here from a place that is not covered)`),
    ],
  };
}

function isOwnFile(name: Name, { isIgnored }: Seen): boolean {
  return !isIgnored && !isAbove(name);
}

/** The workspace's own files that a snapshot had to leave out. */
export function findSkipped(store: Store, { files }: Snapshot): { words: string; isOverLimit: boolean } {
  const skipped: [Name, Skip][] = [];

  for (const [name, seen] of files) {
    if (seen.skip && seen.skip !== 'git' && seen.skip !== 'cache' && isOwnFile(name, seen)) {
      skipped.push([name, seen.skip]);
    }
  }

  const named = skipped.slice(0, MAX_NAMED_SKIPS).map(([name, skip]) => describeSkip(store, name, skip));
  const rest = skipped.length > named.length ? [`${skipped.length - named.length} more such files`] : [];

  return { words: [...named, ...rest].join(', '), isOverLimit: skipped.some(([, skip]) => skip === 'limit') };
}

/** What git ignores does not count, unless a file tool wrote it. */
export function haveFilesChanged(before: Snapshot, after: Snapshot): boolean {
  const { changes, skips } = differences(before, after);
  const isIgnored = (name: Name): boolean =>
    Boolean((before.files.get(name) ?? after.files.get(name))?.isIgnored);
  const isNewlyWritten = (name: Name): boolean => isBlindTo(before, after, name) && after.files.has(name);

  return (
    changes.some((change) => changesFile(change) && !change.isIgnored) ||
    skips.some(([name, skip]) => skip !== 'git' && !isIgnored(name)) ||
    [...after.forced].some(isNewlyWritten)
  );
}
