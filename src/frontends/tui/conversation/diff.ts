import { extname } from 'node:path';
import { revealLine } from '../../plain-text.ts';
import { breakLine, hang, INDENT, widthBeside, wrap } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { highlight } from './highlight.ts';

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const FILE_HEADER = 'diff --git ';
const FILE_REMARK = /^(new file|deleted file|old mode|new mode|Binary files)/;

export interface DiffLine {
  /** `@` stands for the gap between two hunks, `●` for a file's name, and `\` for a remark such as a missing final newline. */
  sign: string;
  /** In the old file for a removed line, else in the new one. */
  number?: number;
  text: string;
}

/** `names` is `a/path b/path`. */
function pathIn(names: string): string {
  return names.slice(0, (names.length - 1) / 2).replace('a/', '');
}

/** The lines of a unified diff's hunks. In git's diff of several files, each starts with its name. */
export function parseDiff(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let next: { old: number; new: number } | undefined;

  for (const line of diff.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const header = HUNK_HEADER.exec(line);
    const sign = line.charAt(0);

    if (line.startsWith(FILE_HEADER)) {
      lines.push({ sign: '●', text: pathIn(line.slice(FILE_HEADER.length)) });
      next = undefined;
    } else if (!next && lines.length > 0 && FILE_REMARK.test(line)) {
      lines.push({ sign: '\\', text: line });
    } else if (header) {
      lines.push(...(next ? [{ sign, text: '' }] : []));
      next = { old: Number(header[1]), new: Number(header[2]) };
    } else if (next && sign === '\\') {
      lines.push({ sign, text: line.slice(1).trim() });
    } else if (next) {
      lines.push({ sign, number: sign === '-' ? next.old : next.new, text: line.slice(1) });
      next.old += sign === '+' ? 0 : 1;
      next.new += sign === '-' ? 0 : 1;
    }
  }

  return lines;
}

/** `path` tells the language. */
export function drawDiff(all: DiffLine[], path: string, theme: Theme, width: number): string[] {
  // The heading above has already named this file.
  const lines = all.filter(({ sign, text }) => sign !== '●' || text !== path);
  const digits = String(lines.reduce((highest, line) => Math.max(highest, line.number ?? 0), 0)).length;
  const texts = lines.map(({ text }) => revealLine(text));
  const coloured = highlight(texts, extname(path).slice(1), theme);

  return lines.flatMap(({ sign, number }, index) => {
    if (sign === '@') {
      return INDENT + theme.muted('⋮'.padStart(digits));
    }

    const style = { '+': theme.success, '-': theme.danger }[sign] ?? theme.muted;
    const tint = { '+': theme.added, '-': theme.removed }[sign];
    const gutter = `${INDENT}${theme.muted(String(number ?? '').padStart(digits))} ${style(sign)} `;
    const rows = breakLine(coloured[index] ?? '', widthBeside(gutter, width));

    return hang(rows.map(tint ?? String), gutter);
  });
}

/** Git's diff of any number of files, drawn as one block for each. */
export function drawFileDiffs(diff: string, theme: Theme, width: number): string[][] {
  return diff
    .split(/(?<=^|\n)diff --git /)
    .slice(1)
    .map((section) => {
      const [names = '', ...header] = (section.split('\n@@', 1)[0] ?? '').split('\n');
      const path = pathIn(names);
      const remarks = header.filter((line) => FILE_REMARK.test(line));

      return [
        ...wrap(theme.bold(revealLine(path)), width, theme.accent('● ')),
        ...remarks.flatMap((remark) => wrap(theme.muted(revealLine(remark)), width)),
        ...drawDiff(parseDiff(section), path, theme, width),
      ];
    });
}

/** Such as `+3 −1`. */
export function diffTotals(lines: DiffLine[], theme: Theme): string {
  const count = (sign: string): number => lines.filter((line) => line.sign === sign).length;

  return `${theme.success(`+${count('+')}`)} ${theme.danger(`−${count('-')}`)}`;
}
