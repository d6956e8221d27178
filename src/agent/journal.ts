/** Watches a turn's calls, to make it undoable and to write its receipt. Until one may change something, it is idle. */
import { join } from 'node:path';
import type { Effect } from '../permissions/effects.ts';
import { isWithin } from '../platform/paths.ts';
import type { CheckResult, FileChange, Receipt } from '../protocol/receipt.ts';
import { costSince, type Spending } from '../protocol/spending.ts';
import type { Confinement } from '../workspace/bounds/confinement.ts';
import type { Coverage } from '../workspace/checkpoints/coverage.ts';
import type { Change } from '../workspace/checkpoints/entries.ts';
import { readable } from '../workspace/checkpoints/names.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { confinementOf } from '../workspace/workspace.ts';
import { CheckLog } from './check-log.ts';
import { targetsOf } from './command-targets.ts';
import type { Chat } from './log/chat.ts';
import type { Clearance, PreparedCall, ToolOutput } from './tool.ts';
import type { Intent, UndoRecord } from './undo-record.ts';

/** A file that one call changed. */
export interface CallChange {
  /** Absolute. */
  path: string;
  change: FileChange['change'];
  /** Git ignores it, and a command wrote it. */
  isIgnored: boolean;
  /** Its bytes just before the call. Undefined for a new file. */
  readBefore(): Promise<Buffer | undefined>;
}

export interface JournalServices {
  chat: Chat;
  workspace: Workspace;
  record: UndoRecord;
  /** For work in a copy: the journal of the chat that it was copied from, or a record of the user's checkout. */
  original?: Journal | UndoRecord;
}

/** Ends a call's time as the author of what changes. Undefined when that could not be recorded. */
type End = () => Promise<Change[] | undefined>;

/** `beforeCall` rejects when no checkpoint can be taken, unless the user accepts that. Nothing else does. */
export class Journal {
  private readonly checks: CheckLog;
  private readonly spentBefore: Spending;
  private readonly ends = new Map<PreparedCall, End>();
  private readonly changes = new WeakMap<PreparedCall, Change[] | undefined>();
  /** The session ids of the turn's jobs that may change files. */
  private readonly jobs: string[] = [];
  private hasBackgroundWork = false;

  constructor(private readonly services: JournalServices) {
    this.spentBefore = services.chat.spending;
    this.checks = new CheckLog(() => services.record.use((recording) => recording.mark()));
  }

  /**
   * Takes a snapshot now, and tells which files at or beneath these absolute paths it covers.
   * Undefined when no snapshot can be taken, so that nothing is covered.
   */
  coverage(paths: readonly string[]): Promise<Coverage | undefined> {
    return this.services.record.use((recording) => recording.coverage(paths));
  }

  /** What changes from now until `afterCall` is this call's work. */
  async beforeCall(prepared: PreparedCall, { mayChangeFiles, confinement }: Clearance): Promise<void> {
    if (mayChangeFiles) {
      this.ends.set(prepared, await this.begin(prepared.effects, confinement));
    }
  }

  async afterCall(prepared: PreparedCall, clearance: Clearance, output: ToolOutput): Promise<void> {
    const end = this.ends.get(prepared);

    if (end) {
      this.ends.delete(prepared);
      this.changes.set(prepared, await end());
    } else if (this.hasBackgroundWork && !(await this.findBackgroundWork())) {
      await this.services.record.use((recording) => recording.afterBackgroundWork());
    }

    if (output.sessionId && clearance.mayChangeFiles) {
      this.jobs.push(output.sessionId);
    }

    await this.checks.afterCall(clearance, output);
  }

  /** For a wait on a job that an earlier turn started: what changes from now on may be that job's work. */
  async watchBackgroundWork(): Promise<void> {
    if (!this.hasBackgroundWork) {
      await this.cover(':', async () => {});
    }
  }

  /** Runs a command that is no call, such as a hook, as the turn's work. */
  async cover<Result>(command: string, run: () => Promise<Result>): Promise<Result> {
    const end = await this.begin(
      [{ kind: 'command', command, cwd: this.services.workspace.root }],
      undefined,
    );

    return run().finally(end);
  }

  /** The files that a call changed, once `afterCall` has resolved. Undefined where that is not known. */
  changedBy(prepared: PreparedCall): readonly CallChange[] | undefined {
    const { workspace, record } = this.services;
    const changes = this.changes.has(prepared) ? this.changes.get(prepared) : [];

    return changes?.flatMap(({ name, before, after, isIgnored = false }) => {
      // A directory has no blob.
      const blob = before?.blob;

      return blob || after?.blob
        ? {
            path: join(workspace.root, readable(name)),
            change: !blob ? 'added' : after?.blob ? 'modified' : 'deleted',
            isIgnored,
            readBefore: async () => (blob ? record.use((recording) => recording.readBlob(blob)) : undefined),
          }
        : [];
    });
  }

  /** Whether the turn has changed files. Any call that ran with no checkpoint counts. */
  async hasChangedFiles(): Promise<boolean> {
    const { record } = this.services;

    return (
      !record.isWhole ||
      (record.isOpen && ((await record.use((recording) => recording.hasChanges())) ?? true))
    );
  }

  /** What the turn has changed and checked so far. `isWhole` is false once something ran with no checkpoint. */
  async progress(): Promise<{ changes: Change[]; checks: CheckResult[]; isWhole: boolean }> {
    const { record } = this.services;
    const sofar = record.isOpen
      ? await record.use((recording) => recording.progress(this.checks.marks))
      : undefined;

    return {
      changes: sofar?.changes ?? [],
      checks: this.checks.results(sofar?.outdated),
      isWhole: record.isWhole,
    };
  }

  /** Lets `read` look at the turn's own changes. Undefined when there are none, or it fails, which the user is told. */
  async readChanges<Result>(
    read: (changes: Change[], readBlob: (blob: string) => Promise<Buffer>) => Promise<Result>,
  ): Promise<Result | undefined> {
    const { record } = this.services;

    if (!record.isOpen) {
      return undefined;
    }

    return record.use(async (recording) => {
      const { changes } = await recording.progress([]);

      return changes.length > 0 ? read(changes, (blob) => recording.readBlob(blob)) : undefined;
    });
  }

  /** Undefined when the turn neither changed nor checked anything. */
  async close(): Promise<Receipt | undefined> {
    const { record, chat } = this.services;

    for (const end of this.ends.values()) {
      await end();
    }

    const { files = [], uncovered: own, outdated } = await record.finish(this.checks.marks);
    const uncovered = [...own, ...(await this.closeOriginal()), ...(await this.runningJobs())];
    const checks = this.checks.list(outdated);

    return files.length + checks.length + uncovered.length === 0
      ? undefined
      : { files, checks, ...costSince(this.spentBefore, chat.spending), uncovered };
  }

  /** A terminal is left out, since it mostly holds a server or a prompt, which change nothing by themselves. */
  private async runningJobs(): Promise<string[]> {
    const processes =
      this.jobs.length > 0 ? await this.services.workspace.processes().catch(() => undefined) : undefined;
    const count = this.jobs
      .map((sessionId) => processes?.background.find(sessionId))
      .filter((job) => job?.isRunning && job.kind === 'command').length;
    const jobs = count === 1 ? 'A background job is' : `${count} background jobs are`;

    return count === 0 ? [] : [`${jobs} still running. Undo does not cover changes between turns.`];
  }

  private async closeOriginal(): Promise<string[]> {
    const { original } = this.services;
    const { files = [] } = original && !(original instanceof Journal) ? await original.finish([]) : {};

    return files.map(({ path }) => `${path} (in your own checkout, where banana undo restores it)`);
  }

  /** `confinement` is undefined for what no sandbox holds. */
  private async begin(effects: readonly Effect[], confinement: Confinement | undefined): Promise<End> {
    const isCommand = effects.length === 0 || effects.some(({ kind }) => kind !== 'write');
    const paths = await targetsOf(effects, this.services.workspace);
    const outsideSandbox = effects.some((effect) => effect.kind === 'command' && effect.outsideSandbox);
    const isConfined =
      this.services.original !== undefined &&
      confinement !== undefined &&
      effects.some(({ kind }) => kind === 'command' || kind === 'terminal_input') &&
      (await confinementOf(this.services.workspace, confinement, outsideSandbox)) !== 'none';

    return this.beginEverywhere({ paths, isCommand }, isConfined);
  }

  /** Work in a copy can reach the original by an absolute path, unless a sandbox holds it. */
  private async beginEverywhere(intent: Intent, isConfined = false): Promise<End> {
    const { record, original, workspace } = this.services;
    const { worktree } = workspace;
    const astray = intent.paths.filter((path) => worktree && !isWithin(worktree.copy, path));
    const further = { ...intent, paths: astray };
    const reachesOriginal = original && (intent.isCommand ? !isConfined : astray.length > 0);
    let endOriginal: End | undefined;

    if (reachesOriginal) {
      endOriginal = await (original instanceof Journal
        ? original.beginEverywhere(further)
        : this.beginIn(original, further));
    }

    const end = await this.beginIn(record, intent).catch(async (error: unknown) => {
      await endOriginal?.();

      throw error;
    });

    return (): ReturnType<End> => end().finally(endOriginal);
  }

  private async beginIn(record: UndoRecord, intent: Intent): Promise<End> {
    const call = await record.begin(intent);
    const mayLeaveWork = intent.isCommand && record === this.services.record;

    return async (): ReturnType<End> =>
      call && record.end(call, mayLeaveWork && (await this.findBackgroundWork()));
  }

  private async findBackgroundWork(): Promise<boolean> {
    const processes = await this.services.workspace.processes().catch(() => undefined);

    this.hasBackgroundWork = processes?.hasBackgroundWork() ?? false;

    return this.hasBackgroundWork;
  }
}
