/** Typographic quotes and dashes, which models tend to type as their plain look-alikes. */
import { diffArrays } from 'diff';
import { toByteString } from './lines.ts';

const DIFF_TIMEOUT_MS = 1000;

const LOOK_ALIKES = { "'": '‘’‚‛', '"': '“”„‟', '-': '‐‑‒–—―−' };

const PLAIN_FORMS: ReadonlyMap<string, string> = new Map(
  Object.entries(LOOK_ALIKES).flatMap(([plain, marks]) =>
    [...marks].map((mark): [string, string] => [toByteString(mark), plain]),
  ),
);

const TYPOGRAPHIC = new RegExp([...PLAIN_FORMS.keys()].join('|'), 'g');
const ANY_MARK = new RegExp(`${TYPOGRAPHIC.source}|['"-]`, 'g');
const TOKEN = new RegExp(`${TYPOGRAPHIC.source}|\\w+|[^]`, 'g');

export function fold(bytes: string): string {
  return bytes.replace(TYPOGRAPHIC, (mark) => PLAIN_FORMS.get(mark) ?? mark);
}

/** The offset in `bytes` of an offset in `fold(bytes)`. */
export function unfoldOffset(bytes: string, foldedOffset: number): number {
  let offset = foldedOffset;

  for (const { 0: mark, index } of bytes.matchAll(TYPOGRAPHIC)) {
    if (index >= offset) {
      break;
    }

    offset += mark.length - 1;
  }

  return offset;
}

/**
 * `newText` with the file's own form of every quote and dash that the edit carries over from `oldText`.
 * Undefined when the two differ too much to tell which those are.
 */
export function restoreTypography(found: string, oldText: string, newText: string): string | undefined {
  const fileMarks = (found.match(ANY_MARK) ?? []).values();
  const inFile = (text: string): string => text.replace(ANY_MARK, (mark) => fileMarks.next().value ?? mark);
  const changes = diffArrays<string>(oldText.match(TOKEN) ?? [], newText.match(TOKEN) ?? [], {
    timeout: DIFF_TIMEOUT_MS,
  });

  return changes
    ?.map(({ value, added, removed }) => {
      // Removed text is converted too, to step past its marks.
      const text = added ? value.join('') : inFile(value.join(''));

      return removed ? '' : text;
    })
    .join('');
}
