/** Undo and redo: a preview first, then exactly what it showed. */
import { isDeepStrictEqual } from 'node:util';
import type { FileChange } from '../../protocol/receipt.ts';
import { type Change, combine, hasContent, sight } from './entries.ts';
import { isMidway, WRITING_FILE } from './leftovers.ts';
import { readable } from './names.ts';
import { countLines } from './patch.ts';
import { type Conflict, Planner } from './plan.ts';
import { closeAbandonedTurns, readAll, type TurnRecord } from './records.ts';
import type { Store } from './store.ts';
import { carryOut } from './writing.ts';

/** Each turn is undone if it stands, and redone if it is undone. */
export interface Preview {
  turns: TurnRecord[];
  overwrite: boolean;
  /** For each turn. */
  steps: Change[][];
  files: FileChange[];
  /** The directories that change. */
  folders: string[];
  merged: string[];
  conflicts: Conflict[];
}

export interface History {
  /** Oldest first. */
  turns: TurnRecord[];
  /** Whether a turn is under way in this workspace, in any process. */
  isBusy: boolean;
}

export function readHistory(store: Store): Promise<History> {
  return store.locked(async () => {
    await closeAbandonedTurns(store);

    return { turns: readAll<TurnRecord>(store, 'turns'), isBusy: store.list('open').length > 0 };
  });
}

/** `newer` wins where both name a path. */
function overlay(older: readonly Change[], newer: readonly Change[]): Change[] {
  return [...new Map([...older, ...newer].map((change) => [change.name, change])).values()];
}

/** Where an earlier try stopped halfway through a path, the reversal starts from what it left. */
function asLeftBy(store: Store, underway: readonly Change[], changes: readonly Change[]): Change[] {
  const begun = new Map(underway.map((step) => [step.name, step]));

  return changes.map((change) => {
    const step = begun.get(change.name);
    const now = step ? sight(store, change.name) : 'opaque';

    return step && isMidway(step, now) ? { ...change, after: now } : change;
  });
}

/** The steps of all tries as one, with no halfway state for the next restore to go back to. */
function joinTries(underway: readonly Change[], steps: readonly Change[]): Change[] {
  const begun = new Map(underway.map((step) => [step.name, step]));

  return overlay(
    underway,
    steps.map((step) => {
      const earlier = begun.get(step.name);

      return earlier && isMidway(earlier, step.before) ? { ...step, before: earlier.before } : step;
    }),
  );
}

async function plan(
  store: Store,
  turns: TurnRecord[],
  overwrite: boolean,
): Promise<Pick<Preview, 'steps' | 'merged' | 'conflicts'>> {
  const planner = new Planner(store, overwrite);
  const steps: Change[][] = [];

  for (const { undone, changes, lastRestore, underway } of turns) {
    const standing = undone ? lastRestore : overlay(changes, lastRestore);

    steps.push(await planner.reverse(asLeftBy(store, underway, standing)));
  }

  return { steps, merged: [...planner.merged], conflicts: planner.conflicts };
}

/** With `overwrite`, a file in conflict is replaced. What it held is kept, and the next restore brings it back. */
export function previewRestore(store: Store, turns: TurnRecord[], overwrite = false): Promise<Preview> {
  return store.locked(async () => {
    const planned = await plan(store, turns, overwrite);
    const net = combine(planned.steps.flat());
    const folders = net.filter(({ before, after }) => !hasContent(before) && !hasContent(after));

    return {
      ...planned,
      turns,
      overwrite,
      files: await countLines(store, net),
      folders: folders.map(({ name }) => readable(name)),
    };
  });
}

/**
 * Resolves to `outdated`, having changed nothing, when the preview no longer holds. Otherwise resolves to
 * what could not be written. A turn with such failures stays as it was, so that it can be tried again.
 */
export function restore(store: Store, preview: Preview): Promise<'outdated' | string[]> {
  return store.locked(async () => {
    const { turns, overwrite } = preview;
    const saved = readAll<TurnRecord>(store, 'turns');
    const isCurrent = (turn: TurnRecord): boolean => saved.some((other) => isDeepStrictEqual(other, turn));

    if (!turns.every(isCurrent)) {
      return 'outdated';
    }

    const { steps, conflicts } = await plan(store, turns, overwrite);

    if (!isDeepStrictEqual([steps, conflicts], [preview.steps, preview.conflicts])) {
      return 'outdated';
    }

    const lastUndone = Math.max(0, ...saved.map(({ undone }) => undone ?? 0));

    for (const [position, turn] of turns.entries()) {
      const underway = joinTries(turn.underway, steps[position] ?? []);

      store.write({ ...turn, underway }, 'turns', turn.id);
      store.write(
        underway.map(({ name }) => name),
        WRITING_FILE,
      );

      const failures = await carryOut(store, steps[position] ?? []);
      const undone = turn.undone ? undefined : lastUndone + position + 1;

      store.remove(WRITING_FILE);

      if (failures.length > 0) {
        return failures;
      }

      store.write({ ...turn, undone, lastRestore: underway, underway: [] }, 'turns', turn.id);
    }

    return [];
  });
}
