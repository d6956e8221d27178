/** Adds to a call's result the errors that it introduced, and brings those that come late to a later step. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { CallChange } from '../../agent/journal.ts';
import type { ToolOutput } from '../../agent/tool.ts';
import { notice, type Turn, type WatchedCall } from '../../agent/turn.ts';
import { isPresent } from '../../platform/paths.ts';
import type { Checker } from './checker.ts';
import { type EditedFile, editOfCommand, editsOfTool, type Finding } from './comparison.ts';
import { readSource } from './disk.ts';
import { isCheckable, listProblems } from './report.ts';

/** All the waiting of one step. It leaves room, within the promised 2 s, for a late timer. */
const STEP_BUDGET_MS = 1800;
/** The part of it that may go to late errors before the request. */
const LATE_BUDGET_MS = 600;
/** Where no later turn may come, the wait at the end of this one. */
const LAST_BUDGET_MS = 60_000;
const MAX_FILES_OF_CALL = 50;

interface WatcherServices {
  /** Undefined where no server is installed or may run. It may ask the user. */
  checkerFor(turn: Turn, path: string): Promise<Checker | undefined>;
  /** Whether a file is of a language that we know. */
  isSource(path: string): boolean;
  /** Whether a person waits for the turn's end, and a later turn can bring what this one missed. */
  isWatched: boolean;
  tellFailures(): void;
}

/** An answer that a step could not wait for. */
interface PendingCheck {
  checker: Checker;
  answer: Promise<unknown>;
  findings?: Finding[];
  /** For findings that were checked again, as they must be before they are told: the number of calls until then. */
  confirmedAt?: number;
}

export class EditWatcher {
  private readonly textsBefore = new WeakMap<WatchedCall, Map<string, string | undefined>>();
  private pending: PendingCheck[] = [];
  private readonly unshown: string[] = [];
  private budgetMs = STEP_BUDGET_MS;
  private calls = 0;

  constructor(private readonly services: WatcherServices) {}

  /** Takes over what a sub-agent had no time to hear. */
  adopt(other: EditWatcher): void {
    this.pending.push(
      ...other.pending.splice(0).map((entry) => Object.assign(entry, { confirmedAt: undefined })),
    );
  }

  beforeCall({ workspace }: Turn, call: WatchedCall): void {
    const { prepared } = call;
    const { run } = prepared;
    const paths = prepared.effects
      .flatMap((effect) => (effect.kind === 'write' ? effect.path : []))
      .filter((path) => isCheckable(workspace, path));

    // Read at the last moment, since what the user saves while approval is pending is not the edit's doing.
    prepared.run = (context): Promise<ToolOutput> => {
      this.textsBefore.set(
        call,
        new Map(paths.map((path) => [path, isPresent(path) ? readSource(path) : ''])),
      );

      return run.call(prepared, context);
    };
  }

  async afterCall(turn: Turn, call: WatchedCall, output: ToolOutput): Promise<ToolOutput> {
    const textsBefore = this.textsBefore.get(call);
    const { edits, unchecked } = await (textsBefore
      ? this.byChecker(turn, editsOfTool(textsBefore), async (edit) => edit)
      : this.byChecker(turn, this.sourcesChangedBy(turn, call), editOfCommand));
    const neighbours = [...turn.chat.seenFiles.keys()].filter((path) => isCheckable(turn.workspace, path));
    let { text } = output;

    if (call.prepared.effects.some(({ kind }) => kind !== 'read')) {
      this.calls++;
    }

    for (const [checker, files] of edits) {
      const entry = this.track(checker, checker.findIntroduced({ files, neighbours }));

      await this.wait(turn, [entry], this.budgetMs);

      if (entry.findings) {
        const list = listProblems(turn, entry.findings, files[0]?.path);

        this.pending = this.pending.filter((other) => other !== entry);
        text += list && `\nThis ${textsBefore ? 'edit' : 'call'} introduced errors:\n${list}`;
        this.unshown.push(list);
      }
    }

    if (unchecked > 0) {
      text += `\n[${unchecked} more changed files were not checked for errors.]`;
    }

    return { ...output, text };
  }

  async beforeStep(turn: Turn): Promise<void> {
    this.budgetMs = STEP_BUDGET_MS;
    await this.deliverLate(turn, LATE_BUDGET_MS);
    this.show(turn);
  }

  /** The last chance in this turn for errors that are on their way. */
  async beforeEnd(turn: Turn): Promise<boolean> {
    const isLast = !this.services.isWatched && this.pending.length > 0;
    const { say } = turn;

    if (isLast) {
      this.budgetMs = LAST_BUDGET_MS;
      turn.emit({ type: 'progress', progress: { label: say('Waiting for the language server') } });
    }

    await this.wait(turn, this.pending, this.budgetMs - LATE_BUDGET_MS);

    const hasNote = await this.deliverLate(turn, this.budgetMs);

    if (isLast) {
      turn.emit({ type: 'progress', progress: null });
    }

    if (
      isLast &&
      !hasNote &&
      !turn.signal.aborted &&
      this.pending.splice(0).some(({ findings }) => !findings)
    ) {
      turn.emit(
        notice(
          'warning',
          say(
            'Some edits were not checked: the language server gave no answer in {0} s.',
            LAST_BUDGET_MS / 1000,
          ),
        ),
      );
    }

    this.show(turn);

    return hasNote;
  }

  /** The user may change any file before the next turn. */
  afterTurn(): void {
    this.calls++;
    this.unshown.length = 0;
  }

  /** Those that the model knows come first, in case there are too many. */
  private sourcesChangedBy({ journal, workspace, chat }: Turn, { prepared }: WatchedCall): CallChange[] {
    return (journal.changedBy(prepared) ?? [])
      .filter(
        ({ path, isIgnored }) => !isIgnored && this.services.isSource(path) && isCheckable(workspace, path),
      )
      .sort((one, other) => Number(chat.seenFiles.has(other.path)) - Number(chat.seenFiles.has(one.path)));
  }

  /** A call's files go to a server together, so that a rename across them is no error. */
  private async byChecker<Changed extends { path: string }>(
    turn: Turn,
    changes: Changed[],
    read: (change: Changed) => Promise<EditedFile | undefined>,
  ): Promise<{ edits: Map<Checker, EditedFile[]>; unchecked: number }> {
    const edits = new Map<Checker, EditedFile[]>();

    for (const change of changes.slice(0, MAX_FILES_OF_CALL)) {
      const checker = await this.services.checkerFor(turn, change.path);
      const edit = checker && (await read(change));

      if (checker && edit) {
        edits.set(checker, [...(edits.get(checker) ?? []), edit]);
      }
    }

    return { edits, unchecked: edits.size > 0 ? Math.max(0, changes.length - MAX_FILES_OF_CALL) : 0 };
  }

  private track(checker: Checker, findings: Promise<Finding[]>, confirmedAt?: number): PendingCheck {
    const entry: PendingCheck = {
      checker,
      confirmedAt,
      answer: findings.then((found) => {
        entry.findings = found;
      }),
    };

    this.pending.push(entry);

    return entry;
  }

  private async wait({ signal }: Turn, entries: PendingCheck[], limitMs: number): Promise<void> {
    const allowedMs = Math.min(limitMs, this.budgetMs);

    if (allowedMs <= 0 || entries.every(({ findings }) => findings)) {
      return;
    }

    const start = performance.now();
    const over = new AbortController();
    const timeout = sleep(allowedMs, undefined, { signal: AbortSignal.any([signal, over.signal]) });

    await Promise.race([Promise.all(entries.map(({ answer }) => answer)), timeout.catch(() => {})]);
    over.abort();
    this.budgetMs -= performance.now() - start;
  }

  private holds({ findings, confirmedAt }: PendingCheck): boolean {
    return (
      confirmedAt === this.calls && Boolean(findings?.every(({ path, text }) => readSource(path) === text))
    );
  }

  private async deliverLate(turn: Turn, limitMs: number): Promise<boolean> {
    const doubtful = this.pending.filter((entry) => entry.findings?.length && !this.holds(entry));
    const checkers = new Set(doubtful.map(({ checker }) => checker));

    this.pending = this.pending.filter((entry) => !entry.findings || this.holds(entry));

    const confirmations = [...checkers].map((checker) => {
      const findings = doubtful.flatMap((entry) => (entry.checker === checker && entry.findings) || []);

      return this.track(checker, checker.findRemaining(findings), this.calls);
    });

    await this.wait(turn, confirmations, limitMs);

    const due = this.pending.filter((entry) => this.holds(entry));
    const list = listProblems(
      turn,
      due.flatMap(({ findings = [] }) => findings),
    );

    this.pending = this.pending.filter((entry) => !due.includes(entry));
    this.unshown.push(list);

    if (list) {
      turn.chat.addNote(
        `Earlier edits introduced these errors, which are still there:\n${list.replace(/<(?=\/note>)/gi, '&lt;')}`,
      );
    }

    return list !== '';
  }

  /** An edit's card shows its diff and not its result, so the errors follow the step's cards. */
  private show(turn: Turn): void {
    const list = this.unshown.splice(0).filter(Boolean).join('\n');

    if (list) {
      turn.emit(notice('warning', `${turn.say('Edits introduced errors:')}\n${list}`));
    }

    this.services.tellFailures();
  }
}
