/** Finds a placeholder, such as `// ... rest unchanged`, that a change puts where text was. */
import { structuredPatch } from 'diff';
import { LINE_CUT } from '../../../platform/cut.ts';
import type { TextChange } from '../../tool.ts';

const MAX_PLACEHOLDER_CHARACTERS = 200;
/** Words that could also be an honest remark count only where this many more lines go than come. */
const MIN_LINES_LOST = 3;
/** Any remark that hints at text left out counts where it stands alone in place of this many lines. */
const MANY_LINES_LOST = 10;
const DIFF_OPTIONS = { context: 2, timeout: 500 };

const ELLIPSIS = /\.{3}|…|⋯|(?:\. ){2}\./;
/** One in the middle of a sentence is only a pause. */
const OUTER_ELLIPSIS = /^(?:\P{L}|rem|dnl)*(?:\.{3}|…|⋯)|(?:\.{3}|…|⋯)\P{L}*$/iu;
const COMMENT_START =
  /^(?:\/[/*]|\{\s*\/\*|\{[#%!{-]|\(\*|<[!#%]|[#;%!*]|--|"""|'''|["'] |::|@?rem\b|dnl\b)/i;
const TRAILING_COMMENT = /\s(?:\/[/*]|#|--|<!--)\s.*$|\/\*.*$|<!--.*$/;
const BRACKETED = /^[_*]*[[(<].*[\])>][_*]*$/;

const PART =
  '(?:code|file|class|module|component|functions?|methods?|implementations?|logic|contents?|lines?|body|imports?|' +
  'tests?|cases?|routes?|handlers?|styles?|rules?|config\\w*|settings?|sections?|document|text|script|entries|' +
  'items?|rows?|fields?|properties|helpers?|definitions?|steps?|parts?|markup|html|css|template|program|stuff)';
const KEPT =
  '(?:unchanged|unmodified|untouched|omitted|elided|truncated|snipped|not shown|as before|as above|as[ -]is|' +
  'as it was|the same|same|identical|intact|go(?:es)? here|here|continues?|follows?|preserved|kept)';
const LEAD = '(?:(?:keep|insert|paste|leave|all|the|your|and) )*';
const OTHERS = '(?:rest|remainder|remaining|existing|original|previous|other|unchanged|same)';

/** Says that text is left out, and can hardly mean anything else. */
const CERTAIN = new RegExp(
  [
    `^${LEAD}(?:rest|remainder) of (?:\\w+ ){0,3}${PART}(?: (?:is|are|remains?|stays?))?(?: ${KEPT})*$`,
    `^${LEAD}${OTHERS} (?:\\w+ ){0,3}${PART}(?: (?:is|are|remains?|stays?))?(?: ${KEPT})+$`,
    `^(?:keep |the )*(?:rest|everything else|all else)(?: (?:is|remains?|stays?))?(?: ${KEPT})+$`,
    '\\bfor brevity\\b',
    '^lines \\d+ \\d+ of \\d+',
  ].join('|'),
);
/** The same in other languages. */
const TRANSLATED = [
  '생략|기존 ?(?:코드|내용)|(?:나머지|이하|기존).*(?:동일|그대로|유지)|변경 ?없음',
  '省略|不变|不變|其余代码|以下同|変更なし|既存のコード',
  'sin cambios|resto del|inchangé|reste du|unverändert|restliche|inalterado|без изменений|остальной код',
];
/** Says so when it is the whole remark and many lines go. */
const POSSIBLE = new RegExp(
  [
    `^${LEAD}${OTHERS} (?:\\w+ ){0,3}${PART}(?: (?:from|for|of|in|below|above|and|with)\\b.*)?$`,
    `\\b(?:are|remains?|stays?|left) ${KEPT}$`,
    '^(?:\\S+ ){0,3}(?:unchanged|unmodified|omitted|elided|snip|as before|no changes?)(?: (?:here|below|above))?$',
    `^same as (?:before|above|the original)|^\\d+ (?:more|other) ${PART}`,
    ...TRANSLATED,
  ].join('|'),
);
/** Says so beside an ellipsis. */
const AFTER_ELLIPSIS = new RegExp(
  [
    POSSIBLE.source,
    `\\b${OTHERS} (?:\\w+ ){0,3}${PART}\\b`,
    '\\b(?:unchanged|unmodified|omitted|elided|truncated|not shown|as before)\\b',
    '^(?:and )?(?:the )?(?:rest|same|so on|etc)$',
  ].join('|'),
);

/** Speaks of the text as it was, or of leaving text out, anywhere in a remark. */
const HINT = new RegExp(
  [
    'as (?:they|it) (?:were|was|are|is)|(?:as|like|from) (?:before|above|earlier|previously|the original)',
    'not (?:repeated|changed|modified|shown|included|reproduced)|left out|to save (?:space|tokens)|for (?:space|length)',
    '(?:what|that) you (?:had|have)|go(?:es)? here|and so on',
    `${OTHERS} (?:\\w+ ){0,3}${PART} (?:\\w+ ){0,3}(?:${KEPT}|stays?|remains?|skipped)`,
  ]
    .map((phrase) => `\\b(?:${phrase})\\b`)
    .join('|'),
  'i',
);
/** A remark that says where the code went is honest. */
const EXPLAINS = /\b(?:(?:re)?moved|deleted|dropped|replaced|lives?|no longer|now|deprecated)\b/i;

/** A remark that no new code follows, so that it describes what is not there. */
function loneHint(added: readonly string[]): string | undefined {
  const last = added.findLast((line) => /\p{L}/u.test(line)) ?? '';
  const isRemark = COMMENT_START.test(last) || BRACKETED.test(last);

  return isRemark && last.length <= MAX_PLACEHOLDER_CHARACTERS && HINT.test(last) && !EXPLAINS.test(last)
    ? last
    : undefined;
}

/** How surely a line stands for text that was left out. */
function rate(line: string, previous: string, name: string): 'sure' | 'possible' | undefined {
  if (line.endsWith(LINE_CUT)) {
    return 'sure';
  }

  const isWholeRemark = COMMENT_START.test(line) || BRACKETED.test(line) || /^(?:\.{3}|…)\s/.test(line);
  const remark = isWholeRemark ? line : TRAILING_COMMENT.exec(line.slice(-MAX_PLACEHOLDER_CHARACTERS))?.[0];
  const text = remark ?? line;

  if (text.length > MAX_PLACEHOLDER_CHARACTERS) {
    return undefined;
  }

  const words = (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ').replace(/^(?:rem|dnl)\b ?/, '');
  const hasEllipsis = ELLIPSIS.test(text);

  if (remark === undefined) {
    const isBare = /^(?:\.{3}|…),?$/.test(line) && !isSyntax(previous, name);

    return isBare || CERTAIN.test(words) ? 'possible' : undefined;
  }

  if (CERTAIN.test(words) || (OUTER_ELLIPSIS.test(text) && AFTER_ELLIPSIS.test(words))) {
    return 'sure';
  }

  const isFramed = /^[^\p{L}]*(?:\.{3}|…).*(?:\.{3}|…)[^\p{L}]*$/u.test(text);

  return (hasEllipsis ? AFTER_ELLIPSIS : POSSIBLE).test(words) || isFramed || (hasEllipsis && words === '')
    ? 'possible'
    : undefined;
}

/** Stands for part of a line, so the file need not grow shorter. */
function isInline(line: string): boolean {
  return line.endsWith(LINE_CUT) || /[{(]\s*\/\*[^*]*\*\/\s*[})];?$/.test(line);
}

/** Three dots are the body of a stub in Python, and end a document in YAML. */
function isSyntax(previous: string, name: string): boolean {
  return /\.(?:ya?ml|pyi)$/i.test(name) || (/\.(?:py|ipynb)$/i.test(name) && /(?::|"""|''')$/.test(previous));
}

/** The first placeholder that takes the place of text. One in a new file, or among added lines only, loses nothing. */
export function elisionIn({ name, before, after }: TextChange): string | undefined {
  if (!before) {
    return undefined;
  }

  const [oldLines, newLines] = changedStretch(trimmedLines(before), trimmedLines(after));
  const ratings = new Map<string, 'sure' | 'possible'>();

  for (const [index, line] of newLines.entries()) {
    const rating = rate(line, newLines[index - 1] ?? '', name);

    if (rating) {
      ratings.set(line, rating);
    }
  }

  // A model may put the placeholder at the end, whichever lines it left out.
  const hasShrunk = oldLines.length - newLines.length >= MIN_LINES_LOST;

  for (const { removed, added } of ratings.size > 0 || hasShrunk ? placesOf(oldLines, newLines) : []) {
    const lost = removed.filter((line) => !COMMENT_START.test(line) || removed.length > 1).length;
    const shrinkage = lost - added.filter((line) => !ratings.has(line)).length;
    const placeholder = added.find((line) =>
      ratings.get(line) === 'sure'
        ? hasShrunk || shrinkage > 0 || lost >= MIN_LINES_LOST || (lost > 0 && isInline(line))
        : ratings.has(line) && shrinkage >= MIN_LINES_LOST,
    );

    const found = placeholder ?? (shrinkage >= MANY_LINES_LOST ? loneHint(added) : undefined);

    if (found) {
      return found.slice(-MAX_PLACEHOLDER_CHARACTERS);
    }
  }

  return undefined;
}

/** Both texts without the lines that they share at their start and end, but for one before. */
function changedStretch(oldLines: string[], newLines: string[]): [string[], string[]] {
  const shortest = Math.min(oldLines.length, newLines.length);
  let head = 0;
  let tail = 0;

  while (head < shortest && oldLines[head] === newLines[head]) {
    head += 1;
  }

  while (head + tail < shortest && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) {
    tail += 1;
  }

  const cut = (lines: string[]): string[] => lines.slice(Math.max(0, head - 1), lines.length - tail);

  return [cut(oldLines), cut(newLines)];
}

function trimmedLines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** The lines that go and come at each place that changes. A rewrite too large to compare is one place. */
function placesOf(oldLines: string[], newLines: string[]): { removed: string[]; added: string[] }[] {
  const [before = '', after = ''] = [oldLines, newLines].map((lines) => `${lines.join('\n')}\n`);
  const patch = structuredPatch('', '', before, after, undefined, undefined, DIFF_OPTIONS);
  const withSign = (lines: string[], sign: string): string[] =>
    lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
  const without = (lines: string[], others: Set<string>): string[] =>
    lines.filter((line) => !others.has(line));

  return (
    patch?.hunks.map(({ lines }) => ({ removed: withSign(lines, '-'), added: withSign(lines, '+') })) ?? [
      { removed: without(oldLines, new Set(newLines)), added: without(newLines, new Set(oldLines)) },
    ]
  );
}
