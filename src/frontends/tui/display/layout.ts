/** Makes untrusted text safe to draw, and fits text to a width. */

import { sliceByColumn, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui/dist/utils.js';
import { plainText, TAB } from '../../plain-text.ts';

/** Lines up text under what follows a one-character marker. */
export const INDENT = '  ';

/** Not a dingbat such as U+276F: measuring one compiles the emoji pattern, which delays the first frame. */
export const INPUT_MARKER = '› ';

const STYLE = String.raw`\x1b\[[\d;]*m`;
const STYLE_OR_CHARACTER = new RegExp(String.raw`(${STYLE})|.\p{M}{0,8}`, 'gsu');
const END_OF_STYLE = '\x1b[22;39m';
/** The first column of a table, and the indentation with any bullet or number. */
const LEADS = [/^ *\S+ {2,}/, /^ *(?:(?:[-!✓✗]|\d+\.) )?/];

/** For text that is only read: control codes are dropped. */
export function cleanText(text: string): string {
  return plainText(text).replaceAll('\t', TAB);
}

export function cleanLine(text: string): string {
  return cleanText(text).replace(/\s+/g, ' ').trim();
}

export function clip(line: string, width: number): string {
  return visibleWidth(line) > width
    ? `${sliceByColumn(line, 0, Math.max(0, width - 1), true)}…\x1b[0m`
    : line;
}

/** Puts `marker` before the first line, and lines up the rest under it. */
export function hang(lines: readonly string[], marker: string): string[] {
  const indent = ' '.repeat(visibleWidth(marker));

  return lines.map((line, index) => (index === 0 ? marker : indent) + line);
}

/** The columns left beside `marker`: never fewer than one wide character needs. */
export function widthBeside(marker: string, width: number): number {
  return Math.max(2, width - visibleWidth(marker));
}

/** Wraps prose, which may be styled, at its spaces. */
export function wrap(text: string, width: number, marker = INDENT): string[] {
  return hang(wrapTextWithAnsi(text, widthBeside(marker, width)), marker);
}

/** Wraps unstyled lines. What runs over lines up with its line's indentation, bullet or second column. */
export function wrapLines(
  text: string,
  width: number,
  marker = INDENT,
  style: (line: string) => string = String,
): string[] {
  const room = widthBeside(marker, width);
  const rows = text.split('\n').flatMap((line) => {
    const lead = LEADS.map((pattern) => pattern.exec(line)?.[0]).find(
      (start) => start !== undefined && visibleWidth(start) <= room / 2,
    );

    return wrap(line.slice(lead?.length), room, lead ?? '');
  });

  return hang(rows.map(style), marker);
}

/** Cuts a line of code into rows, and unlike `wrap` keeps every space. A style that is open carries over. */
export function breakLine(line: string, width: number): string[] {
  if (visibleWidth(line) <= width) {
    return [line];
  }

  const rows: string[] = [];
  let row = '';
  let used = 0;
  let style = '';

  for (const [piece, code] of line.matchAll(STYLE_OR_CHARACTER)) {
    const columns = code ? 0 : visibleWidth(piece);

    if (used + columns > width && used > 0) {
      rows.push(row + (style && END_OF_STYLE));
      row = style;
      used = 0;
    }

    style = code ?? style;
    row += piece;
    used += columns;
  }

  return [...rows, row];
}

/** Lines as a terminal would leave them: a progress bar keeps only what follows its last carriage return. */
export function outputLines(output: string): string[] {
  const text = output.trimEnd();

  return text === ''
    ? []
    : text.split('\n').map((line) => cleanText(line.trimEnd().split('\r').at(-1) ?? ''));
}
