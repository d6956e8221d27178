/** A turn's record in one store of checkpoints, and what happens when that cannot be kept. */

import { isFullDisk } from '../platform/full-disk.ts';
import { BananaError, messageOf } from '../protocol/errors.ts';
import type { Notice } from '../protocol/events.ts';
import type { Change } from '../workspace/checkpoints/entries.ts';
import type { Call, Recording, Summary } from '../workspace/checkpoints/recording.ts';
import type { Snapshot } from '../workspace/checkpoints/state.ts';

const NOT_RECORDED =
  'whatever ran with no checkpoint (those changes could not be recorded, so they are not listed)';
const NO_ROOM =
  'Stopped before a change that could not be undone: the disk is full. Free some space and go on.';
const WAYS_ON = 'To work without undo, use --yolo or set "allowWithoutUndo": true in your settings.';

export interface UndoServices {
  signal: AbortSignal;
  startRecording(): Promise<Recording>;
  /** Logs that the turn has a checkpoint, or that it changed nothing after all. */
  log(entry: { type: 'checkpoint' | 'checkpoint_dropped'; id: string }): void;
  /** Whether the user accepts changes that cannot be undone, for this reason. It may ask them. */
  acceptsNoUndo(reason: string, isFullDisk: boolean): Promise<boolean>;
  /** Says each text only once in a session. */
  tellOnce(level: Notice['level'], text: string): void;
}

/** A file tool changes only its `paths`. A command may change more. */
export interface Intent {
  paths: readonly string[];
  isCommand: boolean;
}

function warningOf(cause: unknown): string {
  return `Undo may not work for this turn. ${messageOf(cause)}`;
}

export class UndoRecord {
  private recording: Promise<Recording> | undefined;
  /** Set once the user has accepted that commands run with no checkpoint. */
  private skipsCommands = false;
  private hasRunCommand = false;
  private hasGaps = false;

  constructor(private readonly services: UndoServices) {}

  get isOpen(): boolean {
    return this.recording !== undefined;
  }

  /** False once something has run that the record lacks. */
  get isWhole(): boolean {
    return !this.hasGaps;
  }

  /** Resolves once the checkpoint is whole, or to undefined if the user accepts that there is none. */
  async begin({ paths, isCommand }: Intent): Promise<Call | undefined> {
    if (isCommand && this.skipsCommands) {
      return undefined;
    }

    let call: Call;

    try {
      const recording = await this.open();

      call = await (isCommand ? recording.beforeCommand(paths) : recording.beforeWrite(paths));
    } catch (error) {
      if (!this.services.signal.aborted) {
        await this.requireConsent(error);
        await this.noteGap();
        this.skipsCommands ||= isCommand;
      }

      return undefined;
    }

    return isCommand && !this.hasRunCommand ? this.checkFirstCommand(call, paths) : call;
  }

  /** Undefined when what the call changed could not be recorded. */
  async end(call: Call, hasBackgroundWork: boolean): Promise<Change[] | undefined> {
    const changes = await this.use((recording) => recording.afterCall(call, hasBackgroundWork));

    this.hasGaps ||= changes === undefined;

    return changes;
  }

  /** For work that can do without the store. Undefined, with a warning, when that cannot be used. */
  async use<Result>(work: (recording: Recording) => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work(await this.open());
    } catch (error) {
      if (error !== this.services.signal.reason) {
        this.services.tellOnce('warning', warningOf(error));
      }

      return undefined;
    }
  }

  async finish(marks: readonly Snapshot[]): Promise<Partial<Summary> & Pick<Summary, 'uncovered'>> {
    const recording = await this.recording?.catch(() => undefined);
    const summary = recording && (await this.use(() => this.close(recording, marks)));
    const isMissing = summary ? false : this.hasGaps || recording !== undefined;

    return { ...summary, uncovered: isMissing ? [NOT_RECORDED] : (summary?.uncovered ?? []) };
  }

  private open(): Promise<Recording> {
    this.recording ??= this.start();

    return this.recording;
  }

  private async start(): Promise<Recording> {
    const recording = await this.services.startRecording();

    try {
      this.services.log({ type: 'checkpoint', id: recording.id });
    } catch (error) {
      await recording.finish();

      throw error;
    }

    return recording;
  }

  private async close(recording: Recording, marks: readonly Snapshot[]): Promise<Summary> {
    const summary = await recording.finish(marks);

    await this.use(() => recording.makeRoom());

    if (!summary.isKept) {
      await this.use(() => this.services.log({ type: 'checkpoint_dropped', id: recording.id }));
    }

    return summary;
  }

  private async checkFirstCommand(call: Call, paths: readonly string[]): Promise<Call | undefined> {
    const { words = '', isOverLimit } = (await this.open()).skipped ?? {};

    if (!isOverLimit) {
      this.hasRunCommand = true;

      if (words) {
        this.services.tellOnce('warning', `Undo does not cover ${words}.`);
      }

      return call;
    }

    // What the user edits while they are asked is not the command's.
    await this.end(call, false);
    await this.requireConsent(new Error(`The checkpoint has no room for ${words}.`));
    this.hasRunCommand = true;

    return this.begin({ paths, isCommand: true });
  }

  private async requireConsent(cause: unknown): Promise<void> {
    const { acceptsNoUndo, tellOnce } = this.services;
    const reason = messageOf(cause);

    if (!(await acceptsNoUndo(reason, isFullDisk(cause)))) {
      throw new BananaError(
        'storage',
        isFullDisk(cause)
          ? `${NO_ROOM} ${reason}`
          : `Stopped before a change that could not be undone. ${reason} ${WAYS_ON}`,
      );
    }

    tellOnce('warning', warningOf(cause));
  }

  private async noteGap(): Promise<void> {
    this.hasGaps = true;

    // Where the store is past use, `finish` says it.
    await this.recording?.then((recording) => recording.noteUncovered(NOT_RECORDED)).catch(() => {});
  }
}
