/** Applies one file's hunks. They match whole lines, on the same ladder as any edit. */
import { isUtf8 } from 'node:buffer';
import { describeMiss, listLines } from '../edit/apply-edits.ts';
import { BYTE_ORDER_MARK, indentOf, isBlank, type Line, splitLines, toByteString } from '../edit/lines.ts';
import { locateLines, type Rung } from '../edit/locate.ts';
import { showPassage } from '../edit/nearest.ts';
import { nestsAlike, reindent } from '../edit/reindent.ts';
import { restoreTypography } from '../edit/typography.ts';
import { type Hunk, sideOf } from './parse.ts';

/** A hunk, and the lines of the file that it covers, by index. */
interface Place {
  hunk: Hunk;
  rung: Rung;
  start: number;
  end: number;
  /** Where else it matches, further down. */
  others: number[];
}

/** `notes` tell of each hunk that may not have landed where or as the model expects. */
export function applyHunks(bytes: Buffer, hunks: Hunk[]): { text: Buffer; notes: string[] } {
  const whole = bytes.toString('latin1');
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const all = splitLines(whole.slice(mark.length));
  const endsInNewline = all.at(-1)?.text === '';
  const file = endsInNewline ? all.slice(0, -1) : all;
  const places = placesOf(file, hunks, !isUtf8(bytes));
  const removed = new Set<number>();
  const added = new Map<number, string[]>();

  for (const [index, place] of places.entries()) {
    const fitted = fittedLines(file, place, index + 1).values();
    let at = place.start;

    for (const { sign } of place.hunk.lines) {
      const text = sign === '-' ? undefined : fitted.next().value;

      if (sign === '+') {
        added.set(at, added.get(at) ?? []);
        added.get(at)?.push(text ?? '');
      } else if (sign === '-' && removed.has(at)) {
        throw new Error(`Hunk ${index + 1} removes line ${at + 1}, as an earlier hunk does. Join the two.`);
      } else if (sign === '-') {
        removed.add(at);
      }

      at += sign === '+' ? 0 : 1;
    }
  }

  const text = [...file, undefined]
    .flatMap((line, at) => {
      const ending = file[at - 1]?.ending || line?.ending || file[at - 2]?.ending || '\n';
      const kept = line && !removed.has(at) ? [line.text + (line.ending || ending)] : [];

      return [...(added.get(at) ?? []).map((each) => each + ending), ...kept];
    })
    .join('');

  return {
    text: Buffer.from(mark + (endsInNewline ? text : text.replace(/\r?\n$/, '')), 'latin1'),
    notes: places.flatMap(noteOn),
  };
}

function placesOf(file: Line[], hunks: Hunk[], isForeign: boolean): Place[] {
  const places: Place[] = [];

  for (const [index, given] of hunks.entries()) {
    const hunk = inBytes(given);
    const previous = places.findLast(({ start, end }) => end > start);
    const place = placeOf(file, hunk, previous) ?? placeOf(file, withoutBlankEnd(hunk), previous);

    if (isForeign && hunk.lines.some(({ text }) => /[\x80-\xff]/.test(text))) {
      throw new Error(
        'The file is not UTF-8. Read it with its encoding, and put a line such as "*** Encoding: euc-kr" below its header.',
      );
    }

    if (!place) {
      throw new Error(`Hunk ${index + 1} of ${hunks.length} failed. ${explainMiss(file, hunk)}`);
    }

    places.push(place);
  }

  return places.map((place, index) => {
    const next = places.slice(index + 1).find(({ start, end }) => start > place.start && end > start);
    const others = place.others.filter((other) => other < (next?.start ?? file.length));

    // A later hunk means the first match after the one before it. Nothing says which match the first means.
    if (index === 0 && place.hunk.anchors.length === 0 && others.length > 0) {
      throw new Error(
        `Hunk 1 matches at ${listLines([place.start, ...others].map((line) => line + 1))}. Add context lines, or name a line above it after @@.`,
      );
    }

    return { ...place, others };
  });
}

function inBytes(hunk: Hunk): Hunk {
  return {
    ...hunk,
    anchors: hunk.anchors.map(toByteString),
    lines: hunk.lines.map(({ sign, text }) => ({ sign, text: toByteString(text) })),
  };
}

/** Models take the newline that ends a file for one more line. */
function withoutBlankEnd(hunk: Hunk): Hunk {
  const last = hunk.lines.findLastIndex(({ sign }) => sign !== '+');

  return hunk.lines[last]?.text === '' ? { ...hunk, lines: hunk.lines.toSpliced(last, 1) } : hunk;
}

/** A whole line counts before part of one, which is all that some models give. `starts` are tried in order. */
function findAnchor(file: Line[], anchor: string, starts: number[]): number | undefined {
  const whole = starts.map((from) => locateLines(file, [anchor], from)?.starts[0]);
  const partial = starts.map((from) =>
    file.findIndex(({ text }, index) => index >= from && text.includes(anchor.trim())),
  );

  return [...whole, ...partial].find((line) => line !== undefined && line >= 0);
}

/** Where the search for a hunk starts. Undefined when the file lacks one of its anchors. */
function startOf(file: Line[], { anchors }: Hunk, previous: Place | undefined): number | undefined {
  const cursor = previous?.end ?? 0;
  let from: number | undefined = cursor;

  for (const [depth, anchor] of anchors.entries()) {
    from = from === undefined ? undefined : findAnchor(file, anchor, depth === 0 ? [from, 0] : [from]);
  }

  // Under the same anchor as the hunk before it, a hunk still follows that one.
  return from !== undefined && previous?.hunk.anchors.join() === anchors.join()
    ? Math.max(from, cursor)
    : from;
}

function placeOf(file: Line[], hunk: Hunk, previous: Place | undefined): Place | undefined {
  const wanted = sideOf(hunk, '-');

  if (wanted.length === 0) {
    return { hunk, rung: {}, start: file.length, end: file.length, others: [] };
  }

  const anchored = startOf(file, hunk, previous);
  const from = hunk.isAtEnd ? Math.max(0, file.length - wanted.length) : anchored;
  const inOrder = from === undefined ? undefined : locateLines(file, wanted, from);
  // Out of order, or under an anchor that the file lacks, a hunk must match one place only.
  const mayBeAnywhere = hunk.anchors.length === 0 || anchored === undefined;
  const found = inOrder ?? (mayBeAnywhere ? locateLines(file, wanted, 0) : undefined);
  const [start, ...others] = found?.starts ?? [];

  return found && start !== undefined && (inOrder || others.length === 0)
    ? { hunk, rung: found.rung, start, end: start + wanted.length, others }
    : undefined;
}

function explainMiss(file: Line[], hunk: Hunk): string {
  const wanted = sideOf(hunk, '-');
  const elsewhere = locateLines(file, wanted, 0)?.starts.map((line) => line + 1);

  return elsewhere
    ? `Its lines are at ${listLines(elsewhere)}, which is not where its @@ line, the hunk before it or "*** End of File" puts it. Mend that, or add context lines.`
    : describeMiss(file, wanted, false);
}

/** The hunk's new side, in the file's own quotes and indentation where the match overlooked those. */
function fittedLines(file: Line[], { hunk, rung, start, end }: Place, number: number): string[] {
  const found = file.slice(start, end).map(({ text }) => text);
  const before = sideOf(hunk, '-');
  const after = sideOf(hunk, '+');

  if (!rung.trimsStart || !hunk.lines.some(({ sign }) => sign === '+')) {
    return after;
  }

  const restored = rung.folds
    ? restoreTypography(found.join('\n'), before.join('\n'), after.join('\n'))?.split('\n')
    : after;
  const pairs = before.flatMap((line, index) =>
    isBlank(line) ? [] : { given: indentOf(line), actual: indentOf(found[index] ?? '') },
  );
  const usesTabs = file.some(({ text }) => text.startsWith('\t'));
  const fitted = restored && nestsAlike(pairs) ? reindent(restored, pairs, usesTabs) : undefined;

  if (!fitted) {
    throw new Error(
      `Hunk ${number} matches only when ignoring ${rung.ignoring}, and its new lines cannot be fitted safely. ` +
        `Copy the text exactly ${showPassage(file, start, before)}`,
    );
  }

  return fitted;
}

function noteOn({ hunk, rung, start, end, others }: Place, index: number): string[] {
  const remarks = [
    start === end && hunk.anchors.length > 0 && 'had no context lines, so it went to the end of the file',
    rung.ignoring && `matched ignoring ${rung.ignoring}, and the file's own style was kept`,
    others.length > 0 &&
      hunk.anchors.length === 0 &&
      `went to its first match in order, at line ${start + 1}`,
  ];

  return remarks.flatMap((remark) => (remark ? `hunk ${index + 1} ${remark}` : []));
}
