import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import { standInWithin } from '../../agent/secrets/concealment.ts';
import { plural } from '../../i18n/plural.ts';
import { messageOf } from '../../protocol/errors.ts';
import { joinLines } from '../wording.ts';
import type { Edit } from './edits.ts';
import { BYTE_ORDER_MARK, type Line, splitLines, toByteString } from './lines.ts';
import { locate, type Match } from './locate.ts';
import { describeDifference, nearestLine, showPassage } from './nearest.ts';
import { replacementsOf } from './replacement.ts';

/** A shorter text may be in the file by chance. */
const MIN_TELLING_CHARACTERS = 8;
const ALREADY_APPLIED = 'newText is in the file already. If this edit has been made, do not send it again.';

const MAX_LISTED_LINES = 20;
/** In GBK, GB18030, Big5 and Shift JIS, a byte from `0` up can be the second half of a character. */
const POSSIBLE_PAIR = /^[\x80-\xff][0-\xff]/;
const NON_ASCII = /[\x80-\xff]/;

/** Where an edit was made. */
export interface Landing {
  /** Line numbers in the finished file, one for each place. */
  lines: number[];
  /** Where each of those places ends. */
  lastLines: number[];
  /** What a loose match overlooked. */
  ignoring?: string;
}

/** One replaced span, by line, in the text as it was before its edit. */
interface Splice {
  line: number;
  removedLines: number;
  addedLines: number;
}

/** Applies all the edits, or throws an error that names the one at fault and how to mend it. */
export function applyEdits(bytes: Buffer, edits: Edit[]): { bytes: Buffer; landings: Landing[] } {
  const whole = bytes.toString('latin1');
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const isForeign = !isUtf8(bytes);
  const landings: Landing[] = [];
  let source = whole.slice(mark.length);

  for (const [index, edit] of edits.entries()) {
    try {
      const { text, splices, ignoring } = applyEdit(source, mark ? withoutMarks(edit) : edit, isForeign);

      source = text;

      for (const landing of landings) {
        landing.lines = shifted(landing.lines, splices);
        landing.lastLines = shifted(landing.lastLines, splices);
      }

      landings.push({ ...placesOf(splices, edit.newText), ignoring });
    } catch (error) {
      const twin = landings[edits.findIndex((earlier) => isDeepStrictEqual(earlier, edit))];

      // An edit that is listed twice, and has nothing left to match, has been made.
      if (twin && !locate(splitLines(source), toByteString(edit.oldText).split(/\r?\n/))) {
        landings.push({ ...twin });
        continue;
      }

      throw new Error(
        joinLines(
          `Edit ${index + 1} of ${edits.length} failed, so nothing was written. ${messageOf(error)}`,
          index > 0 && 'Line numbers are as the earlier edits would leave them. Send all the edits again.',
        ),
      );
    }
  }

  return { bytes: Buffer.from(mark + source, 'latin1'), landings };
}

function placesOf(splices: Splice[], newText: string): Pick<Landing, 'lines' | 'lastLines'> {
  const lines = shifted(
    splices.map(({ line }) => line),
    splices,
  );
  const furtherLines = newText.replace(/\n$/, '').split('\n').length - 1;

  return { lines, lastLines: lines.map((line) => line + furtherLines) };
}

/** Such as "line 4", "lines 4, 9" or, given where each place ends, "lines 4-6, 9-11". */
export function listLines(lines: number[], lastLines = lines): string {
  const places = lines
    .slice(0, MAX_LISTED_LINES)
    .map((line, index) => ((lastLines[index] ?? line) > line ? `${line}-${lastLines[index]}` : line));
  const isOneLine = places.length === 1 && typeof places[0] === 'number';
  const more = lines.length > MAX_LISTED_LINES ? ', …' : '';

  return `${isOneLine ? 'line' : 'lines'} ${places.join(', ')}${more}`;
}

function withoutMarks(edit: Edit): Edit {
  const strip = (text: string): string => text.replace(/^\ufeff/, '');

  return { ...edit, oldText: strip(edit.oldText), newText: strip(edit.newText) };
}

function applyEdit(
  source: string,
  { oldText, newText, occurrence }: Edit,
  isForeign: boolean,
): { text: string; splices: Splice[]; ignoring?: string } {
  if (oldText === '') {
    throw new Error(
      'oldText is empty. To insert, quote a neighbouring line in both texts; or use write_file.',
    );
  }

  const file = splitLines(source);
  const oldLines = toByteString(oldText).split(/\r?\n/);
  const newLines = toByteString(newText).split(/\r?\n/);
  const located = locate(file, oldLines);

  if (!located) {
    const isApplied = newText.trim().length >= MIN_TELLING_CHARACTERS && locate(file, newLines) !== undefined;

    throw new Error(joinLines(describeMiss(file, oldLines, isForeign), isApplied && ALREADY_APPLIED));
  }

  const { rung } = located;
  const matches = choose(located.matches, occurrence, rung.ignoring);
  const replacements = replacementsOf({ source, file, rung, oldLines, newLines }, matches);
  let text = '';
  let copiedTo = 0;

  for (const [index, match] of matches.entries()) {
    const replacement = replacements[index];

    if (replacement === undefined) {
      throw new Error(
        `oldText matches only when ignoring ${rung.ignoring}, and newText cannot be fitted safely. ` +
          `Copy the text exactly ${showPassage(file, match.line, oldLines)}`,
      );
    }

    if (isForeign) {
      checkForeignEdit(source, match, replacement);
    }

    text += source.slice(copiedTo, match.start) + replacement;
    copiedTo = match.end;
  }

  const sizes = { removedLines: oldLines.length - 1, addedLines: newLines.length - 1 };

  return {
    text: text + source.slice(copiedTo),
    splices: matches.map(({ line }) => ({ line: line + 1, ...sizes })),
    ignoring: rung.ignoring,
  };
}

function choose(matches: Match[], occurrence: number | undefined, ignoring: string | undefined): Match[] {
  const describe = (found: Match[]): string =>
    `oldText matches ${plural(found.length, 'time')}${ignoring ? ` when ignoring ${ignoring}` : ''}, ` +
    `at ${listLines(found.map(({ line }) => line + 1))}.`;

  if (occurrence === undefined) {
    if (matches.length > 1) {
      throw new Error(`${describe(matches)} Add surrounding lines, or set occurrence (from 1; 0 for all).`);
    }

    return matches;
  }

  const separate: Match[] = [];

  for (const match of matches) {
    if (match.start >= (separate.at(-1)?.end ?? 0)) {
      separate.push(match);
    }
  }

  if (occurrence > separate.length) {
    const remedy = separate.length === 1 ? 'Leave occurrence out.' : `Give 1 to ${separate.length}.`;

    throw new Error(
      `${describe(separate)} There is no occurrence ${occurrence}: it counts matches, not lines. ${remedy}`,
    );
  }

  return occurrence === 0 ? separate : separate.slice(occurrence - 1, occurrence);
}

function checkForeignEdit(source: string, { start }: Match, replacement: string): void {
  if (NON_ASCII.test(replacement)) {
    throw new Error(
      'The file is not UTF-8, so newText must be ASCII. For other text, give its encoding, such as "euc-kr".',
    );
  }

  if (start > 0 && POSSIBLE_PAIR.test(source.slice(start - 1, start + 1))) {
    throw new Error(
      'The file is not UTF-8, and the match may begin inside a character. Give its encoding, or start oldText elsewhere.',
    );
  }
}

export function describeMiss(file: Line[], oldLines: string[], isForeign: boolean): string {
  const nearest = nearestLine(file, oldLines);

  return joinLines(
    'oldText was not found.',
    /^\s*\d+\t/.test(oldLines[0] ?? '') && 'Leave out the line numbers that read_file adds.',
    isForeign && 'The file is not UTF-8, so only its ASCII text can be matched unless you give its encoding.',
    standInWithin(oldLines.join('\n')) && 'A hidden secret cannot be matched. Quote only the text beside it.',
    nearest !== undefined && describeDifference(file, nearest, oldLines),
    nearest === undefined
      ? 'Nothing in the file is like it. Check the path, and read the file again.'
      : `Copy it exactly from the file. The nearest passage ${showPassage(file, nearest, oldLines)}`,
  );
}

/** Where ascending line numbers are after the splices. A line that was replaced moves to its replacement. */
function shifted(lines: number[], splices: Splice[]): number[] {
  let next = 0;
  let growth = 0;

  return lines.map((line) => {
    for (let splice = splices[next]; splice && splice.line < line; splice = splices[next]) {
      if (line < splice.line + splice.removedLines) {
        return splice.line + growth;
      }

      growth += splice.addedLines - splice.removedLines;
      next += 1;
    }

    return line + growth;
  });
}
