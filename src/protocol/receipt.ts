/** What a turn did, as the program saw it. The model has no part in it. */
import type { Say } from '../i18n/language.ts';
import type { Cost } from './spending.ts';

export interface FileChange {
  /** Relative to the workspace. */
  path: string;
  change: 'added' | 'modified' | 'deleted';
  /** Lines. Null for a binary file. */
  added: number | null;
  removed: number | null;
}

/** The last run of a command that tests, builds or lints. */
export interface Check {
  /** Without the pipes and other commands around it. A folder other than the workspace follows in brackets. */
  command: string;
  /** The command line that it was a part of, where that holds more. */
  line?: string;
  /** Its own. Null when it did not run to its end, or the shell could not say. */
  exitCode: number | null;
  /** Files changed after it ran. */
  stale: boolean;
  /** The shell could not say how it ended, so `exitCode` proves nothing. */
  masked: boolean;
  /** It is the user's own `check`, which the turn had to pass. */
  required?: true;
}

/** A check as one call reports it. `stale` speaks only of the rest of its own line. */
export interface CheckResult extends Check {
  /** Names each check whose earlier runs this one replaces, however they were spelled. */
  keys: string[];
  /** Absent where the shell could not say how it ran. */
  invocation?: Invocation;
}

/** What it takes to run a check again. Folders are absolute. */
export interface Invocation {
  /** The check alone, and where it ran. */
  command: string;
  directory: string;
  /** Where its line began, and how long all of that took. */
  lineDirectory: string;
  lineMs: number;
}

/** How a check that passed fares with the turn's tests and the code from before the turn. */
export interface Proof {
  verdict: 'proved' | 'passes_without_change' | 'inconclusive';
  /** Empty when a proof was asked for, and there was no check. */
  command: string;
  /** Why it is inconclusive. */
  reason?: string;
}

/** A test that the turn deleted, skipped or made to assert less, or a check that it silenced. */
export interface Weakening {
  path: string;
  /** In the file as the turn left it. Absent for what was deleted. */
  line?: number;
  reason: string;
}

export interface Receipt extends Cost {
  files: FileChange[];
  checks: Check[];
  /** One line for each thing that the turn changed, or may have, and that undo cannot take back. */
  uncovered: string[];
  proof?: Proof;
  /** Absent when there are none. */
  weakened?: Weakening[];
}

export function proofInWords({ verdict, command, reason = '' }: Proof, say: Say): string {
  return {
    proved: say('proved: {0} fails without the change', command),
    passes_without_change: say('not proved: {0} passes without the change too', command),
    inconclusive: say('proof inconclusive: {0}', reason),
  }[verdict];
}
