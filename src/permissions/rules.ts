/** Matches allow and deny rules against the programs of a command line. */
import { basename } from 'node:path';
import { isAnyWords, type RuleWord } from '../config/rule-words.ts';
import { rulesOf } from '../config/rules.ts';
import type { PermissionSettings } from '../config/settings.ts';
import { IS_WINDOWS, programName, withSlashes } from '../platform/windows/names.ts';
import type { Argument, Part, ProgramPart } from './shell/parts.ts';

type Match = 'yes' | 'maybe' | 'no';

/** Other spellings of an option, for the programs that deny rules are mostly about. */
const SAME_OPTIONS: Record<string, Record<string, string>> = {
  rm: { '-R': '-r', '--recursive': '-r', '--force': '-f' },
  git: { '--force': '-f' },
};

function isOption(word: string): boolean {
  return /^[-+]./.test(word);
}

/** `-rf` holds `-r` and `-f`. */
function isShortOptions(word: string): boolean {
  return /^-[a-zA-Z]+\*?$/.test(word);
}

function isAllowedBy({ text, pattern }: RuleWord, { value, text: written }: Argument): boolean {
  if (value === undefined) {
    return false;
  }

  if (pattern) {
    return pattern.test(value) && !withSlashes(value).split('/').includes('..');
  }

  return text === value || text === written || (!isShortOptions(text) && text.toLowerCase() === value);
}

function startsWith(wanted: readonly RuleWord[], given: readonly Argument[]): boolean {
  // How many of the given words the rule's words so far can have used up.
  let ends = [0];

  for (const word of wanted) {
    if (word.isEnd) {
      return ends.includes(given.length);
    }

    const [first = given.length + 1] = ends;

    ends = isAnyWords(word)
      ? [...given.keys()].slice(first)
      : ends.filter((end) => given[end] && isAllowedBy(word, given[end])).map((end) => end + 1);
  }

  return wanted.length > 0 && ends.length > 0;
}

export function allows(wanted: readonly RuleWord[], { words, plainWords = [] }: ProgramPart): boolean {
  return startsWith(wanted, words) || startsWith(wanted, plainWords);
}

function names({ text, pattern }: RuleWord, given: string | undefined): boolean {
  return given !== undefined && (pattern?.test(given) ?? text.toLowerCase() === given.toLowerCase());
}

/** A word after an option may be that option's value, so it can be passed over. */
function matchOperands(wanted: RuleWord[], args: Argument[]): Match {
  const named = wanted.filter((word) => !isAnyWords(word));
  let found = 0;

  for (const [index, argument] of args.entries()) {
    const next = named[found];
    const passesOver = next && wanted.slice(0, wanted.indexOf(next)).some(isAnyWords);

    if (next === undefined) {
      break;
    }

    if (names(next, argument.value) || names(next, argument.text)) {
      found += 1;
    } else if (argument.value === undefined || argument.isGlobbed) {
      return 'maybe';
    } else if (!passesOver && !isOption(argument.value) && !isOption(args[index - 1]?.value ?? '')) {
      return 'no';
    }
  }

  return found === named.length ? 'yes' : 'no';
}

function matchOptions(wanted: RuleWord[], { name, words }: ProgramPart): Match {
  const args = words.slice(1);
  const spellings = SAME_OPTIONS[name] ?? {};
  const optionsIn = (word: string): string[] =>
    (isShortOptions(word)
      ? [...word.replace(/[-*]/g, '')].map((letter) => `-${letter}`)
      : [word.toLowerCase()]
    ).map((option) => spellings[option] ?? option);
  // `--force=yes` holds `--force`.
  const values = args.flatMap(({ value = '' }) => [value, ...value.split('=', 1)]).filter(isOption);
  const given = new Set(values.flatMap(optionsIn));
  const isGiven = (word: RuleWord): boolean =>
    optionsIn(word.text.replace(/\*$/, '')).every((option) => given.has(option)) ||
    values.some((value) => word.pattern?.test(value));

  if (wanted.every(isGiven)) {
    return 'yes';
  }

  return args.some(({ value }) => value === undefined) ? 'maybe' : 'no';
}

/** Wider than `allows`: the program may have a directory, and its options may stand anywhere. */
function denies([program, ...rest]: RuleWord[], part: ProgramPart): Match {
  const isProgram =
    program &&
    (names({ text: (IS_WINDOWS ? programName : basename)(program.text) }, part.name) ||
      [part.name, part.words[0]?.value].some((given) => names(program, given)));

  if (!isProgram) {
    return 'no';
  }

  const matches = [
    matchOperands(
      rest.filter(({ text }) => !isOption(text)),
      (part.plainWords ?? part.words).slice(1),
    ),
    matchOptions(
      rest.filter(({ text }) => isOption(text)),
      part,
    ),
  ];

  return matches.includes('no') ? 'no' : matches.includes('maybe') ? 'maybe' : 'yes';
}

function holdsInOrder(line: string, pieces: readonly string[]): boolean {
  const [whole = '', ...wanted] = [line, ...pieces].map((text) => text.replace(/\s/g, '').toLowerCase());
  let end = 0;

  return wanted.every((piece) => {
    const start = whole.indexOf(piece, end);

    end = start + piece.length;

    return start >= 0;
  });
}

/** The rule that refuses the line, or else a part that the rules cannot be checked against. */
export function checkDenyRules(
  permissions: PermissionSettings,
  line: string,
  parts: readonly Part[],
): { rule?: string; doubt?: Part } {
  const rules = rulesOf(permissions, 'deny', 'command');
  const matches = (words: RuleWord[], part: Part, match: Match): boolean =>
    part.kind === 'program' && denies(words, part) === match;
  const refusing =
    rules.find(({ words }) => parts.some((part) => matches(words, part, 'yes'))) ??
    rulesOf(permissions, 'deny', 'text').find(({ pieces }) => holdsInOrder(line, pieces));

  return {
    rule: refusing?.written,
    doubt: parts.find((part) =>
      rules.some(({ words }) => part.kind === 'hidden' || matches(words, part, 'maybe')),
    ),
  };
}
