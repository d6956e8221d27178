/** Works out how to reverse changes in the files as they are now, without touching any. */
import { foldedPath } from '../../platform/macos.ts';
import {
  type Change,
  capture,
  childrenOf,
  combine,
  directoryEntry,
  type Entry,
  hasRealParents,
  isDirectory,
  isSame,
  isSpelledAsOnDisk,
  layersOf,
  type PathState,
  sortByName,
  statusAt,
} from './entries.ts';
import { type Clash, merge } from './merge.ts';
import { ancestorsOf, type Name, parentOf, readable } from './names.ts';
import type { Store } from './store.ts';

const NEW_DIRECTORY_MODE = 0o755;

export interface Conflict extends Clash {
  path: string;
  /** False when overwriting would lose something that the store cannot hold. */
  canOverwrite: boolean;
}

/** Plans one reversal after another, each on top of the last. */
export class Planner {
  readonly conflicts: Conflict[] = [];
  /** Files in which later edits are kept. */
  readonly merged = new Set<string>();

  private readonly planned = new Map<Name, Entry | null>();
  private readonly plannedChildren = new Map<Name, Set<Name>>();
  /** The folded names of what is to be removed. */
  private readonly vacated = new Set<string>();
  private steps: Change[] = [];

  constructor(
    private readonly store: Store,
    private readonly overwrite: boolean,
  ) {}

  /** Returns the steps from the files as they are to the files without these changes. */
  async reverse(changes: readonly Change[]): Promise<Change[]> {
    this.steps = [];

    for (const layer of layersOf(changes)) {
      await this.reverseLayer(layer);
    }

    return combine(this.steps);
  }

  private async reverseLayer(changes: readonly Change[]): Promise<void> {
    const sorted = sortByName(changes);
    const removesDirectory = ({ before, after }: Change): boolean =>
      isDirectory(after) && !isDirectory(before);
    const emptiesPlace = (change: Change): boolean => change.before === null || removesDirectory(change);

    // A directory can go only once it is empty, and can be filled only once it is there.
    for (const change of [
      ...sorted.filter(emptiesPlace).reverse(),
      ...sorted.filter((change) => !emptiesPlace(change)),
    ]) {
      await this.reverseOne(change);
    }
  }

  private look(name: Name): PathState {
    const planned = this.planned.get(name);

    if (planned !== undefined) {
      return planned;
    }

    // After `mv a A`, a disk that ignores case still finds `a`, but that is the file which is about to go.
    const isVacated =
      this.vacated.has(foldedPath(readable(name))) && !isSpelledAsOnDisk(this.store.root, name);

    return isVacated ? null : capture(this.store, name);
  }

  private addStep(name: Name, before: Entry | null, after: Entry | null): void {
    const parent = parentOf(name);

    this.steps.push({ name, before, after });
    this.planned.set(name, after);

    if (after === null) {
      this.vacated.add(foldedPath(readable(name)));
    }

    this.plannedChildren.set(parent, (this.plannedChildren.get(parent) ?? new Set<Name>()).add(name));
  }

  private addConflict(name: Name, clash: Clash, canOverwrite: boolean): void {
    this.conflicts.push({ path: readable(name), ...clash, canOverwrite });
  }

  private async reverseOne({ name, before: wanted, after: base, doubtful }: Change): Promise<void> {
    const now = this.look(name);

    if (now === 'opaque') {
      return this.addConflict(name, { reason: 'now too large, unreadable or not a file' }, false);
    }

    if (isSame(now, wanted)) {
      return;
    }

    if (isDirectory(now) && !isDirectory(wanted) && !this.isEmpty(name)) {
      const isInTheWay = wanted !== null || !isDirectory(base);

      return isInTheWay
        ? this.addConflict(name, { reason: 'now a folder with files in it' }, false)
        : undefined;
    }

    if (isSame(now, base) && !doubtful) {
      return this.place(name, now, wanted);
    }

    const result = doubtful
      ? { reason: 'changed after the turn was cut short, perhaps by you' }
      : await merge(this.store, name, now, base, wanted);

    if ('reason' in result) {
      this.addConflict(name, result, true);

      return this.overwrite ? this.place(name, now, wanted) : undefined;
    }

    if (!isSame(now, result.entry)) {
      this.merged.add(readable(name));
      this.place(name, now, result.entry);
    }
  }

  private isEmpty(directory: Name): boolean {
    const { root } = this.store;
    const isOnDisk = hasRealParents(root, directory) && statusAt(root, directory)?.isDirectory();
    const children = isOnDisk ? childrenOf(root, directory) : [];

    return (
      children !== undefined &&
      [...children, ...(this.plannedChildren.get(directory) ?? [])].every(
        (child) => this.planned.get(child) === null,
      )
    );
  }

  private place(name: Name, now: Entry | null, entry: Entry | null): void {
    for (const ancestor of now === null ? ancestorsOf(name) : []) {
      const there = this.look(ancestor);

      if (there === null) {
        this.addStep(ancestor, null, directoryEntry(NEW_DIRECTORY_MODE));
      } else if (!isDirectory(there)) {
        this.addConflict(name, { reason: `${readable(ancestor)} is no longer a folder` }, false);

        return;
      }
    }

    this.addStep(name, now, entry);
  }
}
