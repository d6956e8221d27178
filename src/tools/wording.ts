import { cutAt, LINE_CUT } from '../platform/cut.ts';

/** What a token, or a URL with its password, is made of. */
export const WORD_CHARACTER = /[\w+/=.:@%~-]/;
export const MAX_WORD_CHARACTERS = 256;

/** A line as `read_file` shows it. */
export function numbered(lineNumber: number, text: string): string {
  return `${lineNumber}\t${text}`;
}

/** Cuts a long line and marks the cut. It avoids cutting a word, as half of a secret would not be hidden. */
export function clipped(line: string, length: number): string {
  if (line.length <= length) {
    return line;
  }

  let end = length;

  while (end > 0 && length - end < MAX_WORD_CHARACTERS && WORD_CHARACTER.test(line[end] ?? '')) {
    end -= 1;
  }

  return (
    cutAt(line, end === 0 || length - end === MAX_WORD_CHARACTERS ? length : Math.min(end + 1, length)) +
    LINE_CUT
  );
}

/** Joins the parts of a result, leaving out those that do not apply. */
export function joinLines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}
