/** What a search asks for, as ripgrep's flags. */

/** Bounds the memory that one line can take. */
const MAX_LINE_BYTES = 64 * 1024 * 1024;

const LINE_FLAGS = [
  '--line-number',
  '--column',
  '--no-context-separator',
  `--max-columns=${MAX_LINE_BYTES}`,
  '--max-columns-preview',
];

type Flags =
  'names_only' | 'counts' | 'ignore_case' | 'literal' | 'multiline' | 'only_matching' | 'no_ignore';
type Counts = 'context' | 'before' | 'after' | 'limit' | 'offset' | 'limit_per_file';
type Texts = 'glob' | 'type' | 'exclude' | 'encoding';

export type Query = { pattern: string } & Partial<
  Record<Flags, boolean> & Record<Counts, number> & Record<Texts, string>
>;

function regexOf({ pattern, literal, exclude }: Query): string {
  const wanted = literal ? pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') : pattern;

  return exclude ? `^(?!.*(?:${exclude})).*?\\K(?:${wanted})` : wanted;
}

function outputFlags({ counts, names_only, only_matching, context = 0, before, after }: Query): string[] {
  if (counts || names_only) {
    return [counts ? '--count' : '--files-with-matches'];
  }

  return [
    ...LINE_FLAGS,
    `--before-context=${before ?? context}`,
    `--after-context=${after ?? context}`,
    ...(only_matching ? ['--only-matching'] : []),
  ];
}

export function flagsOf(query: Query): string[] {
  const { pattern, ignore_case, multiline, limit_per_file, encoding } = query;
  // Ripgrep knows the web's names, where the Windows code pages of Korea and Japan go by others.
  const webEncoding = encoding?.replace(/^cp949$/i, 'euc-kr').replace(/^cp932$/i, 'shift_jis');

  if (pattern === '') {
    return ['--files'];
  }

  return [
    ignore_case === undefined ? '--smart-case' : ignore_case ? '--ignore-case' : '--case-sensitive',
    ...['--crlf', '--engine=auto', '--with-filename', ...outputFlags(query)],
    ...(multiline ? ['--multiline', '--multiline-dotall'] : []),
    ...(limit_per_file ? [`--max-count=${limit_per_file}`] : []),
    ...(webEncoding ? [`--encoding=${webEncoding}`] : []),
    `--regexp=${regexOf(query)}`,
  ];
}
