/** Follows one turn, from just before its first change to its end. */

import { utimes } from 'node:fs';
import type { FileChange } from '../../protocol/receipt.ts';
import { describeSkipped, haveFilesChanged } from './comparison.ts';
import { type Coverage, findCoverage } from './coverage.ts';
import { type Change, capture } from './entries.ts';
import { ancestorsOf, nameOf } from './names.ts';
import { compareTurn } from './outcome.ts';
import { countLines } from './patch.ts';
import { prune } from './pruning.ts';
import { closeAbandonedTurns, closeTurn, HEARTBEAT_MS, type OpenTurn, type TurnLabel } from './records.ts';
import { takeSnapshot } from './snapshot.ts';
import type { Snapshot } from './state.ts';
import type { Store } from './store.ts';

export interface Summary {
  /** Whether the store keeps the turn. A change to a directory alone is kept, but is in no list here. */
  isKept: boolean;
  files: FileChange[];
  uncovered: string[];
  /** The marks after which files changed. */
  outdated: Set<Snapshot>;
}

export class Recording {
  private readonly heartbeat: NodeJS.Timeout;
  private hasLookedAgain = false;

  private constructor(
    private readonly store: Store,
    private readonly turn: OpenTurn,
    private readonly release: (() => void) | undefined,
  ) {
    const beat = (): void => utimes(store.path('open', turn.id), new Date(), new Date(), () => {});

    this.heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  static start(store: Store, label: Omit<TurnLabel, 'id'>, signal?: AbortSignal): Promise<Recording> {
    return store.locked(async () => {
      await closeAbandonedTurns(store);

      const before = await takeSnapshot(store, { startsTurn: true, signal });
      const id = `${Date.now()}-${crypto.randomUUID().slice(0, 8)}`;
      const turn = { ...label, id, before, images: {}, ranCommand: false, uncovered: [] };

      store.write(turn, 'open', id);

      return new Recording(store, turn, store.claim(id));
    }, signal);
  }

  get id(): string {
    return this.turn.id;
  }

  /** What the first snapshot had to leave out, in words. */
  get skipped(): string {
    return describeSkipped(this.store, this.turn.before);
  }

  /** Call it just before a file tool writes to this real path. The file is then covered even if ignored. */
  async beforeWrite(path: string): Promise<void> {
    const { store, turn } = this;
    const name = nameOf(store.root, path);

    if (name !== undefined && name in turn.images) {
      return;
    }

    await store.locked(async () => {
      if (name === undefined || store.isOffLimits(name)) {
        const reason = name === undefined ? 'outside the workspace' : "git's or Banana's own data";

        turn.uncovered = [...new Set([...turn.uncovered, `${path} (${reason})`])];
      } else {
        for (const place of [...ancestorsOf(name), name].filter((place) => !(place in turn.images))) {
          turn.images[place] = await capture(store, place);
        }
      }

      store.write(turn, 'open', turn.id);
    });
  }

  /** Call it just before something runs that may change any file. */
  async beforeCommand(): Promise<void> {
    const { store, turn } = this;

    if (turn.ranCommand) {
      return;
    }

    await store.locked(async () => {
      if (this.hasLookedAgain && !this.hasActed) {
        await this.snapshot();
      }

      turn.ranCommand = true;
      store.write(turn, 'open', turn.id);
    });
  }

  /** A snapshot of this moment, for `finish` to compare with the end. */
  mark(): Promise<Snapshot> {
    return this.store.locked(() => this.snapshot());
  }

  hasChanges(): Promise<boolean> {
    const { store, turn } = this;

    return store.locked(
      async () => (await compareTurn(store, turn, await this.snapshot())).changes.length > 0,
    );
  }

  /** What the turn has changed so far, and the marks after which files changed. */
  progress(marks: readonly Snapshot[]): Promise<{ changes: Change[]; outdated: Set<Snapshot> }> {
    return this.store.locked(async () => {
      const now = await this.snapshot();
      const { changes } = await compareTurn(this.store, this.turn, now);

      return { changes, outdated: await this.outdatedBy(now, marks) };
    });
  }

  /** Which of the files at or beneath these absolute paths an undo would put back as the turn found them. */
  coverage(paths: readonly string[]): Promise<Coverage> {
    return this.store.locked(async () => findCoverage(this.store, this.turn, await this.snapshot(), paths));
  }

  /** If this fails, the turn stays open, and is closed later like one that crashed. */
  async finish(marks: readonly Snapshot[] = []): Promise<Summary> {
    const { store, turn } = this;

    try {
      return await store.locked(async () => {
        const after = await this.snapshot();
        const outdated = await this.outdatedBy(after, marks);
        const { changes, uncovered } = await closeTurn(store, turn, after);
        const files = await countLines(store, changes);

        return { isKept: changes.length > 0, files, uncovered, outdated };
      });
    } finally {
      clearInterval(this.heartbeat);
      this.release?.();
    }
  }

  /** Brings the store back within its quota, after `finish`. */
  makeRoom(): Promise<void> {
    return this.store.locked(() => prune(this.store));
  }

  private async outdatedBy(after: Snapshot, marks: readonly Snapshot[]): Promise<Set<Snapshot>> {
    const outdated = new Set<Snapshot>();

    for (const mark of marks) {
      // Another process may have pruned the mark's tree, which it does only when that is out of date.
      if (await haveFilesChanged(this.store, mark, after, Object.keys(this.turn.images)).catch(() => true)) {
        outdated.add(mark);
      }
    }

    return outdated;
  }

  private get hasActed(): boolean {
    return this.turn.ranCommand || Object.keys(this.turn.images).length > 0;
  }

  /** A recording may begin for a prompt or a check. Until the turn acts, what changes is the user's work. */
  private async snapshot(): Promise<Snapshot> {
    const snapshot = await takeSnapshot(this.store, { forced: Object.keys(this.turn.images) });

    this.hasLookedAgain = true;

    if (!this.hasActed) {
      this.turn.before = snapshot;
    }

    return snapshot;
  }
}
