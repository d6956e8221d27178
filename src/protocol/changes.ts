/** Changes to files as a person goes through them. Secrets and protected files are hidden already. */

export interface ChangedFile {
  /** From the workspace. */
  path: string;
  change: 'added' | 'deleted' | 'modified' | 'renamed';
  added: number;
  removed: number;
  hunkCount: number;
}

export interface OpenedChanges {
  /** Names them in the other `changes` requests. */
  id: string;
  title: string;
  files: ChangedFile[];
  /** What is left out, and why. */
  gaps: string[];
}

/** What is reverted as one: some lines, a rename, a change of mode, or a file that cannot be taken apart. */
export interface Hunk {
  /** The same whenever the same change to the same file is shown. */
  key: string;
  /** The first changed line, in the new file. */
  line?: number;
  remark?: string;
  /** A unified diff from its `@@` on. It may be empty. */
  diff: string;
  /** The messages, or the commits, that led to it. */
  origins: string[];
}

/** `file` and `hunk` count from 0. */
export interface HunkAddress {
  id: string;
  file: number;
  hunk: number;
}
