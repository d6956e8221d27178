/** Shows changes to people: as line counts, or as a unified diff. */
import type { FileChange } from '../../protocol/receipt.ts';
import { type Change, type Entry, EXECUTABLE, hasContent } from './entries.ts';
import { MEGABYTE } from './limits.ts';
import { joinFields, nameFromGit, readable, splitFields } from './names.ts';
import type { Store } from './store.ts';

const MAX_DIFF_BYTES = MEGABYTE;

function gitModeOf({ kind, mode }: Entry): string {
  return kind === 'link' ? '120000' : mode & EXECUTABLE ? '100755' : '100644';
}

/** A tree of only the changed files, as they are on one side. */
async function treeOf(store: Store, changes: readonly Change[], side: 'before' | 'after'): Promise<string> {
  const index = store.scratchPath();
  const lines = changes.flatMap(({ name, [side]: entry }) =>
    hasContent(entry) ? `${gitModeOf(entry)} ${entry.blob}\t${name.slice(2)}` : [],
  );

  await store.git(['update-index', '-z', '--index-info'], { index, input: joinFields(lines) });

  return store.gitText(['write-tree'], { index });
}

export function treesOf(store: Store, changes: readonly Change[]): Promise<string[]> {
  return Promise.all([treeOf(store, changes, 'before'), treeOf(store, changes, 'after')]);
}

/** Directories are left out. */
export async function countLines(store: Store, changes: readonly Change[]): Promise<FileChange[]> {
  const files = changes.filter(({ before, after }) => hasContent(before) || hasContent(after));

  if (files.length === 0) {
    return [];
  }

  const output = await store.git(['diff-tree', '-r', '--numstat', '-z', ...(await treesOf(store, files))]);
  const counts = new Map(
    splitFields(output).map((line) => {
      const [added, removed, ...path] = line.split('\t');

      return [nameFromGit(path.join('\t')), { added, removed }];
    }),
  );
  const parse = (count = '0'): number | null => (count === '-' ? null : Number(count));

  return files.map(({ name, before, after }) => ({
    path: readable(name),
    change: !hasContent(before) ? 'added' : hasContent(after) ? 'modified' : 'deleted',
    added: parse(counts.get(name)?.added),
    removed: parse(counts.get(name)?.removed),
  }));
}

export async function unifiedDiff(
  store: Store,
  changes: readonly Change[],
): Promise<{ diff: string; isCut: boolean }> {
  const output = await store.git(['diff-tree', '-r', '--patch', ...(await treesOf(store, changes))], {
    maxBytes: MAX_DIFF_BYTES,
  });
  const isCut = output.length > MAX_DIFF_BYTES;
  const end = isCut ? output.lastIndexOf('\n', MAX_DIFF_BYTES) + 1 : output.length;

  return { diff: output.toString('utf8', 0, end), isCut };
}
