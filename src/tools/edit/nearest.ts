/** Shows the model what is really in the file. Similarity picks what to show, and never what to change. */
import { distance } from 'fastest-levenshtein';
import { clipped, numbered } from '../wording.ts';
import { fromByteString, type Line } from './lines.ts';

const MAX_ANCHORS = 5;
const COMPARED_CHARACTERS = 200;
const MAX_SHOWN_LINES = 40;
const MAX_SHOWN_CHARACTERS = 300;
const QUOTED_BEFORE = 20;
const QUOTED_CHARACTERS = 60;
const MIN_SIMILARITY = 0.3;

/** The index of the line where the passage most like `wanted` starts, if any is at all like it. */
export function nearestLine(file: Line[], wanted: string[]): number | undefined {
  const comparable = (line: string): string => line.trim().slice(0, COMPARED_CHARACTERS);
  const texts = file.map(({ text }) => comparable(text));
  const anchors = wanted
    .map((line, offset) => ({ text: comparable(line), offset }))
    .sort((first, second) => second.text.length - first.text.length)
    .slice(0, MAX_ANCHORS);
  let best: number | undefined;
  let bestScore = MIN_SIMILARITY;

  for (let start = 0; start < texts.length; start += 1) {
    const score = anchors.reduce((sum, { text, offset }) => sum + similarity(text, texts[start + offset]), 0);

    if (score > bestScore) {
      best = start;
      bestScore = score;
    }
  }

  return best;
}

/** The numbered lines that `wanted` would cover from `start`, with their whitespace made visible. */
export function showPassage(file: Line[], start: number, wanted: string[]): string {
  const passage = file.slice(start, start + wanted.length + 1);
  const firstDifference = wanted.findIndex((line, index) => line.trim() !== passage[index]?.text.trim());
  const skipped = firstDifference < MAX_SHOWN_LINES ? 0 : firstDifference - MAX_SHOWN_LINES / 2;
  const lines = passage.slice(skipped, skipped + MAX_SHOWN_LINES).map(({ text }, index) => {
    const visible = clipped(fromByteString(text), MAX_SHOWN_CHARACTERS)
      .replace(/^\s+|\s+$/g, (space) => space.replaceAll(' ', '·'))
      .replaceAll('\t', '→')
      .replaceAll('\u00a0', '<no-break space>');

    return numbered(start + skipped + index + 1, visible);
  });

  return `(→ is a tab, · a space):\n${lines.join('\n')}`;
}

/** Where `wanted` first departs from the passage at `start`, in more than the space around a line. */
export function describeDifference(file: Line[], start: number, wanted: string[]): string | undefined {
  for (const [index, line] of wanted.entries()) {
    const quoted = fromByteString(line).trim();
    const actual = fromByteString(file[start + index]?.text ?? '').trim();
    const place = `oldText first differs in its line ${index + 1}`;

    // The first line may begin, and the last may end, in the middle of one of the file's.
    const isFirst = index === 0;
    const isLast = index === wanted.length - 1;
    const isPart =
      isFirst && isLast
        ? actual.includes(quoted)
        : isFirst
          ? actual.endsWith(quoted)
          : isLast && actual.startsWith(quoted);

    if (quoted === actual || isPart) {
      continue;
    }

    if (start + index >= file.length) {
      return `${place}, which is past the end of the file.`;
    }

    const compared = isFirst
      ? actual.slice(Math.max(0, actual.indexOf(quoted.split(/\W/, 1)[0] ?? '')))
      : actual;
    const from = Math.max(0, sharedLength(quoted, compared) - QUOTED_BEFORE);
    const excerpt = (text: string): string =>
      `\`${from > 0 ? '…' : ''}${text.slice(from, from + QUOTED_CHARACTERS)}\``;

    return `${place}: it has ${excerpt(quoted)} where line ${start + index + 1} has ${excerpt(compared)}.`;
  }

  return undefined;
}

function sharedLength(first: string, second: string): number {
  let length = 0;

  while (length < first.length && first[length] === second[length]) {
    length += 1;
  }

  return length;
}

/** From 0 to 1. A line that holds the wanted text among other things still scores well. */
function similarity(wanted: string, line = ''): number {
  if (wanted === '' || line === '') {
    return 0;
  }

  const longest = Math.max(wanted.length, line.length);

  return (longest - distance(wanted, line)) / Math.sqrt(longest * wanted.length);
}
