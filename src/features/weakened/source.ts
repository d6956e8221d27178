/** Tells a file's code from its strings and comments, in one pass, so that patterns match only real code. */

export type Language = 'javascript' | 'python' | 'go' | 'rust' | 'java';

const EXTENSIONS: [RegExp, Language][] = [
  [/\.[cm]?[jt]sx?$/i, 'javascript'],
  [/\.pyi?$/i, 'python'],
  [/\.go$/i, 'go'],
  [/\.rs$/i, 'rust'],
  [/\.java$/i, 'java'],
];

/** What begins a comment or a string. A Rust lifetime has a quote too, so there a character is matched whole. */
const OPENERS: Record<Language, RegExp> = {
  javascript: /\/[/*]?|["'`{}]/g,
  python: /#|"""|'''|["']/g,
  go: /\/[/*]|["'`]/g,
  rust: /\/[/*]|\b[bc]?r#{0,255}"|"|'(?=(?:\\[^\n]{1,10}|[^\\'])')/gu,
  java: /\/[/*]|"""|["']/g,
};
const BEFORE_PATTERN = /(?:^|[(,=:[!&|?{;+*%~^]|=>|\b(?:return|typeof|case|of|in))\s*$/;
const PATTERN = /\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\[\n]){1,500}\//y;

export interface Source {
  language: Language;
  /** The text with its comments blanked. Offsets are the same in every form. */
  uncommented: string;
  /** Its strings are blanked too, and each is between double quotes. */
  code: string;
  comments: { start: number; text: string }[];
  /** The offset just after the bracket that closes the one at `offset`. */
  after(offset: number): number;
  lineAt(offset: number): number;
}

export function languageOf(path: string): Language | undefined {
  return EXTENSIONS.find(([pattern]) => pattern.test(path))?.[1];
}

function endOf(text: string, closer: string, from: number): number {
  const index = text.indexOf(closer, from);

  return index < 0 ? text.length : index + closer.length;
}

/** Just after the first of `closers` that no backslash escapes. */
function escapedEnd(text: string, closers: string[], from: number): number {
  for (let index = from; index < text.length; index += text[index] === '\\' ? 2 : 1) {
    for (const closer of closers) {
      if (text.startsWith(closer, index)) {
        return index + closer.length;
      }
    }
  }

  return text.length;
}

function nestedCommentEnd(text: string, from: number): number {
  const marks = /\/\*|\*\//g;
  let depth = 1;

  marks.lastIndex = from;

  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    depth += mark[0] === '/*' ? 1 : -1;

    if (depth === 0) {
      return marks.lastIndex;
    }
  }

  return text.length;
}

function* spansOf(
  text: string,
  language: Language,
): Generator<[start: number, end: number, isComment: boolean]> {
  const openers = new RegExp(OPENERS[language]);
  /** For each open brace of JavaScript, whether a template string goes on after it. */
  const braces: boolean[] = [];

  for (let match = openers.exec(text); match; match = openers.exec(text)) {
    const { 0: opener, index: start } = match;
    const from = openers.lastIndex;
    const isComment = opener === '//' || opener === '#' || opener === '/*';
    let end: number | undefined;

    if (opener === '/*') {
      end = language === 'rust' ? nestedCommentEnd(text, from) : endOf(text, '*/', from);
    } else if (isComment) {
      end = endOf(text, '\n', from);
    } else if (opener === '{') {
      braces.push(false);
    } else if (opener === '`' && language === 'go') {
      end = endOf(text, '`', from);
    } else if (opener === '`' || opener === '}') {
      end = opener === '`' || braces.pop() ? escapedEnd(text, ['`', '${'], from) : undefined;

      if (end && text[end - 1] === '{') {
        braces.push(true);
      }
    } else if (opener === '/') {
      PATTERN.lastIndex = start;
      end =
        BEFORE_PATTERN.test(text.slice(Math.max(0, start - 80), start)) && PATTERN.test(text)
          ? PATTERN.lastIndex
          : undefined;
    } else if (opener.includes('r')) {
      end = endOf(text, `"${opener.replace(/[^#]/g, '')}`, from);
    } else if (opener.length === 3 || language === 'rust') {
      end = escapedEnd(text, [opener], from);
    } else {
      end = escapedEnd(text, [opener, '\n'], from);
      // A quote that its line does not close is an apostrophe in JSX.
      end = text[end - 1] === opener && end > from ? end : undefined;
    }

    if (end !== undefined) {
      openers.lastIndex = end;

      yield [start, end, isComment];
    }
  }
}

function matchBrackets(code: string): Map<number, number> {
  const ends = new Map<number, number>();
  const open: number[] = [];

  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ('([{'.includes(bracket)) {
      open.push(index);
    } else {
      ends.set(open.pop() ?? -1, index + 1);
    }
  }

  return ends;
}

function lineNumbers(text: string): Uint32Array {
  const lines = new Uint32Array(text.length + 1);

  for (let offset = 0, line = 1; offset <= text.length; offset++) {
    lines[offset] = line;
    line += text[offset] === '\n' ? 1 : 0;
  }

  return lines;
}

export function readSource(saved: string, language: Language): Source {
  const text = saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const comments: Source['comments'] = [];
  let code = '';
  let uncommented = '';

  for (const [start, end, isComment] of spansOf(text, language)) {
    const before = text.slice(code.length, start);
    const span = text.slice(start, end);
    const blank = isComment
      ? span.replace(/[^\n]/g, ' ')
      : '"'.padEnd(span.length - 1).padEnd(span.length, '"');

    code += before + blank;
    uncommented += before + (isComment ? blank : span);

    if (isComment) {
      comments.push({ start, text: span });
    }
  }

  const rest = text.slice(code.length);
  const ends = matchBrackets(code + rest);
  const lines = lineNumbers(text);

  return {
    language,
    code: code + rest,
    uncommented: uncommented + rest,
    comments,
    after: (offset) => ends.get(offset) ?? offset + 1,
    lineAt: (offset) => lines[offset] ?? 1,
  };
}

/** What is left of code when its layout, quotes and punctuation are taken away. */
export const WORD = /[\p{L}\p{N}_]+/gu;

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}
