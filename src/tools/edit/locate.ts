/** Finds an edit's old text in a file, on a ladder from strict to loose. It never guesses by similarity. */
import { indentOf, isBlank, type Line, withoutTrailingSpace } from './lines.ts';
import { fold, unfoldOffset } from './typography.ts';

export interface Rung {
  /** What was overlooked, in words. Absent for an exact match. */
  ignoring?: string;
  trimsEnd?: boolean;
  trimsStart?: boolean;
  folds?: boolean;
}

const RUNGS: readonly Rung[] = [
  {},
  { ignoring: 'trailing whitespace', trimsEnd: true },
  { ignoring: 'indentation', trimsEnd: true, trimsStart: true },
  { ignoring: 'the style of quotes and dashes', trimsEnd: true, trimsStart: true, folds: true },
];

/** A span of the file with as many lines as the old text. */
export interface Match {
  start: number;
  end: number;
  /** The index of its first line. */
  line: number;
}

/** Every match, overlapping ones too, on the first rung that has any. */
export function locate(file: Line[], wanted: string[]): { rung: Rung; matches: Match[] } | undefined {
  for (const rung of wanted.every(isBlank) ? RUNGS.slice(0, 1) : RUNGS) {
    const matches = matchesOn(rung, file, wanted);

    if (matches.length > 0) {
      return { rung, matches };
    }
  }

  return undefined;
}

/** The same for whole lines, from the index `from` on. `starts` are indexes of lines. */
export function locateLines(
  file: Line[],
  wanted: string[],
  from: number,
): { rung: Rung; starts: number[] } | undefined {
  for (const rung of RUNGS) {
    const wantedKeys = wanted.map((line) => keyOf(line, rung));
    const keys = file.slice(from).map(({ text }) => keyOf(text, rung));
    const starts = [...keys.keys()].filter((start) =>
      wantedKeys.every((key, offset) => key === keys[start + offset]),
    );

    if (starts.length > 0) {
      return { rung, starts: starts.map((start) => from + start) };
    }
  }

  return undefined;
}

function keyOf(line: string, rung: Rung): string {
  const ended = rung.trimsEnd ? withoutTrailingSpace(line) : line;
  const trimmed = rung.trimsStart ? ended.slice(indentOf(ended).length) : ended;

  return rung.folds ? fold(trimmed) : trimmed;
}

function matchesOn(rung: Rung, file: Line[], wanted: string[]): Match[] {
  const keys = file.map(({ text }) => keyOf(text, rung));
  const wantedKeys = wanted.map((line) => keyOf(line, rung));
  const haystack = keys.join('\n');
  const needle = wantedKeys.join('\n');
  const matches: Match[] = [];
  let line = 0;
  let lineStart = 0;

  for (let index = haystack.indexOf(needle); index !== -1; index = haystack.indexOf(needle, index + 1)) {
    while (index > lineStart + (keys[line]?.length ?? 0)) {
      lineStart += (keys[line]?.length ?? 0) + 1;
      line += 1;
    }

    const lastLine = line + wanted.length - 1;
    const startColumn = index - lineStart;
    const endColumn = (lastLine === line ? startColumn : 0) + (wantedKeys.at(-1)?.length ?? 0);
    const start = startOf(rung, file[line], startColumn, wanted[0] ?? '');
    const end = endOf(rung, file[lastLine], endColumn, wanted.at(-1) ?? '');

    if (start !== undefined && end !== undefined) {
      matches.push({ start, end, line });
    }
  }

  return matches;
}

/** The offset in the file of a column in a line's key. */
function offsetOf(rung: Rung, { start, text }: Line, column: number): number {
  const skipped = rung.trimsStart ? indentOf(text).length : 0;

  return start + (rung.folds ? unfoldOffset(text, skipped + column) : skipped + column);
}

/** Whitespace that was trimmed from the old text still says that it begins where a line does. */
function startOf(rung: Rung, line: Line | undefined, column: number, wanted: string): number | undefined {
  if (!line) {
    return undefined;
  }

  if (wanted === '') {
    return line.start + line.text.length;
  }

  const wasTrimmed = rung.trimsStart ? indentOf(wanted) !== '' : rung.trimsEnd && isBlank(wanted);

  if (wasTrimmed) {
    return column === 0 ? line.start : undefined;
  }

  return offsetOf(rung, line, column);
}

/** Likewise at its end, so that `count ` never matches the start of `counter`. */
function endOf(rung: Rung, line: Line | undefined, column: number, wanted: string): number | undefined {
  if (!line) {
    return undefined;
  }

  if (rung.trimsEnd && isBlank(wanted)) {
    return line.start;
  }

  const end = offsetOf(rung, line, column);

  if (rung.trimsEnd && withoutTrailingSpace(wanted) !== wanted) {
    return isBlank(line.text.slice(end - line.start)) ? line.start + line.text.length : undefined;
  }

  return end;
}
