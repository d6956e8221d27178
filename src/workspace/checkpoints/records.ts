/** The turns that the store remembers, one file each. */
import { statSync } from 'node:fs';
import { isFullDisk } from '../full-disk.ts';
import { type Change, hasContent, statusAt } from './entries.ts';
import { tidyAfterKilledRestore, tidyBeside } from './leftovers.ts';
import { compareTurn, type TurnStart } from './outcome.ts';
import { takeSnapshot } from './snapshot.ts';
import type { Snapshot } from './state.ts';
import type { Store } from './store.ts';

/** A running turn touches its file this often, which dates a crash. */
export const HEARTBEAT_MS = 500;

/** Room for a late heartbeat, and for a command to be stopped after the crash. */
const CRASH_MARGIN_MS = 4 * HEARTBEAT_MS;

/** A claim can outlive its process when the process id is used again, where there is no `/proc`. */
const LONGEST_SILENCE_MS = 120_000;

const MAX_UNCOVERED_LINES = 20;

const CUT_SHORT =
  'This turn was cut short. Files that you deleted since, or changed within two seconds of that, count as its work.';
const OVERLAPPED = "Another Banana worked here during this turn, and its changes count as this turn's.";

export interface TurnLabel {
  /** Sorts by age. */
  id: string;
  chatId: string;
  /** The start of the user's message. */
  title: string;
}

/** In `open/`, from before a turn's first change until its end. */
export interface OpenTurn extends TurnLabel, TurnStart {
  uncovered: string[];
}

/** In `turns/`. */
export interface TurnRecord extends TurnLabel {
  changes: Change[];
  uncovered: string[];
  cautions: string[];
  /** While it is undone: its place in the order of undoing. */
  undone?: number;
  /** What the latest undo or redo did. The next one reverses exactly that. */
  lastRestore: Change[];
  /** What an undo or redo that has not finished set out to do. */
  underway: Change[];
}

export function readAll<Turn extends TurnLabel>(store: Store, folder: 'open' | 'turns'): Turn[] {
  return store.list(folder).flatMap((id) => store.read<Turn>(folder, id) ?? []);
}

function shortened(lines: string[]): string[] {
  const rest = lines.length - MAX_UNCOVERED_LINES;

  return rest > 1 ? [...lines.slice(0, MAX_UNCOVERED_LINES), `${rest} more`] : lines;
}

function wasOverlapped(store: Store, { id, before, ranCommand }: OpenTurn): boolean {
  const isRecent = (other: string): boolean => statSync(store.path('turns', other)).mtimeMs > before.takenAt;

  return (
    ranCommand && (store.list('open').some((other) => other !== id) || store.list('turns').some(isRecent))
  );
}

/** Keeps a record if the turn changed something. `diedAt` is for a turn that never reached its end. */
export async function closeTurn(
  store: Store,
  turn: OpenTurn,
  after: Snapshot,
  diedAt?: number,
): Promise<TurnRecord> {
  const { id, chatId, title } = turn;
  const { changes, uncovered } = await compareTurn(store, turn, after);
  const isDoubtful = (change: Change): boolean =>
    diedAt !== undefined &&
    hasContent(change.after) &&
    (statusAt(store.root, change.name)?.ctimeMs ?? 0) > diedAt + CRASH_MARGIN_MS;
  const record: TurnRecord = {
    id,
    chatId,
    title,
    changes: changes.map((change) => (isDoubtful(change) ? { ...change, doubtful: true } : change)),
    uncovered: shortened([...turn.uncovered, ...uncovered]),
    cautions: [
      ...(diedAt === undefined ? [] : [CUT_SHORT]),
      ...(wasOverlapped(store, turn) ? [OVERLAPPED] : []),
    ],
    lastRestore: [],
    underway: [],
  };

  // The chat of a turn that died still names it, and must not take it for pruned.
  if (changes.length > 0 || diedAt !== undefined) {
    store.write(record, 'turns', id);
  }

  store.remove('open', id);

  return record;
}

/** Closes the turns whose process has died, taking the files as they are now for their end. */
export async function closeAbandonedTurns(store: Store): Promise<void> {
  tidyAfterKilledRestore(store);

  for (const id of store.list('open')) {
    const diedAt = statSync(store.path('open', id)).mtimeMs;
    const release = store.claim(id);

    release?.();

    if (!release && Date.now() - diedAt < LONGEST_SILENCE_MS) {
      continue;
    }

    const turn = store.read<OpenTurn>('open', id);
    const written = Object.keys(turn?.images ?? {});

    tidyBeside(store, written);

    const after = await takeSnapshot(store, { forced: written });

    try {
      if (turn) {
        await closeTurn(store, turn, after, diedAt);
      }
    } catch (error) {
      // A damaged one must not stand in the way of every later turn. One that only lacks room can wait.
      if (!isFullDisk(error)) {
        store.remove('open', id);
      }

      throw error;
    }

    store.remove('open', id);
  }
}
