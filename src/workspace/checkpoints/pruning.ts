/** Keeps the store within its quota, by forgetting the oldest turns, and free of secrets that no undo needs. */
import { runningTurns } from './abandoned.ts';
import { BASELINE_FILE, readBaseline, saveBaseline } from './baseline.ts';
import { hasContent, layersOf } from './entries.ts';
import { readStoredBytes, saveStoredBytes } from './migration.ts';
import { keepInPacks } from './packing.ts';
import { readTurns } from './records.ts';
import { keepOnlySecrets, readSecrets } from './secrets.ts';
import type { Store } from './store.ts';

/** Pruning goes this far below a limit, so that it is not needed again at once. */
const HEADROOM = 0.8;

function blobsOfTurns(store: Store): Set<string> {
  const changes = readTurns(store).flatMap((turn) =>
    layersOf(turn.changes.concat(turn.background?.changes ?? [], turn.lastRestore, turn.underway)).flat(),
  );
  const entries = changes.flatMap(({ before, after }) => [before, after]).filter(hasContent);

  return new Set(entries.map(({ blob }) => blob));
}

/** Deletes every object that no turn and no baseline needs. Returns the size of the rest. */
async function sweep(store: Store): Promise<number> {
  const current = [...readBaseline(store, BASELINE_FILE).files.values()].flatMap(
    ({ entry, isBorrowed }) => (!isBorrowed && entry?.blob) || [],
  );
  const needed = new Set([...blobsOfTurns(store), ...current]);
  const listing = [...needed].map((blob) => `100644 blob ${blob}\t${blob}\n`);
  const keep = await store.gitText(['mktree', '--missing'], { input: listing.join('') });

  await store.git(['prune', '--expire=now', keep]);
  await keepInPacks(store, (blob) => needed.has(blob));

  const sizes = (await store.gitText(['count-objects', '-v'])).matchAll(/^size(?:-pack)?: (\d+)$/gm);

  return [...sizes].reduce((sum, [, kilobytes]) => sum + Number(kilobytes) * 1024, 0);
}

/** A running turn may need any of them, and does this itself when it ends. Call it under the store's lock. */
export async function dropSecrets(store: Store): Promise<void> {
  const secrets = readSecrets(store);
  const needed = secrets.size > 0 && runningTurns(store).length === 0 ? blobsOfTurns(store) : secrets;

  if ([...secrets].every((blob) => needed.has(blob))) {
    return;
  }

  const baseline = readBaseline(store, BASELINE_FILE);

  // Another file may have the same content, and then has to be saved anew.
  if ([...baseline.files.values()].some(({ entry }) => entry && secrets.has(entry.blob))) {
    saveBaseline(store, baseline);
  }

  await keepOnlySecrets(store, needed);
}

/** The newest turn always stays. While any turn runs, this is left to that one. Call it under the store's lock. */
export async function prune(store: Store): Promise<void> {
  const { storeBytes, turns } = store.limits;
  const ids = store.list('turns');
  let storedBytes = readStoredBytes(store) + store.addedBytes;

  function forgetAllBut(count: number): void {
    for (const id of ids.splice(0, ids.length - Math.max(1, Math.floor(count)))) {
      store.remove('turns', id);
    }
  }

  if ((storedBytes > storeBytes || ids.length > turns) && runningTurns(store).length === 0) {
    if (ids.length > turns) {
      forgetAllBut(turns * HEADROOM);
    }

    storedBytes = await sweep(store);

    while (storedBytes > storeBytes * HEADROOM && ids.length > 1) {
      forgetAllBut(ids.length * HEADROOM);
      storedBytes = await sweep(store);
    }
  }

  await dropSecrets(store);
  saveStoredBytes(store, storedBytes);
  store.addedBytes = 0;
}
