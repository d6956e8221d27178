/** What a snapshot holds besides git's tree, and what one snapshot hands on to the next. */
import type { Name } from './names.ts';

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

export const STATE_FILE = 'state.json';

export function expectedMode(usualMode: number, isExecutable: boolean): number {
  return isExecutable ? usualMode | ((usualMode & 0o444) >> 2) : usualMode;
}
