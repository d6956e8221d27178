import { cutAt } from '../protocol/cut.ts';

/** A line as `read_file` shows it. */
export function numbered(lineNumber: number, text: string): string {
  return `${lineNumber}\t${text}`;
}

/** Cuts a long line, never through a character, and marks the cut. */
export function clipped(line: string, length: number): string {
  return line.length <= length ? line : `${cutAt(line, length)}…[line cut]`;
}

/** Joins the parts of a result, leaving out those that do not apply. */
export function joinLines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}
