/** Finds the mentions in a message. */

/** Code comes first, so that an `@` inside it is passed over. */
const CODE_OR_MENTION =
  /```[\s\S]*?(?:```|$)|`[^`\n]*`|(?<=^|[\s([{,])(@@?)(?:"([^"\n]+)"|'([^'\n]+)'|([^\s@"']\S*))/g;
/** What a sentence adds to a name: punctuation, a possessive, or a Korean particle. */
const SENTENCE_ENDINGS = [/[.,;:!?)\]}>"'。、]{1,8}$/, /(?:['’]s|(?<=[\w/])[가-힣]{1,6})$/];
const LINE_RANGE = /^(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?$/;
const MAX_NAME_LENGTH = 4096;

export interface LineRange {
  first: number;
  last: number;
}

export interface Mention {
  /** What it may name: as written, then without what the sentence added. */
  names: string[];
  /** Written with quotes or `@@`, as no decorator, handle or package is. */
  isDeliberate: boolean;
}

function namesOf(word: string): string[] {
  const names = [word];

  for (const ending of SENTENCE_ENDINGS) {
    names.push((names.at(-1) ?? '').replace(ending, ''));
  }

  return [...new Set(names)].filter((name) => name !== '');
}

/** In the order written, each once. */
export function findMentions(text: string): Mention[] {
  const mentions = new Map<string, Mention>();

  for (const match of text.matchAll(CODE_OR_MENTION)) {
    const [written, sigil, doubleQuoted, singleQuoted, word = ''] = match;
    const quoted = doubleQuoted ?? singleQuoted;

    if (sigil && written.length <= MAX_NAME_LENGTH) {
      const end = match.index + written.length;
      const range = /^:\d{1,9}(?:-\d{1,9})?/.exec(text.slice(end, end + 20))?.[0] ?? '';

      mentions.set(written + range, {
        names: quoted ? [quoted + range] : namesOf(word),
        isDeliberate: sigil === '@@' || quoted !== undefined,
      });
    }
  }

  return [...mentions.values()];
}

/** Reads `path:10-20`, `path:10` and `path#L10-L20`. */
export function splitRange(name: string): { path: string; range?: LineRange } {
  const [, path, from, to = from] = LINE_RANGE.exec(name) ?? [];
  const ends = [from, to].map((end) => Math.max(1, Number(end)));

  return path ? { path, range: { first: Math.min(...ends), last: Math.max(...ends) } } : { path: name };
}
