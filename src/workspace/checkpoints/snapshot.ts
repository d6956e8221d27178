/** Records the workspace as it is now. */

import { existsSync, linkSync, readFileSync, writeFileSync } from 'node:fs';
import { isFullDisk } from '../full-disk.ts';
import { statusAt } from './entries.ts';
import { GitMissing } from './git.ts';
import { findTrackedIgnored } from './ignore-rules.ts';
import { inheritedRules } from './inherited-rules.ts';
import { MEGABYTE } from './limits.ts';
import { isIgnoreFile, joinFields, type Name, parentOf } from './names.ts';
import { totalSize } from './objects.ts';
import {
  type Found,
  modesAfter,
  type Snapshot,
  STATE_FILE,
  type State,
  stampOf,
  watchedAfter,
} from './state.ts';
import type { Store } from './store.ts';
import { Survey } from './survey.ts';

const BATCH_FILES = 4000;
const BATCH_BYTES = 32 * MEGABYTE;
const DISK_BLOCK_BYTES = 4096;

/** Of the intake time, within a turn: files that its first snapshot missed can help only later turns. */
const CATCH_UP_SHARE = 0.1;

export interface SnapshotOptions {
  /** Covered whatever the ignore rules say. */
  forced?: readonly Name[];
  /** What is covered may shrink only here, or the turn would seem to have deleted files. */
  startsTurn?: boolean;
  signal?: AbortSignal;
}

function emptyState(storedBytes = 0): State {
  return {
    tree: '',
    takenAt: 0,
    usualMode: 0,
    modes: {},
    directories: {},
    skipped: {},
    index: '',
    watched: {},
    tracked: { stamp: '', names: [] },
    rulesChanged: false,
    files: 0,
    coveredBytes: 0,
    storedBytes,
  };
}

/** Returns whether they changed. */
function refreshInheritedRules(store: Store): boolean {
  const path = store.path('git', 'info', 'exclude');
  const rules = inheritedRules(store.root);

  if (existsSync(path) && readFileSync(path, 'utf8') === rules) {
    return false;
  }

  writeFileSync(path, rules);

  return true;
}

/** Call it under the store's lock. */
export async function takeSnapshot(store: Store, options: SnapshotOptions = {}): Promise<Snapshot> {
  const saved = store.read<State>(STATE_FILE);
  const blank = emptyState(saved?.storedBytes);
  const hasNewRules = options.startsTurn && (refreshInheritedRules(store) || saved?.rulesChanged);
  const isUsable = saved && existsSync(store.path('indexes', saved.index)) && !hasNewRules;
  const previous = isUsable ? saved : blank;
  const retryFrom =
    (state: State) =>
    (error: unknown): Promise<State> =>
      error instanceof GitMissing || isFullDisk(error) || options.signal?.aborted
        ? Promise.reject(error)
        : advance(store, state, options);

  // Git gives up when a file changes under it, and a damaged index is mended by starting afresh.
  const state = await advance(store, previous, options).catch(retryFrom(previous)).catch(retryFrom(blank));
  const { tree, takenAt, usualMode, modes, directories, skipped } = state;

  store.write(state, STATE_FILE);

  for (const index of store.list('indexes').filter((name) => name !== state.index)) {
    store.remove('indexes', index);
  }

  return { tree, takenAt, usualMode, modes, directories, skipped };
}

async function advance(store: Store, previous: State, options: SnapshotOptions): Promise<State> {
  const takenAt = Date.now();
  const indexName = crypto.randomUUID();
  const index = store.path('indexes', indexName);
  const isCatchingUp = Object.values(previous.skipped).some(({ reason }) => reason === 'limit');
  const intakeMs = store.limits.intakeMs * (isCatchingUp && !options.startsTurn ? CATCH_UP_SHARE : 1);
  const isPast = (share: number): boolean => {
    options.signal?.throwIfAborted();

    return Date.now() - takenAt >= intakeMs * share;
  };

  // Git replaces an index and never writes into it, so a link is as good as a copy.
  if (previous.index) {
    linkSync(store.path('indexes', previous.index), index);
  }

  const tracked = options.startsTurn ? await refreshTracked(store, previous) : previous.tracked;
  const forced = [...(options.forced ?? []), ...tracked.names].filter((name) => !store.isOffLimits(name));
  const survey = new Survey(store, previous, { index, forced, isLate: (): boolean => isPast(0.5) });

  await survey.run();

  const admitted = await updateIndex(store, index, survey, () => isPast(1));
  const taken = [...survey.changed, ...admitted];
  const touched = [...survey.dropped, ...taken.map(({ name }) => name)];
  const isUnchanged = touched.length === 0 && previous.tree !== '';
  const lostBytes = await totalSize(store, survey.lostBlobs);

  return {
    tree: isUnchanged ? previous.tree : await store.gitText(['write-tree', '--missing-ok'], { index }),
    takenAt,
    ...modesAfter(previous, touched, taken),
    directories: survey.directories,
    skipped: survey.skipped,
    index: isUnchanged ? previous.index : indexName,
    watched: watchedAfter(previous, { touched, taken, forced, takenAt }),
    tracked,
    rulesChanged: previous.rulesChanged || (previous.tree !== '' && touched.some(isIgnoreFile)),
    files: Math.max(0, previous.files + admitted.length - survey.lostBlobs.length),
    coveredBytes: Math.max(0, previous.coveredBytes + sizeOf(admitted) - lostBytes),
    storedBytes: previous.storedBytes + sizeOf(taken) + touched.length * DISK_BLOCK_BYTES,
  };
}

function sizeOf(files: readonly Found[]): number {
  return files.reduce((sum, { status }) => sum + status.size, 0);
}

async function refreshTracked(store: Store, { tracked }: State): Promise<State['tracked']> {
  const stamp = stampOf(statusAt(store.root, './.git/index'));

  return stamp === tracked.stamp ? tracked : { stamp, names: await findTrackedIgnored(store) };
}

function inBatches(files: readonly Found[]): Found[][] {
  const batches: Found[][] = [[]];
  let bytes = 0;

  for (const file of files) {
    if (bytes >= BATCH_BYTES || batches.at(-1)?.length === BATCH_FILES) {
      batches.push([]);
      bytes = 0;
    }

    batches.at(-1)?.push(file);
    bytes += file.status.size;
  }

  return batches;
}

/** Returns the new files that there was time for. */
async function updateIndex(
  store: Store,
  index: string,
  survey: Survey,
  isLate: () => boolean,
): Promise<Found[]> {
  async function update(flags: string[], names: Name[]): Promise<void> {
    if (names.length > 0) {
      const options = { index, workTree: store.root, input: joinFields(names) };

      await store.git(['update-index', ...flags, '-z', '--stdin'], options);
    }
  }

  const admitted: Found[] = [];

  await update(['--force-remove'], survey.dropped);

  for (const [position, batch] of inBatches(survey.fresh).entries()) {
    if (position > 0 && isLate()) {
      for (const { name } of batch) {
        survey.skipPartOf(parentOf(name));
      }
    } else {
      const names = [...(position === 0 ? survey.changed : []), ...batch].map(({ name }) => name);

      await update(['--add', '--remove', '--replace'], names);
      admitted.push(...batch);
    }
  }

  return admitted;
}
