/** Records the workspace as it is now. However long that takes, it ends whole or not at all. */
import { setImmediate as nextTick } from 'node:timers/promises';
import { isFullDisk } from '../../platform/full-disk.ts';
import type { Lender } from './borrowing.ts';
import { fileEntry, readEntry, statusAt } from './entries.ts';
import { Hasher } from './hashing.ts';
import { isAbove } from './names.ts';
import { saveBlob } from './objects.ts';
import { isWellBefore, type Seen, type Snapshot } from './state.ts';
import type { Store } from './store.ts';
import { type Found, Survey, type SurveyRequest, TooManyFiles } from './survey.ts';

/** The work is synchronous, which is much the quickest. The screen and Ctrl-C get their turn this often. */
const SLICE_MS = 25;

export interface Watching {
  signal?: AbortSignal;
  onProgress?(savedFiles: number, files: number): void;
}

export type SnapshotRequest = Omit<SurveyRequest, 'pause' | 'onUnread'> & Watching & { lender?: Lender };

function pauser(signal: AbortSignal | undefined): SurveyRequest['pause'] {
  let sliceEnd = Date.now() + SLICE_MS;

  async function pause(): Promise<void> {
    await nextTick();
    signal?.throwIfAborted();
    sliceEnd = Date.now() + SLICE_MS;
  }

  return () => (Date.now() < sliceEnd ? undefined : pause());
}

/** Where there is no room for all: what was covered stays so, then come the workspace's own files. */
function byPriority(unread: readonly Found[], previous: Snapshot['files']): Found[] {
  const covered: Found[] = [];
  const own: Found[] = [];
  const others: Found[] = [];

  for (const file of unread) {
    const { name, isIgnored } = file;

    (previous.get(name)?.entry ? covered : isIgnored || isAbove(name) ? others : own).push(file);
  }

  return covered.concat(own, others);
}

/** Undefined for a file that has gone since the survey. */
function saveFile(store: Store, file: Found, known: Seen | undefined, lender?: Lender): Seen | undefined {
  const { name, stamp, blob } = file;
  const canBorrow = (id: string): boolean => lender?.has(id) === true && !store.isProtected(name);

  if (blob && canBorrow(blob)) {
    return { stamp, entry: fileEntry(file, blob), isBorrowed: true };
  }

  const read = readEntry(store.root, name, file);

  if (!read) {
    return statusAt(store.root, name) && { stamp, skip: 'unreadable' };
  }

  const { entry, bytes } = read;
  const isKnown = entry.blob === known?.entry?.blob;

  if (isKnown ? known.isBorrowed : canBorrow(entry.blob)) {
    return { stamp, entry, isBorrowed: true };
  }

  if (!isKnown) {
    saveBlob(store, name, bytes, entry.blob);
  }

  return { stamp, entry };
}

async function attempt(store: Store, request: SnapshotRequest): Promise<Snapshot> {
  const hasher = request.lender && new Hasher(store, request.lender);

  try {
    return await record(store, request, hasher);
  } finally {
    hasher?.stop();
  }
}

async function record(store: Store, request: SnapshotRequest, hasher?: Hasher): Promise<Snapshot> {
  const { previous, forced, signal, onProgress, hasNewRules } = request;
  const takenAt = Date.now();
  const pause = pauser(signal);
  const survey = new Survey(store, { ...request, pause, onUnread: (file): void => hasher?.add(file) });

  await survey.run();

  const { files, unread } = survey;
  const lender = unread.length > store.limits.copiedFiles ? request.lender : undefined;
  let { bytes } = survey;
  let done = 0;

  if (lender) {
    hasher?.flush();
  }

  for (const file of byPriority(unread, previous)) {
    const { name, stamp, size, ctimeMs, isIgnored } = file;
    const known = previous.get(name);
    const fits = known?.entry || forced.has(name) || bytes + size <= store.limits.coveredBytes;
    const wait = pause() ?? file.hashing;

    if (wait) {
      await wait;
    }

    // With new rules each file is saved again, since it may now be a protected one.
    const seen: Seen | undefined = fits
      ? saveFile(store, file, hasNewRules ? undefined : known, lender)
      : { stamp, skip: 'limit' };

    if (seen?.entry && !isWellBefore(ctimeMs, takenAt)) {
      seen.isRecent = true;
    }

    if (seen) {
      const isAsKnown = seen.skip && seen.skip === known?.skip && seen.stamp === known.stamp && !hasNewRules;

      files.set(name, isAsKnown ? known : isIgnored ? { ...seen, isIgnored } : seen);
      bytes += seen.entry ? size : 0;
    }

    done += 1;
    onProgress?.(done, unread.length);
  }

  return { takenAt, files, forced };
}

export async function takeSnapshot(store: Store, request: SnapshotRequest): Promise<Snapshot> {
  try {
    return await attempt(store, request);
  } catch (error) {
    if (error instanceof TooManyFiles || isFullDisk(error) || request.signal?.aborted) {
      throw error;
    }

    // Git gives up when a folder turns into a link under it.
    return attempt(store, request);
  }
}
