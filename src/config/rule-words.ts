/** Reads the words of a rule for commands. An unquoted `*` is a wildcard. */

export interface RuleWord {
  /** Without its quotes. */
  text: string;
  /** For a word with a wildcard: the arguments that it stands for. */
  pattern?: RegExp;
  /** Stands last in an exact rule, where the command must end. */
  isEnd?: true;
}

const QUOTED = /"[^"]*"|'[^']*'/g;
const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;

/** Shapes that no program's words have, tested with quoted text blanked, and how to mend each. */
const MISTAKES: [shape: RegExp, remedy: string][] = [
  [/["']/, 'a quote is not closed'],
  [/[‘’“”`]|(^|\s)[–—]/, 'use plain quotes and hyphens, and no backticks'],
  [
    /[|&;<>]|\$\(|(^|\s)[^\s-]\S*,(\s|$)/,
    'a rule is the start of one command, so give each command a rule of its own, or deny a whole line with "text:<part of the line>"',
  ],
  [
    /[()\\]|^\^|\[\S|\{\S*,|\$(\s|$)|\s(\.[*+]|\.{3}|…)(\s|$)|\?$/,
    'the only wildcard is *, so put other signs in quotes if they are meant as they stand',
  ],
  [/^\w+=/, 'leave out the variable, since a rule starts with the program'],
  [/^(\.[^./\s]|\S*\*\*|\S+\/(\s|$))/, 'write "read:<path>" or "write:<path>" for a file or folder'],
  [/^[*!#-]|^\S+:(?!\*$)/, "it must start with a program's name"],
];

function sourceOf(text: string): string {
  return text.replace(/[$()+.?[\\\]^{|}]/g, '\\$&').replace(/\*+/g, '.*');
}

/** Matches the whole of a text against any of `choices`, in which `*` stands for any characters. */
export function wildcardPattern(choices: readonly string[], flags = ''): RegExp {
  return new RegExp(`^(?:${choices.map(sourceOf).join('|')})$`, `s${flags}`);
}

function readWord(written: string): RuleWord {
  const text = written.replace(QUOTED, (quoted) => quoted.slice(1, -1));

  if (!written.replace(QUOTED, '').includes('*')) {
    return { text };
  }

  // `test:*` is `test` with any arguments to Claude Code, and `test:unit` to npm.
  const stem = text.replace(/(?<=.)[:.]\*$/, '');

  return { text: stem, pattern: wildcardPattern([text, stem], /^-[^-]/.test(text) ? '' : 'i') };
}

export function readCommandWords(written: string): RuleWord[] {
  // A rule in capitals means the usual spelling, even of an option such as -rf.
  const text = (/\p{Ll}/u.test(written) ? written : written.toLowerCase()).replace(/\s+:\*$/, '');
  const remedy = MISTAKES.find(([shape]) => shape.test(text.replace(QUOTED, 'x')))?.[1];
  const words = (text.match(WORD) ?? []).map(readWord);

  if (remedy) {
    throw new Error(remedy);
  }

  if (/^[^/]*\s[^/]*$/.test(words[0]?.text ?? '')) {
    throw new Error('leave out the quotes around the command');
  }

  // A rule is the start of a command, so a wildcard at its end adds nothing.
  return words.slice(0, words.findLastIndex((word) => !isAnyWords(word)) + 1);
}

/** A `*` by itself stands for any run of words. */
export function isAnyWords({ text, pattern }: RuleWord): boolean {
  return pattern !== undefined && /^\*+$/.test(text);
}
