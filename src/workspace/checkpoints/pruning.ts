/** Keeps the store within its quota, by forgetting the oldest turns. */
import { hasContent, type Sighting } from './entries.ts';
import { type OpenTurn, readAll, type TurnRecord } from './records.ts';
import { STATE_FILE, type State } from './state.ts';
import type { Store } from './store.ts';

/** Pruning goes this far below a limit, so that it is not needed again at once. */
const HEADROOM = 0.8;

function blobsOf(entries: Sighting[]): string[] {
  return entries.flatMap((entry) => (entry !== 'opaque' && hasContent(entry) ? entry.blob : []));
}

/** Deletes every object that no turn and no snapshot in use needs. Returns the size of the rest. */
async function sweep(store: Store, state: State): Promise<number> {
  const open = readAll<OpenTurn>(store, 'open');
  const changes = readAll<TurnRecord>(store, 'turns').flatMap((turn) =>
    turn.changes.concat(turn.lastRestore, turn.underway),
  );
  const blobs = blobsOf([
    ...changes.flatMap(({ before, after }) => [before, after]),
    ...open.flatMap(({ images }) => Object.values(images)),
  ]);
  const trees = [state.tree, ...open.map(({ before }) => before.tree)];
  const listing = [
    ...[...new Set(blobs)].map((blob) => `100644 blob ${blob}\t${blob}\n`),
    ...[...new Set(trees)].map((tree) => `040000 tree ${tree}\t${tree}\n`),
  ];
  const keep = await store.gitText(['mktree', '--missing'], { input: listing.join('') });

  await store.git(['prune', '--expire=now', keep]);

  const [, kilobytes] = /^size: (\d+)$/m.exec(await store.gitText(['count-objects', '-v'])) ?? [];

  return Number(kilobytes) * 1024;
}

/** The newest turn always stays. Call it under the store's lock. */
export async function prune(store: Store): Promise<void> {
  const { storeBytes, turns } = store.limits;
  const state = store.read<State>(STATE_FILE);
  const ids = store.list('turns');

  function forgetAllBut(count: number): void {
    for (const id of ids.splice(0, ids.length - Math.max(1, Math.floor(count)))) {
      store.remove('turns', id);
    }
  }

  if (!state || (state.storedBytes <= storeBytes && ids.length <= turns)) {
    return;
  }

  if (ids.length > turns) {
    forgetAllBut(turns * HEADROOM);
  }

  let storedBytes = await sweep(store, state);

  while (storedBytes > storeBytes * HEADROOM && ids.length > 1) {
    forgetAllBut(ids.length * HEADROOM);
    storedBytes = await sweep(store, state);
  }

  store.write({ ...state, storedBytes }, STATE_FILE);
}
