/** Watches a turn's calls, to make it undoable and to write its receipt. Until one may change something, it is idle. */
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { Notice } from '../protocol/events.ts';
import type { Check, Receipt } from '../protocol/receipt.ts';
import type { Spending } from '../protocol/spending.ts';
import type { Coverage } from '../workspace/checkpoints/coverage.ts';
import type { Change } from '../workspace/checkpoints/entries.ts';
import type { Recording, Summary } from '../workspace/checkpoints/recording.ts';
import type { Snapshot } from '../workspace/checkpoints/state.ts';
import { isFullDisk } from '../workspace/full-disk.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Clearance } from './authorise.ts';
import type { Chat } from './chat.ts';
import { CheckLog } from './check-log.ts';
import type { PreparedCall, ToolOutput } from './tool.ts';

const SLOW_START_MS = 4000;
const SLOW_START = 'Taking a checkpoint of the workspace, for undo. Later ones are quicker.';
const NOT_RECORDED = 'all of this turn (its changes could not be recorded, so no files are listed)';
const NO_ROOM =
  'Stopped before a change that could not be undone: the disk is full. Free some space and go on.';

export interface JournalServices {
  chat: Chat;
  workspace: Workspace;
  signal: AbortSignal;
  startRecording(): Promise<Recording>;
  /** Says each text only once in a session. */
  tellOnce(level: Notice['level'], text: string): void;
}

/**
 * On a fault of the store the user is told, and the work goes on. Only a full disk, which the user can mend,
 * makes `beforeCall` reject.
 */
export class Journal {
  private readonly checks: CheckLog;
  private readonly spentBefore: Spending;
  private recording: Promise<Recording | undefined> | undefined;
  private changingCalls = 0;
  /** That is said once, and is no reason for a receipt after every turn. */
  private lacksGit = false;
  private lacksRoom = false;

  constructor(private readonly services: JournalServices) {
    this.spentBefore = services.chat.spending;
    this.checks = new CheckLog(services.workspace, () => this.record((recording) => recording.mark()));
  }

  /**
   * Takes a snapshot now, and tells which files at or beneath these absolute paths it covers.
   * Undefined when no snapshot can be taken, so that nothing is covered.
   */
  coverage(paths: readonly string[]): Promise<Coverage | undefined> {
    return this.record((recording) => recording.coverage(paths));
  }

  async beforeCall({ effects }: PreparedCall, { mayChangeFiles }: Clearance): Promise<void> {
    if (!mayChangeFiles) {
      return;
    }

    const paths = effects.flatMap((effect) => (effect.kind === 'write' ? effect.path : []));
    const namesAllItChanges = paths.length > 0 && paths.length === effects.length;

    await this.record(async (recording) => {
      for (const path of paths) {
        await recording.beforeWrite(path);
      }

      if (!namesAllItChanges) {
        await recording.beforeCommand();
      }
    });

    if (this.lacksRoom) {
      throw new BananaError('storage', NO_ROOM);
    }
  }

  async afterCall(prepared: PreparedCall, clearance: Clearance, output: ToolOutput): Promise<void> {
    this.changingCalls += clearance.mayChangeFiles ? 1 : 0;

    await this.checks.afterCall(prepared, clearance, output);
  }

  /** Whether the files differ from how the turn found them. Without a snapshot, any call that may have changed one counts. */
  async hasChangedFiles(): Promise<boolean> {
    return this.changingCalls > 0 && ((await this.record((recording) => recording.hasChanges())) ?? true);
  }

  /** What the turn has changed and checked so far. */
  async progress(): Promise<{ changes: Change[]; checks: Check[] }> {
    const sofar = this.recording && (await this.record((recording) => recording.progress(this.checks.marks)));

    return { changes: sofar?.changes ?? [], checks: this.checks.list(sofar?.outdated) };
  }

  /** Takes the turn's last snapshot. Undefined when the turn neither changed nor checked anything. */
  async close(): Promise<Receipt | undefined> {
    const summary = await this.finishRecording(this.checks.marks);
    const files = summary?.files ?? [];
    const uncovered = summary?.uncovered ?? (this.changingCalls > 0 ? [NOT_RECORDED] : []);
    const checks = this.checks.list(summary?.outdated);

    if (files.length + checks.length === 0 && (uncovered.length === 0 || this.lacksGit)) {
      return undefined;
    }

    const { cost, unpriced } = this.services.chat.spending;
    const isKnown = unpriced === this.spentBefore.unpriced;

    return { files, checks, cost: isKnown ? cost - this.spentBefore.cost : null, uncovered };
  }

  private async record<Result>(work: (recording: Recording) => Promise<Result>): Promise<Result | undefined> {
    this.recording ??= this.start().catch(this.report);

    const recording = await this.recording;

    return recording && work(recording).catch(this.report);
  }

  private async start(): Promise<Recording> {
    const { chat, startRecording, tellOnce } = this.services;
    const timer = setTimeout(tellOnce, SLOW_START_MS, 'info', SLOW_START);
    const recording = await startRecording().finally(() => clearTimeout(timer));

    try {
      chat.append({ type: 'checkpoint', id: recording.id });
    } catch (error) {
      await recording.finish();

      throw error;
    }

    if (recording.skipped) {
      tellOnce('warning', `Undo does not cover ${recording.skipped}.`);
    }

    return recording;
  }

  private async finishRecording(marks: Snapshot[]): Promise<Summary | undefined> {
    return (
      this.recording &&
      this.record(async (recording) => {
        const summary = await recording.finish(marks);

        if (!summary.isKept) {
          this.services.chat.append({ type: 'checkpoint_dropped', id: recording.id });
        }

        await recording.makeRoom().catch(this.report);

        return summary;
      })
    );
  }

  private readonly report = (error: unknown): undefined => {
    const { code, message } = failureOf(error);

    this.lacksGit = code === 'config';
    this.lacksRoom ||= isFullDisk(error);

    if (error !== this.services.signal.reason) {
      this.services.tellOnce(
        'warning',
        this.lacksGit || isFullDisk(error) ? message : `Undo may not work for this turn. ${message}`,
      );
    }

    return undefined;
  };
}
