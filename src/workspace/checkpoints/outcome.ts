/** Which changes were a turn's own, and can safely be taken back. */
import { changedSkips, describeLimit, describeSkip, differences, isBlindTo } from './comparison.ts';
import {
  type Change,
  capture,
  combine,
  hasContent,
  hasRealParents,
  type Sighting,
  statusAt,
} from './entries.ts';
import { findIgnoredIn } from './ignore-rules.ts';
import { type Name, readable } from './names.ts';
import type { Snapshot } from './state.ts';
import type { Store } from './store.ts';

/** Paths as they were just before a file tool first wrote to them or beneath them. */
type Images = Record<Name, Sighting>;

export interface TurnStart {
  before: Snapshot;
  images: Images;
  /** Until a command runs, whatever changes outside `images` is somebody else's work. */
  ranCommand: boolean;
}

export interface Outcome {
  changes: Change[];
  /** In words. */
  uncovered: string[];
}

/** A file that is older than the turn, with content that no covered file had, is the user's only copy. */
function wasMovedIn(store: Store, { name, after }: Change, since: number, known: Set<string>): boolean {
  const status = hasContent(after) && !known.has(after.blob) ? statusAt(store.root, name) : undefined;

  return (
    status !== undefined && status.birthtimeMs > 0 && Math.max(status.birthtimeMs, status.mtimeMs) < since
  );
}

/** Coming into view is not being created, and dropping out of view is not being deleted. */
async function compareSnapshots(
  store: Store,
  { before, images }: TurnStart,
  after: Snapshot,
): Promise<Outcome> {
  const all = await differences(store, before, after);
  const listed = new Set(all.map(({ name }) => name));

  // A file that a tool changed and a command then deleted is in neither snapshot.
  for (const name of Object.keys(images).filter((name) => !listed.has(name) && !statusAt(store.root, name))) {
    all.push({ name, before: null, after: null });
  }

  const added = all.filter((change) => change.before === null);
  const wasIgnored = await findIgnoredIn(store, before.tree, added);
  const knownBlobs = new Set(all.flatMap((change) => change.before?.blob ?? []));
  const changes: Change[] = [];
  const uncovered = changedSkips(before, after).map((name) =>
    describeSkip(store, name, after.skipped[name] ?? before.skipped[name]),
  );

  for (const change of all) {
    const { name } = change;
    const image = images[name];

    if (change.after === null && hasRealParents(store.root, name) && statusAt(store.root, name)) {
      continue;
    }

    if (change.before === null && (wasIgnored.has(name) || isBlindTo(before, name))) {
      if (image !== undefined && image !== 'opaque') {
        changes.push({ ...change, before: image });
      } else if (wasIgnored.has(name) && hasContent(change.after)) {
        uncovered.push(`${readable(name)} (ignored when the turn began)`);
      }
    } else if (change.before === null && wasMovedIn(store, change, before.takenAt, knownBlobs)) {
      uncovered.push(`${readable(name)} (moved here from a place that is not covered)`);
    } else {
      changes.push(change);
    }
  }

  return {
    changes: combine(changes),
    uncovered: [...describeLimit({ ...before.skipped, ...after.skipped }), ...uncovered],
  };
}

async function compareImages(store: Store, images: Images): Promise<Outcome> {
  const changes: Change[] = [];
  const uncovered: string[] = [];

  for (const [name, before] of Object.entries(images)) {
    const after = await capture(store, name);

    if (before === 'opaque' || after === 'opaque') {
      uncovered.push(`${readable(name)} (too large or unreadable)`);
    } else {
      changes.push({ name, before, after });
    }
  }

  return { changes: combine(changes), uncovered };
}

export function compareTurn(store: Store, start: TurnStart, after: Snapshot): Promise<Outcome> {
  return start.ranCommand ? compareSnapshots(store, start, after) : compareImages(store, start.images);
}
