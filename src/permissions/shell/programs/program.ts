import type { Call } from '../call.ts';

/** Lines that the tests analyse. They may use the files `a.txt`, `b.txt`, `src/c.ts` and `.env`. */
interface Examples {
  /** Proved read-only. */
  reads?: string[];
  /** Not proved read-only, or not inside the workspace. */
  asks?: string[];
  /** Seen to run the program `marker`. */
  runs?: string[];
  /** May run a program that cannot be named. */
  hides?: string[];
}

/** What the analysis knows about some programs. */
export interface Program extends Examples {
  /** Separated by spaces. */
  names: string;
  /** The call starts as one that acts and may be granted only as the exact line. */
  examine(call: Call): void;
}

/** The program and the `count` words after it, if each of those is a name rather than an option or data. */
export function prefixOf({ part }: Call, count: number): string[] | undefined {
  const words = (part.plainWords ?? part.words).slice(0, count + 1).map(({ value = '' }) => value);

  return words.length > count && words.every((word) => /^[\w./@][\w./@:+-]*$/.test(word)) ? words : undefined;
}
