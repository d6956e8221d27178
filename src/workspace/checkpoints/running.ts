/** A running turn's folder in `running/`: all that another process needs to close the turn if this one dies. */

import * as fs from 'node:fs';
import { tryJson } from '../../platform/fallback.ts';
import { readIfPresent } from '../../platform/files.ts';
import type { Child } from '../../platform/programs.ts';
import { startSentinel } from '../../platform/watchdog.ts';
import { BASELINE_FILE, type Baseline, readBaseline } from './baseline.ts';
import type { Change, PathState } from './entries.ts';
import type { Scope } from './ignore-rules.ts';
import type { Name } from './names.ts';
import type { Seen } from './state.ts';
import type { Store } from './store.ts';

/** A running turn touches its log this often, which dates a crash that nothing else has. */
const HEARTBEAT_MS = 500;

/** Its input ends with no line only if we die, and then it marks the moment. */
const SENTINEL = 'read -r line || [ -e "$0" ] || : > "$0"';

export interface TurnLabel {
  /** Sorts by age. */
  id: string;
  chatId: string;
  /** The start of the user's message. */
  title: string;
}

/** Paths as they were just before a file tool wrote to them or beneath them. */
export type Images = Record<Name, PathState>;

export interface Step extends Change {
  /** Made between the calls while a background command ran, so by that or by the user. */
  isUnsure?: true;
}

/** The calls that are under way. */
export interface Pending {
  images: Images;
  /** `since` is the time of the snapshot that they started from. */
  commands?: { since: number; targets: string[] };
}

/** What a turn has done so far. */
export interface Tally extends TurnLabel {
  steps: Step[];
  uncovered: string[];
  /** Another chat's command ran at the same time, and may have made some of the steps. */
  isShared: boolean;
  /** The files that its file tools wrote. */
  written: Name[];
  pending: Pending;
  scope?: Scope;
}

/** Lists are added to the tally's, and the rest replaces what it had. */
export type LogLine = Partial<Tally> & {
  /** How the latest snapshot differs from the one before, or from the baseline. */
  drift?: [Name, Seen | null][];
};

export function newTally(label: TurnLabel): Tally {
  return { ...label, steps: [], uncovered: [], isShared: false, written: [], pending: { images: {} } };
}

export function addLine(tally: Tally, { drift: _, steps, uncovered, written, ...rest }: LogLine): void {
  for (const step of steps ?? []) {
    tally.steps.push(step);
  }

  Object.assign(tally, rest);
  tally.uncovered = uncovered?.length ? [...new Set([...tally.uncovered, ...uncovered])] : tally.uncovered;
  tally.written = written?.length ? [...new Set([...tally.written, ...written])] : tally.written;
}

export class RunningLog {
  private readonly heartbeat: NodeJS.Timeout;
  private readonly release: (() => void) | undefined;
  private sentinel: Child | undefined;

  /** Call it under the store's lock. */
  constructor(
    private readonly store: Store,
    private readonly label: TurnLabel,
  ) {
    fs.mkdirSync(this.path(), { mode: 0o700 });
    this.append(label);
    this.release = store.claim(label.id);
    this.heartbeat = setInterval(
      () => fs.utimes(this.path('log'), new Date(), new Date(), () => {}),
      HEARTBEAT_MS,
    );
    this.heartbeat.unref();
  }

  /** The line break comes first, so that a line that a full disk tore does not spoil the next. */
  append(line: LogLine): void {
    fs.appendFileSync(this.path('log'), `\n${JSON.stringify(line)}`, { mode: 0o600 });
  }

  /** The store's baseline is replaced and never written into, so a link is as good as a copy. */
  keepBaseline(): Baseline {
    if (!fs.existsSync(this.path(BASELINE_FILE)) && fs.existsSync(this.store.path(BASELINE_FILE))) {
      fs.linkSync(this.store.path(BASELINE_FILE), this.path(BASELINE_FILE));
    }

    return readBaseline(this.store, 'running', this.label.id, BASELINE_FILE);
  }

  /** Sees to it that a crash is dated exactly, so that the user's next edit is not taken for a command's. */
  watchForCrash(): void {
    // If it fails to start, the heartbeat dates the crash.
    this.sentinel ??= startSentinel(SENTINEL, [this.path('ended')]);
  }

  /** Says that the pending calls have ended, though what they did could not be recorded. It needs no room. */
  markEnded(): void {
    try {
      fs.writeFileSync(this.path('ended'), '');
    } catch {
      // The heartbeat dates it.
    }
  }

  /** From now on, a folder that is still there counts as a dead turn's. */
  stop(): void {
    clearInterval(this.heartbeat);
    this.sentinel?.stdin?.end('\n');
    this.release?.();
  }

  private path(...parts: string[]): string {
    return this.store.path('running', this.label.id, ...parts);
  }
}

/** What a turn that never reached its end has left. */
export interface Remains {
  tally: Tally;
  /** Its last snapshot. */
  files: Map<Name, Seen>;
  /** A file that was written at this time or later may be the user's work. */
  endedAt: number;
}

export function lastSignOf(store: Store, id: string): number {
  return fs.statSync(store.path('running', id, 'log'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function readLines(path: string): LogLine[] {
  return (readIfPresent(path) ?? '').split('\n').flatMap((line) => tryJson<LogLine>(line) ?? []);
}

export function readRemains(store: Store, id: string): Remains {
  const tally = newTally({ id, chatId: '', title: '' });
  const files = new Map(readBaseline(store, 'running', id, BASELINE_FILE).files);
  const ended = fs.statSync(store.path('running', id, 'ended'), { throwIfNoEntry: false });

  for (const line of readLines(store.path('running', id, 'log'))) {
    addLine(tally, line);

    for (const [name, seen] of line.drift ?? []) {
      if (seen) {
        files.set(name, seen);
      } else {
        files.delete(name);
      }
    }
  }

  return { tally, files, endedAt: ended?.mtimeMs ?? lastSignOf(store, id) + 2 * HEARTBEAT_MS };
}
