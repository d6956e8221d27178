/** Finds the comments, attributes and settings that switch a lint or type check off. */
import { basename } from 'node:path';
import { pairOff } from './pairing.ts';
import { type Language, type Source, wordsOf } from './source.ts';

const MAX_LINE = 300;

export interface Silencer {
  file: number;
  line: number;
  /** As it is written, such as `@ts-ignore`. */
  name: string;
  /** The words of its line, and of the next where it stands alone. */
  context: string;
}

/** A tool reads a directive only at the start of a comment, so prose that names one does not match. */
const IN_COMMENTS: Partial<Record<Language, RegExp>> = {
  javascript:
    /^\/[/*]+\s*(@ts-(?:ignore|nocheck|expect-error)|(?:es|ox)lint-disable(?:-next-line|-line)?|biome-ignore(?:-all|-start)?|tslint:disable|deno-lint-ignore(?:-file)?)(?![\w-])/,
  python:
    /#\s?\s?((?:(?:ruff|flake8): ?)?noqa|(?:type|pyright|ty|pyrefly): ?ignore|pylint: ?(?:disable|skip-file)|mypy: ?(?:ignore-errors|disable-error-code)|nosec)\b/i,
  go: /^\/\/\s*(nolint|lint:(?:file-)?ignore|#nosec|revive:disable)\b/,
  java: /^\/[/*]\s*(NOPMD|NOSONAR|CHECKSTYLE[:.] ?OFF)\b/,
};
const IN_CODE: Partial<Record<Language, RegExp>> = {
  rust: /#!?\[\s*(?:cfg_attr\([^\]]{0,200}?)?\b(allow|expect)\s*\(/g,
  java: /(@Suppress(?:FB)?Warnings)\b/g,
  python: /(@(?:typing\.)?no_type_check)\b/g,
};
/** By the name of the file. */
const IN_SETTINGS: [RegExp, RegExp][] = [
  [
    /^[jt]sconfig.*\.json$/,
    /"(?:strict\w*|noImplicit\w+|noUnused\w+|noUnchecked\w+|checkJs)"\s*:\s*false|"noCheck"\s*:\s*true/g,
  ],
  [
    /^(\.eslintrc.*|eslint\.config\..*|biome\.jsonc?|\.oxlintrc\.json)$/,
    /(?<![\w@/-])[\w@/-]+["']?\s*:[\s[]*["']off["']/g,
  ],
  [
    /^(pyproject\.toml|setup\.cfg|\.?mypy\.ini|tox\.ini)$/,
    /\b(?:ignore_errors\s*=\s*true|strict\s*=\s*false|typeCheckingMode\s*=\s*"off")/gi,
  ],
  [/^Cargo\.toml$/, /(?<![\w-])[\w-]+\s*=\s*"allow"/g],
  [
    /^package\.json$/,
    /\|\| ?(?:true|exit 0)(?<="(?:test|lint|type-?check|check)[\w:-]{0,40}": ?"[^\n]{0,300})/g,
  ],
];

export function silencersIn(source: Source, file: number, isTest: boolean): Silencer[] {
  const { language, code, comments, lineAt } = source;
  const inComments = IN_COMMENTS[language];
  const inCode = IN_CODE[language];
  const lines = source.uncommented.split('\n');
  const found = [
    ...comments.map(({ start, text }) => ({ start, name: inComments?.exec(text)?.[1] })),
    ...(inCode ? [...code.matchAll(inCode)] : []).map(({ 1: name, index }) => ({
      start: index,
      name: language === 'rust' ? `#[${name}]` : name,
    })),
  ];

  return found.flatMap(({ start, name }) => {
    const line = lineAt(start);
    const wordsAt = (index: number): string => wordsOf(lines[index]?.slice(0, MAX_LINE) ?? '').join(' ');

    // In a test, `@ts-expect-error` asserts that the types refuse something.
    return !name || (isTest && name === '@ts-expect-error')
      ? []
      : { file, line, name, context: wordsAt(line - 1) || wordsAt(line) };
  });
}

export function settingsPatternOf(path: string): RegExp | undefined {
  return IN_SETTINGS.find(([name]) => name.test(basename(path)))?.[1];
}

export function silencersInSettings(text: string, pattern: RegExp, file: number): Silencer[] {
  return text.split('\n').flatMap((content, index) =>
    (/^\s*(#|;|\/[/*])/.test(content) ? [] : [...content.matchAll(pattern)]).map(([written]) => {
      const name = written.replace(/["'[]/g, '').replace(/\s+/g, ' ');

      return { file, line: index + 1, name, context: wordsOf(name).join(' ').toLowerCase() };
    }),
  );
}

/** Those that are new: not kept, moved, or left on a line that was edited. */
export function newSilencers(before: readonly Silencer[], after: readonly Silencer[]): Silencer[] {
  const gone = new Set(before);
  const added = new Set(after);
  const toolOf = ({ name }: Silencer): string =>
    name.toLowerCase().replace(/\s|-next(?=-line)|(?<=^@ts)-(ignore|expect-error)|^#\[\w+/g, '');

  pairOff(gone, added, (each) => `${each.file} ${toolOf(each)} ${each.context}`);
  pairOff(gone, added, (each) => `${toolOf(each)} ${each.context}`);
  pairOff(gone, added, (each) => `${each.file} ${toolOf(each)}`);

  return [...added];
}
