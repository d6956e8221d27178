/** Joins what a turn's calls did to each path, leaving out what others did to it between them. */
import { type Change, isSame, layersOf, sortByName, span } from './entries.ts';
import { merge } from './merge.ts';
import type { Name } from './names.ts';
import type { Store } from './store.ts';

/**
 * With another's edit in between, `first` is taken back out of the file as `second` found it. The result then
 * starts from a file that holds that edit and none of the turn's.
 */
async function joinTwo(store: Store, first: Change, second: Change): Promise<Change> {
  if (isSame(first.after, second.before) || isSame(first.before, second.before)) {
    return span(first, second);
  }

  const result = await merge(store, first.name, second.before, first.after, first.before);

  return 'entry' in result ? { ...span(first, second), before: result.entry } : { ...second, earlier: first };
}

function withoutIdle({ earlier, ...change }: Change): Change | undefined {
  const rest = earlier && withoutIdle(earlier);

  return isSame(change.before, change.after) ? rest : { ...change, ...(rest && { earlier: rest }) };
}

/** Takes changes oldest first, and returns one for each path. Call it under the store's lock. */
export async function joinChanges(store: Store, changes: readonly Change[]): Promise<Change[]> {
  const joined = new Map<Name, Change>();

  for (const change of changes.flatMap((latest) => layersOf([latest]).flat().reverse())) {
    const sofar = joined.get(change.name);

    joined.set(change.name, sofar ? await joinTwo(store, sofar, change) : change);
  }

  return sortByName([...joined.values()].flatMap((change) => withoutIdle(change) ?? []));
}
