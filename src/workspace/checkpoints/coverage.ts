/** Which files an undo of the running turn would put back as the turn found them. */
import { childrenOf, statusAt } from './entries.ts';
import { type Name, nameOf, ROOT, readable } from './names.ts';
import { listTree } from './objects.ts';
import { compareTurn, type TurnStart } from './outcome.ts';
import type { Snapshot } from './state.ts';
import type { Store } from './store.ts';

/** Paths are relative to the workspace, or absolute outside it. One that does not exist is in neither list. */
export interface Coverage {
  covered: string[];
  /** A directory of which nothing is covered is one item, ending in a slash. */
  uncovered: string[];
}

/** The files in `now` that the turn either found or made. One that only came into view cannot be restored. */
async function filesOfTurn(store: Store, start: TurnStart, now: Snapshot): Promise<Set<Name>> {
  const found = await listTree(store, start.before.tree);
  const made = new Set((await compareTurn(store, start, now)).changes.map(({ name }) => name));
  const present = [...(await listTree(store, now.tree)).keys()];

  return new Set(present.filter((name) => found.has(name) || made.has(name)));
}

export async function findCoverage(
  store: Store,
  start: TurnStart,
  snapshot: Snapshot,
  paths: readonly string[],
): Promise<Coverage> {
  const files = await filesOfTurn(store, start, snapshot);
  const covered = new Set<string>();
  const uncovered = new Set<string>();

  function visit(name: Name): void {
    if (files.has(name)) {
      covered.add(readable(name));

      return;
    }

    const children = name === ROOT || name in snapshot.directories ? childrenOf(store.root, name) : undefined;
    const status = children ? undefined : statusAt(store.root, name);

    children?.forEach(visit);

    if (status) {
      uncovered.add(readable(name) + (status.isDirectory() ? '/' : ''));
    }
  }

  for (const path of paths) {
    const name = nameOf(store.root, path);

    if (name !== undefined) {
      visit(name);
    } else if (statusAt(path, ROOT)) {
      uncovered.add(path);
    }
  }

  return { covered: [...covered].sort(), uncovered: [...uncovered].sort() };
}
