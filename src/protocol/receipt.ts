/** What a turn did, as the program saw it. The model has no part in it. */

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
  command: string;
  /** Null when it did not run to its end. */
  exitCode: number | null;
  /** Files changed after it ran. */
  stale: boolean;
  /** The exit code is not the check's own, as in `make | tail`. */
  masked: boolean;
  /** It is the user's own `check`, which the turn had to pass. */
  required?: true;
}

export interface Receipt {
  files: FileChange[];
  checks: Check[];
  /** In US dollars. Null when a model's price is not known. */
  cost: number | null;
  /** One line for each thing that the turn changed, or may have, and that undo cannot take back. */
  uncovered: string[];
}
