/** Undo and redo: a preview first, then exactly what it showed. */
import { isDeepStrictEqual } from 'node:util';
import type { FileChange } from '../../protocol/receipt.ts';
import { closeAbandonedTurns, runningTurns } from './abandoned.ts';
import { type Change, changesFile, combine, stateAt } from './entries.ts';
import { isMidway, WRITING_FILE } from './leftovers.ts';
import { readable } from './names.ts';
import { tellNeighbours } from './neighbours.ts';
import { countLines } from './patch.ts';
import { type Conflict, Planner } from './plan.ts';
import { dropSecrets } from './pruning.ts';
import { readTurns, type TurnRecord } from './records.ts';
import type { Store } from './store.ts';
import { carryOut } from './writing.ts';

export interface Choices {
  /** A file in conflict is replaced. What it held is kept, and the next restore brings it back. */
  overwrite?: boolean;
  /** What changed while a background command ran counts as the turn's. */
  withBackground?: boolean;
}

/** Each turn is undone if it stands, and redone if it is undone. */
export interface Preview extends Choices {
  turns: TurnRecord[];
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
  /** The ids of the turns that are under way in this workspace, in any process. */
  running: string[];
}

/** Runs `work` under the store's lock, and lets go of the protected files that it saved for its own use. */
export function withStore<Result>(store: Store, work: () => Promise<Result>): Promise<Result> {
  return store.locked(async () => {
    const result = await work();

    await dropSecrets(store);

    return result;
  });
}

export function readHistory(store: Store): Promise<History> {
  return withStore(store, async () => {
    await closeAbandonedTurns(store);

    return { turns: readTurns(store), running: runningTurns(store) };
  });
}

/** `newer` wins where both name a path. */
function overlay(older: readonly Change[], newer: readonly Change[]): Change[] {
  return [...new Map([...older, ...newer].map((change) => [change.name, change])).values()];
}

/** A turn's changes as the last redo left them, if there was one. */
function asRedone(changes: readonly Change[], redo: readonly Change[]): Change[] {
  const earlierOnes = new Map(changes.map(({ name, earlier }) => [name, earlier]));

  return overlay(
    changes,
    redo.map((step) => ({ ...step, earlier: earlierOnes.get(step.name) })),
  );
}

/** Where an earlier try stopped halfway through a path, the reversal starts from what it left. */
function asLeftBy(store: Store, underway: readonly Change[], changes: readonly Change[]): Change[] {
  const begun = new Map(underway.map((step) => [step.name, step]));

  return changes.map((change) => {
    const step = begun.get(change.name);
    const now = step ? stateAt(store, change.name) : 'opaque';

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
  { overwrite = false, withBackground }: Choices,
): Promise<Pick<Preview, 'steps' | 'merged' | 'conflicts'>> {
  const planner = new Planner(store, overwrite);
  const steps: Change[][] = [];

  for (const { undone, changes, background, lastRestore, underway } of turns) {
    const standing = undone
      ? lastRestore
      : asRedone((withBackground && background?.changes) || changes, lastRestore);

    steps.push(await planner.reverse(asLeftBy(store, underway, standing)));
  }

  return { steps, merged: [...planner.merged], conflicts: planner.conflicts };
}

export function previewRestore(store: Store, turns: TurnRecord[], choices: Choices = {}): Promise<Preview> {
  return withStore(store, async () => {
    const planned = await plan(store, turns, choices);
    const net = combine(planned.steps.flat());
    const folders = net.filter((change) => !changesFile(change));

    return {
      ...planned,
      turns,
      ...choices,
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
  return withStore(store, async () => {
    const { turns } = preview;
    const saved = readTurns(store);
    const isCurrent = (turn: TurnRecord): boolean => saved.some((other) => isDeepStrictEqual(other, turn));

    if (!turns.every(isCurrent)) {
      return 'outdated';
    }

    const { steps, conflicts } = await plan(store, turns, preview);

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

      tellNeighbours(store, steps[position] ?? []);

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
