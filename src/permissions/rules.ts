/** Matches allow and deny rules against the programs of a command line. */
import { basename } from 'node:path';
import type { Argument, Part, ProgramPart } from './shell/parts.ts';

type Match = 'yes' | 'maybe' | 'no';

const RULE_WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;

function wordsOf(rule: string): string[] {
  return (rule.match(RULE_WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

function isOption(word: string): boolean {
  return /^[-+]./.test(word);
}

function says({ text, value }: Argument, word: string): boolean {
  return value === word || text === word;
}

/** `-rf` holds `-r` and `-f`, and `--force=yes` holds `--force`. */
function optionsIn(word: string): string[] {
  return /^-[a-zA-Z]+$/.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : [word];
}

export function allows(rule: string, { words, plainWords }: ProgramPart): boolean {
  const wanted = wordsOf(rule);
  const startsWith = (given: Argument[] = []): boolean =>
    wanted.every((word, index) => given[index]?.value === word);

  return wanted.length > 0 && (startsWith(words) || startsWith(plainWords));
}

/** A word after an option may be that option's value, so it can be passed over. */
function matchOperands(wanted: string[], args: Argument[]): Match {
  let found = 0;

  for (const [index, argument] of args.entries()) {
    const next = wanted[found];

    if (next === undefined) {
      break;
    }

    if (says(argument, next)) {
      found += 1;
    } else if (argument.value === undefined || argument.isGlobbed) {
      return 'maybe';
    } else if (!isOption(argument.value) && !isOption(args[index - 1]?.value ?? '')) {
      return 'no';
    }
  }

  return found === wanted.length ? 'yes' : 'no';
}

function matchOptions(wanted: string[], args: Argument[]): Match {
  const given = new Set(args.flatMap(({ value = '' }) => [...optionsIn(value), ...value.split('=', 1)]));

  if (wanted.flatMap(optionsIn).every((option) => given.has(option))) {
    return 'yes';
  }

  return args.some(({ value }) => value === undefined) ? 'maybe' : 'no';
}

/** Wider than `allows`: the program may have a directory, and its options may stand anywhere. */
function denies(rule: string, part: ProgramPart): Match {
  const [program = '', ...rest] = wordsOf(rule);

  if (basename(program).toLowerCase() !== part.name.toLowerCase()) {
    return 'no';
  }

  const matches = [
    matchOperands(
      rest.filter((word) => !isOption(word)),
      (part.plainWords ?? part.words).slice(1),
    ),
    matchOptions(rest.filter(isOption), part.words.slice(1)),
  ];

  return matches.includes('no') ? 'no' : matches.includes('maybe') ? 'maybe' : 'yes';
}

/** The rule that refuses the line, or else a part that the rules cannot be checked against. */
export function checkDenyRules(
  deny: readonly string[] = [],
  parts: readonly Part[],
): { rule?: string; doubt?: Part } {
  const rules = deny.filter((rule) => rule.trim() !== '' && !rule.startsWith('tool:'));
  const matches = (rule: string, part: Part, match: Match): boolean =>
    part.kind === 'program' && denies(rule, part) === match;

  return {
    rule: rules.find((rule) => parts.some((part) => matches(rule, part, 'yes'))),
    doubt: parts.find((part) => rules.some((rule) => part.kind === 'hidden' || matches(rule, part, 'maybe'))),
  };
}
