/** What a turn or a restore leaves in the workspace when it is killed. */
import { removeLeftovers } from '../../platform/temporary-files.ts';
import { type Change, type Entry, hasRealParents, isDirectory, type PathState } from './entries.ts';
import { locate, type Name, parentOf } from './names.ts';
import type { Store } from './store.ts';

/** Lists what a restore is writing. It exists only under the lock, so whoever finds it knows of a crash. */
export const WRITING_FILE = 'writing.json';

/** A restore keeps the directories that it works on open to itself, until its end. */
export const OWNER_ACCESS = 0o700;

export function tidyBeside({ root }: Store, names: readonly Name[]): void {
  for (const folder of new Set(names.filter((name) => hasRealParents(root, name)).map(parentOf))) {
    removeLeftovers(locate(root, folder));
  }
}

export function tidyAfterKilledRestore(store: Store): void {
  const names = store.read<Name[]>(WRITING_FILE);

  if (names) {
    tidyBeside(store, names);
    store.remove(WRITING_FILE);
  }
}

/** Whether `now` is a state that a restore passes through on this step, and so no edit of the user's. */
export function isMidway({ before, after }: Change, now: PathState): now is Entry | null {
  if (now === null) {
    return before !== null && after !== null && isDirectory(before) !== isDirectory(after);
  }

  if (now === 'opaque' || !isDirectory(now)) {
    return false;
  }

  return before?.kind === 'directory'
    ? now.mode === (before.mode | OWNER_ACCESS)
    : isDirectory(after) && (now.mode & 0o777) === OWNER_ACCESS;
}
