/** The changes of one target, whether they come from the chat's checkpoints or from git. */
import type { Name } from '../../workspace/checkpoints/names.ts';
import type { FileDiff } from './file-diffs.ts';

/** What one turn or commit made of a file. A side with no file is empty. */
export interface Step {
  /** The user's message, or the commit's id and subject. */
  origin: string;
  before: Buffer;
  after: Buffer;
}

/** What git does to a file between the working folder and its own objects. */
export interface Conversion {
  /** The attribute, such as Git LFS's `filter`, under which a blob is not the file's content. */
  obstacle?: string;
  /** The blob with the line endings that a checkout would give it. */
  checkOut(blob: string): Promise<Buffer>;
}

export interface Comparison {
  title: string;
  files: FileDiff[];
  /** What is left out, and why. */
  gaps: string[];
  /** What the changes were meant to do: the user's messages or the commits', latest first. */
  intents: string[];
  /** The changes are turns of this chat. */
  isOfChat: boolean;
  read(blob: string): Promise<Buffer>;
  /** Oldest first. */
  stepsOf(name: Name): Promise<Step[]>;
  conversionOf?(name: Name): Promise<Conversion>;
  /**
   * Present when the changes end at a commit, and not at the working files. It writes that commit's files to a
   * folder that lasts until `close`, and resolves to the top of that copy and of the repository.
   */
  writeCopy?(): Promise<{ copy: string; original: string }>;
  close(): Promise<void>;
}
