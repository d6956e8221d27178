/**
 * The store's version. Version 1, of Banana 0.1.0, kept its snapshot in a git index and a running turn in `open/`.
 * Its objects and its finished turns are read as they are.
 */
import { existsSync, statSync } from 'node:fs';
import { BananaError } from '../../protocol/errors.ts';
import { BASELINE_FILE } from './baseline.ts';
import { type Change, directoryEntry, type Entry } from './entries.ts';
import { ancestorsOf, type Name, ROOT } from './names.ts';
import { listTree } from './objects.ts';
import { type Images, newTally, type Remains, type TurnLabel } from './running.ts';
import type { Seen } from './state.ts';
import type { Store } from './store.ts';

const VERSION = 2;
const FORMAT_FILE = 'format.json';
const OLD_CRASH_MARGIN_MS = 2000;

interface Format {
  version: number;
  /** An estimate of the objects' size, made exact by pruning. */
  storedBytes: number;
}

interface OldOpenTurn extends TurnLabel {
  before: {
    tree: string;
    takenAt: number;
    /** `modes` lists the files whose mode does not follow from `usualMode`. */
    usualMode: number;
    modes: Record<Name, number>;
    directories: Record<Name, number>;
    skipped: Record<Name, { reason: 'size' | 'unreadable' | 'limit'; stamp: string }>;
  };
  images: Images;
  ranCommand: boolean;
  uncovered: string[];
}

export function readStoredBytes(store: Store): number {
  return store.read<Format>(FORMAT_FILE)?.storedBytes ?? 0;
}

export function saveStoredBytes(store: Store, storedBytes: number): void {
  store.write({ version: VERSION, storedBytes }, FORMAT_FILE);
}

/** Call it under the store's lock. It runs again whenever 0.1.0 has used the store since. */
export function migrate(store: Store): void {
  if ((store.read<Format>(FORMAT_FILE)?.version ?? VERSION) > VERSION) {
    throw new BananaError('storage', `${store.path()} was saved by a newer Banana. Update to use it.`);
  }

  if (existsSync(store.path('state.json'))) {
    // That makes the next pruning sweep the store, and the old snapshot's protected files with it.
    saveStoredBytes(store, Number.MAX_SAFE_INTEGER);

    for (const name of [
      BASELINE_FILE,
      ...store.list('indexes').map((index) => `indexes/${index}`),
      'state.json',
    ]) {
      store.remove(name);
    }
  }
}

async function filesOf(store: Store, { before, images }: OldOpenTurn): Promise<Map<Name, Seen>> {
  const { tree, usualMode, modes, directories, skipped } = before;
  const files = new Map<Name, Seen>();
  const put = (name: Name, entry: Entry): unknown => files.set(name, { stamp: '', entry });

  for (const [name, { gitMode, blob }] of await listTree(store, tree)) {
    const mode = modes[name] ?? (gitMode === '100755' ? usualMode | ((usualMode & 0o444) >> 2) : usualMode);

    put(name, gitMode === '120000' ? { kind: 'link', blob, mode: 0 } : { kind: 'file', blob, mode });
  }

  for (const [name, mode] of Object.entries(directories)) {
    put(name, directoryEntry(mode));
  }

  for (const [name, { reason, stamp }] of Object.entries(skipped)) {
    if (reason !== 'limit') {
      files.set(name, { stamp, skip: reason });
    }
  }

  for (const [name, image] of Object.entries(images)) {
    if (image && image !== 'opaque' && !files.has(name)) {
      put(name, image);
    }
  }

  return files;
}

/** A turn that 0.1.0 left open, and which of the differences from its snapshot count as its work. */
export async function readOldRemains(
  store: Store,
  id: string,
): Promise<{ remains: Remains; counts(change: Change): boolean } | undefined> {
  const turn = store.read<OldOpenTurn>('open', id);

  if (!turn) {
    return undefined;
  }

  const { chatId, title, before, images, ranCommand, uncovered } = turn;
  const tally = {
    ...newTally({ id, chatId, title }),
    uncovered,
    written: Object.keys(images),
    scope: { top: store.root, tracked: { stamp: '', names: [] } },
    pending: ranCommand ? { images: {}, commands: { since: before.takenAt, targets: [] } } : { images },
  };
  const endedAt = statSync(store.path('open', id)).mtimeMs + OLD_CRASH_MARGIN_MS;

  // That snapshot held no ignored file, and might have been cut off at a limit.
  const wasUnseen = ({ name, isIgnored }: Change): boolean =>
    isIgnored || [ROOT, ...ancestorsOf(name)].some((folder) => folder in before.skipped);

  return {
    remains: { tally, files: await filesOf(store, turn), endedAt },
    counts: (change: Change): boolean =>
      change.before !== null || change.name in images || !wasUnseen(change),
  };
}
