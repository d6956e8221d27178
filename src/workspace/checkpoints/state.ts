/** What a snapshot holds. */
import type { Stats } from 'node:fs';
import type { Entry } from './entries.ts';
import type { Name } from './names.ts';

/** How far behind the clock a file's times may be: a tick of the kernel, or of a file system that keeps seconds. */
const FINE_TICK_MS = 20;
const COARSE_TICK_MS = 2000;

/** Why the store does not hold something. A `cache` is not even reported when it changes. */
export type Skip = 'size' | 'ignored-size' | 'unreadable' | 'limit' | 'folder' | 'cache' | 'git';

/** One path. While it stays as it is, each snapshot hands the very same object on to the next. */
export interface Seen {
  stamp: string;
  entry?: Entry;
  skip?: Skip;
  isIgnored?: true;
  /** It was read so soon after a write that a second write could leave the same stamp. */
  isRecent?: true;
  /** Its content is in the user's packs, and perhaps not in the store. */
  isBorrowed?: true;
}

export interface Snapshot {
  /** When the work on it began. */
  takenAt: number;
  files: ReadonlyMap<Name, Seen>;
  /** Covered wherever they lie, and whatever the ignore rules say. */
  forced: ReadonlySet<Name>;
}

/** Changes with any write, rename or chmod. */
export function stampOf(status: Stats | undefined): string {
  return status ? `${status.ino}:${status.size}:${status.mode}:${status.ctimeMs}` : '';
}

export function sizeIn(stamp: string): number {
  return Number(stamp.split(':')[1] ?? 0);
}

/** Whether a file's time surely lies before a moment by the clock. */
export function isWellBefore(fileTimeMs: number, moment: number): boolean {
  return fileTimeMs < moment - (fileTimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS);
}

export function differingNames(before: Snapshot['files'], after: Snapshot['files']): Name[] {
  const names: Name[] = [];
  let kept = 0;

  for (const [name, seen] of after) {
    const earlier = before.get(name);

    kept += earlier ? 1 : 0;

    if (earlier !== seen) {
      names.push(name);
    }
  }

  return kept === before.size ? names : names.concat([...before.keys()].filter((name) => !after.has(name)));
}
