/** Works out the bytes that take a match's place, in the file's own conventions. */
import { diffArrays } from 'diff';
import { indentOf, isBlank, type Line, splitLines } from './lines.ts';
import type { Match, Rung } from './locate.ts';
import { type IndentPair, nestsAlike, reindent } from './reindent.ts';
import { restoreTypography } from './typography.ts';

const DIFF_TIMEOUT_MS = 1000;

interface Rewrite {
  source: string;
  file: Line[];
  rung: Rung;
  oldLines: string[];
  newLines: string[];
}

/** For each match, its replacement, or undefined if the new text cannot be fitted there safely. */
export function replacementsOf(rewrite: Rewrite, matches: Match[]): (string | undefined)[] {
  const { source, file, rung, oldLines } = rewrite;
  const newLines = rung.trimsEnd ? withoutNextIndent(rewrite) : rewrite.newLines;
  const origins = originsOf(oldLines, newLines);
  const fileUsesTabs = rung.trimsStart === true && source.includes('\n\t');

  return matches.map((match) => {
    const found = source.slice(match.start, match.end);
    const restored = rung.folds
      ? restoreTypography(found, oldLines.join('\n'), newLines.join('\n'))?.split('\n')
      : newLines;
    const fitted =
      restored && rung.trimsStart ? fitIndentation(restored, rewrite, match, fileUsesTabs) : restored;
    const foundLines = splitLines(found);
    const usualEnding = file[match.line]?.ending || file[match.line - 1]?.ending || '\n';

    // A line that the edit only quotes keeps its bytes, whatever the match overlooked in it.
    return fitted
      ?.map((text, index) => {
        const original = foundLines[origins[index] ?? -1];
        const ending = index === fitted.length - 1 ? '' : original?.ending || usualEnding;
        const isWholeLine = index > 0 && (origins[index] ?? 0) > 0;

        return (original && (isWholeLine || origins[index] === index) ? original.text : text) + ending;
      })
      .join('');
  });
}

/** A loose match stops short of the next line's indentation, so the new text must not repeat it. */
function withoutNextIndent({ oldLines, newLines }: Rewrite): string[] {
  const oldLast = oldLines.at(-1) ?? '';
  const newLast = newLines.at(-1) ?? '';

  return isBlank(oldLast) && newLast === oldLast ? newLines.with(-1, '') : newLines;
}

/** For each new line, the index of the old line that it repeats. */
function originsOf(oldLines: string[], newLines: string[]): (number | undefined)[] {
  const changes = diffArrays(oldLines, newLines, { timeout: DIFF_TIMEOUT_MS }) ?? [];
  let oldIndex = 0;

  return changes.flatMap(({ value, added, removed }) => {
    const first = oldIndex;

    oldIndex += added ? 0 : value.length;

    return removed ? [] : value.map((_, index) => (added ? undefined : first + index));
  });
}

function fitIndentation(
  lines: string[],
  { file, oldLines }: Rewrite,
  match: Match,
  fileUsesTabs: boolean,
): string[] | undefined {
  const [first, ...rest] = oldLines.map((line, index): IndentPair[] =>
    isBlank(line) ? [] : [{ given: indentOf(line), actual: indentOf(file[match.line + index]?.text ?? '') }],
  );
  const later = rest.flat();
  const all = [...(first ?? []), ...later];
  const line = file[match.line];
  const before = line?.text.slice(0, match.start - line.start) ?? '';

  if (before === '') {
    return nestsAlike(all) ? reindent(lines, all, fileUsesTabs) : undefined;
  }

  // Old text that starts at a line's first word is either shifted left as a whole, or lacks only that indent.
  const pairs = isBlank(before) && nestsAlike(all) ? all : later;
  const [head = '', ...tail] = lines;
  const fitted = nestsAlike(pairs) ? reindent(tail, pairs, fileUsesTabs) : undefined;

  return fitted && [head, ...fitted];
}
