/** What one simple command of a line is: a check, a shell with a script of its own, or something else. */
import type { Command, HereDoc, Word } from 'unbash';
import { changesNothing } from '../../permissions/shell/analysis/analyse.ts';
import { Walk } from '../../permissions/shell/analysis/walk.ts';
import { isCheck } from '../../permissions/shell/checks.ts';
import { parseArguments } from '../../permissions/shell/options.ts';
import type { Argument, ProgramPart } from '../../permissions/shell/parts.ts';
import { expandWord } from '../../permissions/shell/words.ts';

/** These change how long or how nicely a check runs, and not which check it is. */
const TIMER = /^(g?timeout|time|nice|stdbuf|command|exec|nohup)$/;
const LAUNCHER = /^(npx|bunx|pnpx|python[\d.]*|env|uv|poetry|pnpm|bundle)$/;
const COSMETIC_VARIABLE = /^(CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|PYTHONUNBUFFERED)=/;
const SHELL = /^(bash|sh|dash|zsh|ksh|ash)$/;
/** A script that runs as another user could not write down its results. */
const CHANGES_USER = /^(sudo|doas)$/;

export interface NamedCheck {
  /** As it was written, without redirects. */
  label: string;
  /** The same for each usual spelling of one check. */
  key: string;
  /** Which exit codes of the whole command are the check's own. */
  shares: 'all' | 'success' | 'none';
  /** It starts with `exec`, so no shell is left to say how it ended. */
  replacesShell?: boolean;
}

export interface CommandFacts {
  checks: NamedCheck[];
  mayWrite: boolean;
  /** The text that it hands to a shell, where that is written out: as one word, or as a here-document. */
  script?: { pos: number; end: number; source: string; isBash: boolean; isWord: boolean };
}

function spelled(words: readonly Argument[], spelling: (word: Argument) => string): string[] {
  // One word in braces gives several arguments.
  return words
    .filter((word, index) => word.text !== words[index - 1]?.text || word.text === word.value)
    .map(spelling);
}

/** `launchers` are the programs that start one another, down to the check. */
function nameOf(
  node: Command,
  launchers: ProgramPart[],
  check: ProgramPart,
): Pick<NamedCheck, 'label' | 'key'> {
  const shown = launchers.find(({ name }) => !TIMER.test(name)) ?? check;
  const core = launchers.find(({ name }) => !TIMER.test(name) && !LAUNCHER.test(name)) ?? check;
  const assignments = node.prefix.flatMap((each) => (each.type === 'Assignment' ? each.text : []));
  // What stands before the check can choose its folder or its settings, as with `env -C web`.
  const options = spelled(shown.words.slice(1, -core.words.length), ({ text }) => text).filter(
    (word) => shown.name === 'env' || !/^(-y|--yes|-m|--no-install|run|exec)$/.test(word),
  );
  const key = [
    ...[...assignments, ...options].filter((word) => !COSMETIC_VARIABLE.test(word)),
    core.name,
    ...spelled(core.words.slice(1), ({ text, value = text }) => (text.includes('{') ? text : value)),
  ];

  return {
    label: [...assignments, ...spelled(shown.words, ({ text }) => text)].join(' '),
    key: key
      .join(' ')
      .replace(/(?<=\b(?:npm|pnpm|yarn)(?: run)?(?: [\w:][\w:-]*)?) (?:-s|--silent)(?= |$)/, '')
      .replace(/\b(npm|pnpm|yarn) run(-script)? /, '$1 ')
      .replace(/\bnpm t(?= |$)/, 'npm test'),
  };
}

function checksAmong(node: Command, programs: ProgramPart[]): NamedCheck[] {
  return programs.filter(isCheck).map((check): NamedCheck => {
    const before = programs.slice(0, programs.indexOf(check));
    const isInScript = before.some(({ name }) => SHELL.test(name) || name === 'eval' || name === 'fish');
    // A script may have failed before it came to the check.
    const shares = isInScript && programs.length > 2 ? 'success' : 'all';

    return {
      ...nameOf(node, isInScript || check.isMasked ? [] : before, check),
      shares: check.isMasked ? 'none' : shares,
      replacesShell: before[0]?.name === 'exec',
    };
  });
}

function isLiteral({ parts = [] }: Word): boolean {
  return parts
    .flatMap((part) => (part.type === 'DoubleQuoted' ? [...part.parts] : [part]))
    .every(({ type }) => type === 'Literal' || type === 'SingleQuoted' || type === 'AnsiCQuoted');
}

function scriptOf(
  programs: ProgramPart[],
  origins: Map<Argument, Word>,
  input: HereDoc | undefined,
): CommandFacts['script'] {
  const runner = programs.find(({ name }) => SHELL.test(name) || CHANGES_USER.test(name) || name === 'eval');

  if (!runner || CHANGES_USER.test(runner.name)) {
    return undefined;
  }

  const isBash = runner.name === 'bash';
  const { operands, has } = parseArguments(runner.words.slice(1), '-o -O --rcfile --init-file', true);
  const word = operands[0] && origins.get(operands[0]);

  if (word && isLiteral(word) && (runner.name === 'eval' ? operands.length === 1 : has('-c'))) {
    return { pos: word.pos, end: word.end, source: word.value, isBash, isWord: true };
  }

  return operands.length === 0 && input?.delimiter?.quoted && input.operator === '<<'
    ? { pos: input.body.pos, end: input.body.end, source: input.body.text, isBash, isWord: false }
    : undefined;
}

export function examineCommand(node: Command, home: string): CommandFacts {
  const walk = new Walk();
  const scope = { cwd: undefined, home, isDoubtful: false, hasSearchPath: false };
  const written = [node.name ?? [], node.args].flat().filter((word) => word.type === 'Word');
  const origins = new Map(written.flatMap((word) => expandWord(word, scope).map((each) => [each, word])));
  const input = node.redirects.findLast((redirect) => redirect.type === 'HereDoc');

  walk.run([...origins.keys()], scope, input && { text: input.body.text, value: input.body.text });

  const { parts } = walk.findings;
  const programs = parts.filter((part) => part.kind === 'program');

  return {
    checks: checksAmong(node, programs),
    mayWrite: !parts.every(changesNothing),
    script: scriptOf(programs, origins, input),
  };
}
