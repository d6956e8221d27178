/**
 * Follows one turn, call by call. A file tool owns its own bytes. A command owns what changed while it ran, less
 * what other chats did meanwhile. All else is the user's.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from '../../platform/queue.ts';
import type { FileChange } from '../../protocol/receipt.ts';
import { closeAbandonedTurns, closeDeadNeighbours, closeRemains } from './abandoned.ts';
import { saveBaseline, takeFirstSnapshot } from './baseline.ts';
import { keepBorrowed, Lender } from './borrowing.ts';
import { compare, findSkipped, haveFilesChanged } from './comparison.ts';
import { type Coverage, findCoverage } from './coverage.ts';
import { type Change, combine } from './entries.ts';
import { compareImages, takeImages } from './images.ts';
import { Inbox, tellNeighbours } from './neighbours.ts';
import { readBlob } from './objects.ts';
import { watchOutside } from './outside.ts';
import { packVersions } from './packing.ts';
import { countLines } from './patch.ts';
import { prune } from './pruning.ts';
import { changedAnything, ownChangesOf, recordOf, shortened, type TurnRecord } from './records.ts';
import {
  addLine,
  type Images,
  type LogLine,
  newTally,
  type Pending,
  RunningLog,
  readRemains,
  type Tally,
  type TurnLabel,
} from './running.ts';
import { takeSnapshot, type Watching } from './snapshot.ts';
import { differingNames, type Snapshot } from './state.ts';
import type { Store } from './store.ts';

/** Longer than a tick of the clock that dates files. */
const TICK_MS = 12;

export interface Summary {
  /** Whether the store keeps the turn. A change to a directory alone is kept, but is in no list here. */
  isKept: boolean;
  files: FileChange[];
  uncovered: string[];
  /** The marks after which files changed. */
  outdated: Set<Snapshot>;
}

/** A call that is under way. Calls may overlap, as the commands of attempts do. */
export interface Call {
  /** For a file tool. */
  images?: Images;
  /** For a command: the paths that its line says it writes. */
  targets?: readonly string[];
  findUncovered(): string[];
  changes: Change[];
}

export class Recording {
  private readonly tally: Tally;
  private readonly log: RunningLog;
  private readonly inbox: Inbox;
  private readonly queue = new Queue();
  private readonly calls = new Set<Call>();
  private latest: Snapshot | undefined;
  private rules: string | undefined;
  private hasDrifted = false;
  private hasBackgroundWork = false;
  /** What kept a call's end from being recorded. Nothing more can be, after that. */
  private fault: unknown;

  private constructor(
    private readonly store: Store,
    label: TurnLabel,
    private readonly watching: Watching,
  ) {
    this.tally = newTally(label);
    this.inbox = new Inbox(store, label.id);
    this.log = new RunningLog(store, label);
  }

  /** It looks at no file yet, so a turn that runs no command never pays for a whole snapshot. */
  static start(store: Store, label: Omit<TurnLabel, 'id'>, watching: Watching = {}): Promise<Recording> {
    return store.locked(async () => {
      // Undo will need git, so its absence has to show before anything is changed.
      await store.git(['rev-parse', '--git-dir']);
      await closeAbandonedTurns(store);

      return new Recording(
        store,
        { ...label, id: `${Date.now()}-${crypto.randomUUID().slice(0, 8)}` },
        watching,
      );
    }, watching.signal);
  }

  get id(): string {
    return this.tally.id;
  }

  /** What the latest snapshot had to leave out. */
  get skipped(): ReturnType<typeof findSkipped> | undefined {
    return this.latest && findSkipped(this.store, this.latest);
  }

  /** Call it just before a file tool writes to these real paths. They are covered even if ignored. */
  beforeWrite(paths: readonly string[]): Promise<Call> {
    return this.inOrder(async () => {
      await closeDeadNeighbours(this.store, this.id);

      const { images, written, uncovered } = takeImages(this.store, paths);
      const call = { images, findUncovered: (): string[] => uncovered, changes: [] };
      const plans = Object.entries(images).flatMap(([name, before]) =>
        before === 'opaque' ? [] : { name, before },
      );

      this.save({ written });

      if (this.isListening) {
        await this.catchUp(this.watching);
      }

      this.begin(call);
      tellNeighbours(this.store, plans, this.id);

      return call;
    });
  }

  /** Call it just before something runs that may change any file. It resolves once the checkpoint is whole. */
  beforeCommand(targets: readonly string[] = []): Promise<Call> {
    return this.inOrder(async () => {
      await closeDeadNeighbours(this.store, this.id);
      this.log.watchForCrash();
      this.inbox.open([...(this.pending.commands?.targets ?? []), ...targets]);

      try {
        await this.catchUp(this.watching);

        return this.begin({
          targets,
          findUncovered: watchOutside(this.tally.scope?.top ?? '/', targets),
          changes: [],
        });
      } catch (error) {
        this.updateInbox();

        throw error;
      }
    });
  }

  /** Call it as soon as the call has ended, before the user can take the work for done. Returns what it changed. */
  afterCall(call: Call, hasBackgroundWork = false): Promise<Change[]> {
    return this.inOrder(async () => {
      try {
        await this.end(call, hasBackgroundWork);
      } catch (error) {
        this.fault = error;
        await sleep(TICK_MS);
        this.log.markEnded();
        await sleep(TICK_MS);

        throw error;
      }

      await packVersions(this.store);

      return combine(call.changes);
    });
  }

  /** The last background command has ended, so what changes between calls is the user's again. */
  afterBackgroundWork(): Promise<void> {
    return this.inOrder(async () => {
      await this.catchUp();
      this.hasBackgroundWork = false;
      this.updateInbox();
    });
  }

  /** Says, in words, that something ran with no checkpoint. */
  noteUncovered(line: string): Promise<void> {
    return this.inOrder(() => this.save({ uncovered: [line] }));
  }

  readBlob(blob: string): Promise<Buffer> {
    return readBlob(this.store, blob);
  }

  /** A snapshot of this moment, for `finish` to compare with the end. */
  mark(): Promise<Snapshot> {
    return this.inOrder(() => this.catchUp(this.latest ? {} : this.watching));
  }

  /** What the turn has changed so far, and the marks after which files changed. One change names each path. */
  progress(marks: readonly Snapshot[]): Promise<{ changes: Change[]; outdated: Set<Snapshot> }> {
    return this.inOrder(async () => ({
      outdated: await this.findOutdated(marks),
      changes: await this.store.locked(() => ownChangesOf(this.store, this.tally)),
    }));
  }

  /** Whether the turn has changed anything but ignored files, counting what its background commands may have. */
  hasChanges(): Promise<boolean> {
    return this.inOrder(async () => {
      if (this.isListening) {
        await this.catchUp();
      }

      const own = await this.store.locked(() => ownChangesOf(this.store, this.tally));

      return [...own, ...this.tally.steps.filter(({ isUnsure }) => isUnsure)].some(
        ({ isIgnored }) => !isIgnored,
      );
    });
  }

  /** Which of the files at or beneath these absolute paths an undo could put back. */
  coverage(paths: readonly string[]): Promise<Coverage> {
    return this.inOrder(async () => findCoverage(this.store, await this.catchUp(this.watching), paths));
  }

  /** If this fails, the turn is closed later, like one that crashed. */
  async finish(marks: readonly Snapshot[] = []): Promise<Summary> {
    const { store } = this;

    try {
      for (const call of this.calls) {
        await this.afterCall(call, this.hasBackgroundWork).catch(() => {});
      }

      const outdated = await this.inOrder(() => this.findOutdated(marks)).catch(() => new Set(marks));

      return await store.locked(async () => {
        const record = await this.close();
        const unsure = (record.background?.paths ?? []).map(
          (path) => `${path} (changed while a background command ran, by it or by you; undo asks about it)`,
        );

        return {
          isKept: changedAnything(record),
          files: await countLines(store, record.changes),
          uncovered: [...record.uncovered, ...shortened(unsure)],
          outdated,
        };
      });
    } finally {
      this.log.stop();
    }
  }

  /** Brings the store back within its quota, after `finish`. */
  makeRoom(): Promise<void> {
    return this.store.locked(() => prune(this.store));
  }

  private async close(): Promise<TurnRecord> {
    const { store, id } = this;
    const record = this.fault
      ? await closeRemains(store, readRemains(store, id))
      : await recordOf(store, this.tally);

    if (changedAnything(record)) {
      store.write(record, 'turns', id);
    }

    // In this hold of the lock: once the turn's folder has gone, another process may prune what the snapshot names.
    if (this.latest && this.hasDrifted) {
      saveBaseline(store, { scope: this.tally.scope, rules: this.rules, files: this.latest.files });
    }

    this.inbox.close();
    store.remove('running', id);

    return record;
  }

  private inOrder<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    return this.queue
      .add(() => (this.fault ? Promise.reject(this.fault) : work()))
      .catch((error: unknown) => Promise.reject(this.store.explain(error)));
  }

  private save(line: LogLine): void {
    this.log.append(line);
    addLine(this.tally, line);
  }

  private get commands(): Call[] {
    return [...this.calls].filter(({ targets }) => targets);
  }

  private get isListening(): boolean {
    return this.hasBackgroundWork || this.commands.length > 0;
  }

  private get pending(): Pending {
    const { commands, latest } = this;
    const targets = commands.flatMap((call) => call.targets ?? []);

    return {
      images: Object.assign({}, ...[...this.calls].map(({ images }) => images)),
      commands: latest && commands.length > 0 ? { since: latest.takenAt, targets } : undefined,
    };
  }

  private updateInbox(): void {
    if (this.isListening) {
      this.inbox.open(this.pending.commands?.targets ?? null);
    } else {
      this.inbox.close();
    }
  }

  private begin(call: Call): Call {
    this.calls.add(call);

    try {
      this.save({ pending: this.pending });
    } catch (error) {
      this.calls.delete(call);

      throw error;
    }

    return call;
  }

  private async end(call: Call, hasBackgroundWork: boolean): Promise<void> {
    if (call.images) {
      const { changes, uncovered } = compareImages(this.store, call.images);

      call.changes = changes;
      tellNeighbours(this.store, changes, this.id);

      if (this.isListening) {
        await this.catchUp();
      }

      this.calls.delete(call);
      this.save({
        steps: changes,
        uncovered: [...uncovered, ...call.findUncovered()],
        pending: this.pending,
      });

      return;
    }

    await this.catchUp({}, call);
    this.hasBackgroundWork = hasBackgroundWork;
    this.updateInbox();
  }

  /** Returns the new snapshot with the line that logs it. */
  private async look(watching: Watching): Promise<{ snapshot: Snapshot; line: LogLine }> {
    const { store, latest } = this;
    const { scope, written } = this.tally;
    const driftFrom = (files: Snapshot['files'], { files: now }: Snapshot): LogLine['drift'] =>
      differingNames(files, now).map((name) => [name, now.get(name) ?? null]);

    if (latest && scope) {
      const forced = new Set([...scope.tracked.names, ...written]);
      const snapshot = await takeSnapshot(store, {
        ...watching,
        previous: latest.files,
        top: scope.top,
        forced,
      });

      return { snapshot, line: { drift: driftFrom(latest.files, snapshot) } };
    }

    const baseline = this.log.keepBaseline();
    const first = await takeFirstSnapshot(store, baseline, written, new Lender(store, this.id), watching);

    this.rules = first.rules;
    this.hasDrifted ||= first.scope !== baseline.scope;

    return {
      snapshot: first.snapshot,
      line: { scope: first.scope, drift: driftFrom(baseline.files, first.snapshot) },
    };
  }

  /** Takes a snapshot, and gives what changed since the last to whoever was at work. `ending` then is no more. */
  private async catchUp(watching: Watching = {}, ending?: Call): Promise<Snapshot> {
    const { store, latest, commands } = this;
    const { snapshot, line } = await this.look(watching);
    const { images } = this.pending;
    const { changes = [], uncovered = [] } =
      latest && this.isListening
        ? await keepBorrowed(store, this.id, latest.files, compare(store, latest, snapshot))
        : {};
    const { own, isShared } = await this.inbox.ownShareOf(changes.filter(({ name }) => !(name in images)));

    if (commands.length > 0) {
      tellNeighbours(store, own, this.id);
      Object.assign(line, { steps: own, uncovered: [...uncovered, ...(ending?.findUncovered() ?? [])] });
      line.isShared = this.tally.isShared || isShared;
    } else {
      // A server that writes its log is no reason to ask the user anything.
      line.steps = own.filter(({ isIgnored }) => !isIgnored).map((change) => ({ ...change, isUnsure: true }));
    }

    const pending = this.pendingAfter(snapshot, ending);

    this.save({ ...line, pending });
    this.latest = snapshot;
    this.hasDrifted ||= Boolean(line.drift?.length);

    for (const command of commands) {
      command.changes = command.changes.concat(own);
    }

    if (ending) {
      this.calls.delete(ending);
    }

    return snapshot;
  }

  private pendingAfter({ takenAt }: Snapshot, ending: Call | undefined): Pending {
    const { images, commands } = this.pending;
    const goesOn = commands && this.commands.some((command) => command !== ending);

    return { images, commands: goesOn ? { ...commands, since: takenAt } : undefined };
  }

  private async findOutdated(marks: readonly Snapshot[]): Promise<Set<Snapshot>> {
    const now = marks.length > 0 || this.isListening ? await this.catchUp() : undefined;

    return new Set(marks.filter((mark) => now && haveFilesChanged(mark, now)));
  }
}
