/** What a snapshot holds besides git's tree, and what one snapshot hands on to the next. */
import type { Stats } from 'node:fs';
import { EXECUTABLE, PERMISSION_BITS } from './entries.ts';
import type { Name } from './names.ts';

const SETTLING_MS = 2000;

export interface Skip {
  /** `limit` is on a directory: some of what is in it was left out. */
  reason: 'size' | 'unreadable' | 'limit';
  stamp: string;
}

export interface Snapshot {
  tree: string;
  /** When the work on it began. */
  takenAt: number;
  /** Git keeps only the executable bit. `modes` lists the files whose mode does not follow from `usualMode`. */
  usualMode: number;
  modes: Record<Name, number>;
  /** With their modes, parents first. */
  directories: Record<Name, number>;
  skipped: Record<Name, Skip>;
}

export interface State extends Snapshot {
  /** Each snapshot writes an index of its own, so a killed one leaves no lock and no half-made state in use. */
  index: string;
  /** Git keeps times to the second, so it can miss a second change within one. These files' stamps can't. */
  watched: Record<Name, string>;
  /** What the user's repository tracks against its ignore rules, as of its index with this stamp. */
  tracked: { stamp: string; names: Name[] };
  /** The index may hold files that are now ignored. */
  rulesChanged: boolean;
  files: number;
  coveredBytes: number;
  /** An upper estimate of the objects' size, made exact by pruning. */
  storedBytes: number;
}

export interface Found {
  name: Name;
  status: Stats;
}

export const STATE_FILE = 'state.json';

/** Changes with any write, rename or chmod. */
export function stampOf(status: Stats | undefined): string {
  return status ? `${status.ino}:${status.size}:${status.mode}:${status.ctimeMs}` : '';
}

export function expectedMode(usualMode: number, isExecutable: boolean): number {
  return isExecutable ? usualMode | ((usualMode & 0o444) >> 2) : usualMode;
}

function commonestMode(files: readonly Found[]): number {
  const counts = new Map([[0o644, 0]]);

  for (const { status } of files.filter(({ status }) => !(status.mode & EXECUTABLE))) {
    const mode = status.mode & PERMISSION_BITS;

    counts.set(mode, (counts.get(mode) ?? 0) + 1);
  }

  return [...counts].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}

export function modesAfter(
  previous: State,
  touched: Name[],
  taken: Found[],
): Pick<State, 'usualMode' | 'modes'> {
  const usualMode = previous.tree === '' ? commonestMode(taken) : previous.usualMode;
  const modes = { ...previous.modes };

  for (const name of touched) {
    delete modes[name];
  }

  for (const { name, status } of taken) {
    const mode = status.mode & PERMISSION_BITS;

    if (status.isFile() && mode !== expectedMode(usualMode, (mode & EXECUTABLE) !== 0)) {
      modes[name] = mode;
    }
  }

  return { usualMode, modes };
}

export function watchedAfter(
  previous: State,
  { touched, taken, forced, takenAt }: { touched: Name[]; taken: Found[]; forced: Name[]; takenAt: number },
): State['watched'] {
  const isForced = new Set(forced);
  const isTouched = new Set(touched);
  const mayStillChangeUnseen = takenAt - previous.takenAt < SETTLING_MS;
  const kept = Object.entries(previous.watched).filter(
    ([name]) => !isTouched.has(name) && (mayStillChangeUnseen || isForced.has(name)),
  );
  const added = taken
    .filter(({ name, status }) => status.ctimeMs > takenAt - SETTLING_MS || isForced.has(name))
    .map(({ name, status }) => [name, stampOf(status)]);

  return Object.fromEntries([...kept, ...added]);
}
