/**
 * The matcher works on byte strings: one character for each byte of the file. Whatever the encoding, the
 * bytes that an edit does not touch then come back as they were.
 */
export const BYTE_ORDER_MARK = '\xef\xbb\xbf';

export interface Line {
  start: number;
  text: string;
  /** Empty on the last line, which is itself empty after a final newline. */
  ending: string;
}

export function toByteString(text: string): string {
  return Buffer.from(text).toString('latin1');
}

export function fromByteString(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

export function splitLines(bytes: string): Line[] {
  const lines: Line[] = [];
  let start = 0;

  for (const { 0: ending, index } of bytes.matchAll(/\r?\n/g)) {
    lines.push({ start, text: bytes.slice(start, index), ending });
    start = index + ending.length;
  }

  lines.push({ start, text: bytes.slice(start), ending: '' });

  return lines;
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

/** `trimEnd` would also take the byte A0, which is part of many UTF-8 characters. */
export function withoutTrailingSpace(line: string): string {
  let end = line.length;

  while (line[end - 1] === ' ' || line[end - 1] === '\t') {
    end -= 1;
  }

  return line.slice(0, end);
}

export function isBlank(line: string): boolean {
  return indentOf(line).length === line.length;
}
