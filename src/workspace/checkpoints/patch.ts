/** Shows changes to people: as line counts, or as a unified diff. */
import type { FileChange } from '../../protocol/receipt.ts';
import { type Change, changesFile, type Entry, EXECUTABLE, hasContent, layersOf } from './entries.ts';
import { MEGABYTE } from './limits.ts';
import { isAbove, joinFields, type Name, nameFromGit, readable, splitFields } from './names.ts';
import type { Store } from './store.ts';

const MAX_DIFF_BYTES = MEGABYTE;

function gitModeOf({ kind, mode }: Entry): string {
  return kind === 'link' ? '120000' : mode & EXECUTABLE ? '100755' : '100644';
}

/** The `../` with which a name leaves the workspace, and which a tree cannot hold. */
function wayUp(name: Name): string {
  return /^(\.\.\/)*/.exec(name.slice(2))?.[0] ?? '';
}

/** A tree of only the changed files, as they are on one side. */
async function treeOf(store: Store, changes: readonly Change[], side: 'before' | 'after'): Promise<string> {
  const index = store.scratchPath();
  const lines = changes.flatMap(({ name, [side]: entry }) =>
    hasContent(entry) ? `${gitModeOf(entry)} ${entry.blob}\t${name.slice(2 + wayUp(name).length)}` : [],
  );

  await store.git(['update-index', '-z', '--index-info'], { index, input: joinFields(lines) });

  return store.gitText(['write-tree'], { index });
}

function bothTrees(store: Store, changes: readonly Change[]): Promise<string[]> {
  return Promise.all([treeOf(store, changes, 'before'), treeOf(store, changes, 'after')]);
}

/** What lies above the workspace is left out. */
export function treesOf(store: Store, changes: readonly Change[]): Promise<string[]> {
  return bothTrees(
    store,
    changes.filter(({ name }) => !isAbove(name)),
  );
}

/** Runs `git diff-tree` on each set of the files that one pair of trees can hold, oldest first. */
export async function* diffs(
  store: Store,
  changes: readonly Change[],
  flags: readonly string[],
  maxBytes?: number,
): AsyncGenerator<{ up: string; output: Buffer }> {
  for (const layer of layersOf(changes).reverse()) {
    const files = layer.filter(changesFile);

    for (const up of new Set(files.map(({ name }) => wayUp(name)))) {
      const trees = await bothTrees(
        store,
        files.filter(({ name }) => wayUp(name) === up),
      );
      const prefixes = [`--src-prefix=a/${up}`, `--dst-prefix=b/${up}`];

      yield {
        up,
        output: await store.git(['diff-tree', '-r', ...flags, ...prefixes, ...trees], { maxBytes }),
      };
    }
  }
}

function firstOf(change: Change): Change {
  return change.earlier ? firstOf(change.earlier) : change;
}

function kindOfChange(change: Change): FileChange['change'] {
  return !hasContent(change.after) ? 'deleted' : hasContent(firstOf(change).before) ? 'modified' : 'added';
}

/** Directories are left out. */
export async function countLines(store: Store, changes: readonly Change[]): Promise<FileChange[]> {
  const counts = new Map<Name, Pick<FileChange, 'added' | 'removed'>>();
  const none = { added: 0, removed: 0 };
  const sum = (sofar: number | null, count = '0'): number | null =>
    sofar === null || count === '-' ? null : sofar + Number(count);

  for await (const { up, output } of diffs(store, changes, ['--numstat', '-z'])) {
    for (const line of splitFields(output)) {
      const [added, removed, ...path] = line.split('\t');
      const name = nameFromGit(up + path.join('\t'));
      const sofar = counts.get(name) ?? none;

      counts.set(name, { added: sum(sofar.added, added), removed: sum(sofar.removed, removed) });
    }
  }

  return changes.filter(changesFile).map((change) => ({
    path: readable(change.name),
    change: kindOfChange(change),
    ...(counts.get(change.name) ?? none),
  }));
}

export async function unifiedDiff(
  store: Store,
  changes: readonly Change[],
): Promise<{ diff: string; isCut: boolean }> {
  let whole = Buffer.alloc(0);

  for await (const { output } of diffs(store, changes, ['--patch'], MAX_DIFF_BYTES)) {
    whole = Buffer.concat([whole, output]);

    if (whole.length > MAX_DIFF_BYTES) {
      return { diff: whole.toString('utf8', 0, whole.lastIndexOf('\n', MAX_DIFF_BYTES) + 1), isCut: true };
    }
  }

  return { diff: whole.toString(), isCut: false };
}
