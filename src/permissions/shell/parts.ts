/** What the analysis finds in a command line. The policy judges each part by itself. */

/** One word as the program will get it. */
export interface Argument {
  /** As it was written. */
  text: string;
  /** Absent when only running the line would tell. */
  value?: string;
  /** Came from a glob, so it holds only while the files stay as they are. */
  isGlobbed?: boolean;
}

export interface ProgramPart {
  kind: 'program';
  text: string;
  /** Without its directory. */
  name: string;
  /** The program as it was written, then its arguments. */
  words: Argument[];
  /** `words` without leading options that change nothing about the action, such as git's `--no-pager`. */
  plainWords?: Argument[];
  /** `passes`: adds nothing to the other parts, like `cd` or `time`. `reads`: is proved to change nothing. */
  conduct: 'passes' | 'reads' | 'acts';
  /** Why a program that usually only reads `acts` here. Completes a sentence whose subject is `text`. */
  unprovedBecause?: string;
  /** Started by another part, such as `npx` or `sudo`, whose approval covers it. */
  isLaunched?: boolean;
  /** What a grant may cover. Absent when only the exact line may be granted. */
  prefix?: string[];
  /** The line's exit code may not be this program's. */
  isMasked?: boolean;
  /** A shell that runs what is typed into it. */
  isPrompt?: boolean;
}

export interface FilePart {
  kind: 'file';
  text: string;
  /** Absolute, with symlinks resolved. Absent when only running the line would tell. */
  path?: string;
  /** `list` sees names and sizes only. `mention` is an operand of a program that the analysis does not know. */
  access: 'list' | 'read' | 'write' | 'mention';
  /** A write by redirect or option, which approval of the program does not cover. */
  isExtra?: boolean;
  /** For a directory that is read to its depths: the options with which ripgrep lists the same files. */
  treeOptions?: string[];
}

/** `caveat`: no prefix describes it. `hidden`: it may also run a program that the analysis cannot name. */
export interface DoubtPart {
  kind: 'caveat' | 'hidden';
  text: string;
  /** Completes a sentence whose subject is `text`. */
  why: string;
}

export type Part = ProgramPart | FilePart | DoubtPart;

export interface Destruction {
  kind: 'delete' | 'discard-changes' | 'clean-untracked';
  /** Absolute, with globs expanded. For git: the paths named, else the directory that it acts on. */
  paths: string[];
  /** Whether files that git ignores go too. */
  includesIgnored: boolean;
}

/** With `search`, `paths` are where `find` starts, and what goes is what these arguments print. */
export type PlannedDestruction = Destruction & { search?: { cwd: string; args: string[] } };

export function literal(value: string): Argument {
  return { text: value, value };
}
