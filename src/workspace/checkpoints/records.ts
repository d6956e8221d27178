/** The turns that the store remembers, one file each. */
import { type Change, changesFile } from './entries.ts';
import { joinChanges } from './joining.ts';
import { readable } from './names.ts';
import type { Tally, TurnLabel } from './running.ts';
import type { Store } from './store.ts';

const MAX_UNCOVERED_LINES = 20;

const SHARED =
  "A command of another chat ran at the same time as this turn's, and may have made some of these changes.";

/** In `turns/`. */
export interface TurnRecord extends TurnLabel {
  changes: Change[];
  /**
   * What changed between the turn's calls while a background command ran, which may be the user's work: its
   * paths, and `changes` with that counted in. It is undone only if the user says so.
   */
  background?: { paths: string[]; changes: Change[] };
  uncovered: string[];
  cautions: string[];
  /** It is no turn, but what the user reverted in `/diff`. */
  isRevert?: true;
  /** While it is undone: its place in the order of undoing. */
  undone?: number;
  /** What the latest undo or redo did. The next one reverses exactly that. */
  lastRestore: Change[];
  /** What an undo or redo that has not finished set out to do. */
  underway: Change[];
}

export function readTurns(store: Store): TurnRecord[] {
  return store.list('turns').flatMap((id) => store.read<TurnRecord>('turns', id) ?? []);
}

/** Whether undo should stop at this turn, if only to say what it cannot restore. */
export function changedAnything({ changes, background, uncovered }: TurnRecord): boolean {
  return changes.length + uncovered.length > 0 || background !== undefined;
}

export function shortened(lines: string[]): string[] {
  const rest = lines.length - MAX_UNCOVERED_LINES;

  return rest > 1 ? [...lines.slice(0, MAX_UNCOVERED_LINES), `${rest} more`] : lines;
}

/** Call it under the store's lock. */
export function ownChangesOf(store: Store, { steps }: Tally): Promise<Change[]> {
  return joinChanges(
    store,
    steps.filter(({ isUnsure }) => !isUnsure),
  );
}

async function backgroundOf(store: Store, { steps }: Tally): Promise<TurnRecord['background']> {
  const unsure = steps.filter((step) => step.isUnsure && changesFile(step));
  const paths = [...new Set(unsure.map(({ name }) => readable(name)))];
  const all = steps.map(({ isUnsure: _, ...change }) => change);

  return paths.length > 0 ? { paths, changes: await joinChanges(store, all) } : undefined;
}

/** Call it under the store's lock. */
export async function recordOf(store: Store, tally: Tally, cautions: string[] = []): Promise<TurnRecord> {
  const { id, chatId, title, uncovered, isShared } = tally;

  return {
    id,
    chatId,
    title,
    changes: await ownChangesOf(store, tally),
    background: await backgroundOf(store, tally),
    uncovered: shortened(uncovered),
    cautions: isShared ? [...cautions, SHARED] : cautions,
    lastRestore: [],
    underway: [],
  };
}
