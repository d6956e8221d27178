/** Closes the turns that never reached their end, since their process died or their disk was full. */
import { join } from 'node:path';
import { isFullDisk } from '../../platform/full-disk.ts';
import { isWithin } from '../../platform/paths.ts';
import { keepBorrowed } from './borrowing.ts';
import { compare, type Difference } from './comparison.ts';
import { type Change, hasContent, statusAt } from './entries.ts';
import { compareImages } from './images.ts';
import { tidyAfterKilledRestore, tidyBeside } from './leftovers.ts';
import { migrate, readOldRemains } from './migration.ts';
import { readable } from './names.ts';
import { Inbox } from './neighbours.ts';
import { recordOf, type TurnRecord } from './records.ts';
import { addLine, lastSignOf, type Remains, readRemains } from './running.ts';
import { takeSnapshot } from './snapshot.ts';
import type { Store } from './store.ts';
import { TooManyFiles } from './survey.ts';

/** A command outlives a crash by a moment, until it is stopped. This is for the files that it names. */
const DYING_MS = 1000;

/** A claim can outlive its process when the process id is used again, where there is no `/proc`. */
const LONGEST_SILENCE_MS = 120_000;

const CUT_SHORT = 'This turn was cut short during a command. Files that you deleted since count as its work.';

async function workOfCommands(store: Store, { tally, files }: Remains): Promise<Difference> {
  const { scope, written, pending } = tally;

  if (!scope || !pending.commands) {
    return { changes: [], uncovered: [] };
  }

  const forced = new Set([...scope.tracked.names, ...written]);
  const now = await takeSnapshot(store, { previous: files, top: scope.top, forced }).catch(
    (error: unknown) => (error instanceof TooManyFiles ? undefined : Promise.reject(error)),
  );

  if (!now) {
    return { changes: [], uncovered: ['the work of the last command (it left too many files to record)'] };
  }

  const difference = compare(store, { takenAt: pending.commands.since, files, forced }, now);
  const { changes, uncovered } = await keepBorrowed(store, tally.id, files, difference);
  const { own } = await new Inbox(store, tally.id).ownShareOf(
    changes.filter(({ name }) => !(name in pending.images)),
  );

  return { changes: own, uncovered };
}

/** Takes the files as they are now for the end of the calls that were under way. Call it under the store's lock. */
export async function closeRemains(
  store: Store,
  remains: Remains,
  counts: (change: Change) => boolean = () => true,
): Promise<TurnRecord> {
  const { tally, endedAt } = remains;
  const { images, commands } = tally.pending;

  function isDoubtful({ name, after }: Change): boolean {
    const isNamed = commands?.targets.some((target) => isWithin(target, join(store.root, readable(name))));

    return (
      hasContent(after) && (statusAt(store.root, name)?.ctimeMs ?? 0) >= endedAt + (isNamed ? DYING_MS : 0)
    );
  }

  tidyBeside(store, Object.keys(images));

  for (const { changes, uncovered } of [await workOfCommands(store, remains), compareImages(store, images)]) {
    const steps = changes
      .filter(counts)
      .map((change): Change => (isDoubtful(change) ? { ...change, doubtful: true } : change));

    addLine(tally, { steps, uncovered });
  }

  const record = await recordOf(store, tally, commands ? [CUT_SHORT] : []);

  // Even with no change: its chat still names it, and must not take it for pruned.
  store.write(record, 'turns', tally.id);
  new Inbox(store, tally.id).close();

  return record;
}

function isDead(store: Store, id: string): boolean {
  const release = store.claim(id);

  release?.();

  return release !== undefined;
}

async function closeTurn(store: Store, folder: 'running' | 'open', id: string): Promise<void> {
  try {
    // A crash may have come between the writing of its record and the removal of its folder.
    if (!store.read('turns', id)) {
      const old = folder === 'open' ? await readOldRemains(store, id) : undefined;

      await closeRemains(store, old?.remains ?? readRemains(store, id), old?.counts);
    }
  } catch (error) {
    // A damaged one must not stand in the way of every later turn. One that only lacks room can wait.
    if (!isFullDisk(error)) {
      store.remove(folder, id);
    }

    throw error;
  }

  store.remove(folder, id);
}

/** Every use of the store's turns begins with this, under its lock. */
export async function closeAbandonedTurns(store: Store): Promise<void> {
  migrate(store);
  tidyAfterKilledRestore(store);

  for (const folder of ['open', 'running'] as const) {
    for (const id of store.list(folder)) {
      const isSilent = folder === 'running' && Date.now() - lastSignOf(store, id) > LONGEST_SILENCE_MS;

      if (isSilent || isDead(store, id)) {
        await closeTurn(store, folder, id);
      }
    }
  }
}

/** For a living turn, before each change: the last call of one that died is judged by the files as it left them. */
export async function closeDeadNeighbours(store: Store, ownId: string): Promise<void> {
  if (store.list('running').every((id) => id === ownId)) {
    return;
  }

  await store.locked(async () => {
    for (const id of store.list('running').filter((other) => isDead(store, other))) {
      await closeTurn(store, 'running', id);
    }
  });
}

/** The ids of the turns that are under way in any process, once the abandoned ones are closed. */
export function runningTurns(store: Store): string[] {
  return [...store.list('open'), ...store.list('running')];
}
