/** Turns a word of the syntax tree into the arguments that bash would make of it. */

import type { Word, WordPart } from 'unbash';
import { escapeGlob } from '../../workspace/bounds/protected-paths.ts';
import { expandGlob, hasWildcard, unescapeGlob } from './globs.ts';
import type { Argument } from './parts.ts';

const MAX_BRACE_RESULTS = 256;
const MAX_PATTERN_CHARACTERS = 4096;

const SIMPLE_BRACKET = /^\[[!^]?[\w.-]+\]$/;
const SIMPLE_BRACES = /^\{[\w.,/*+=:@-]*,[\w.,/*+=:@-]*\}$/;
const NUMERIC_BRACES = /^\{(\d{1,3})\.\.(\d{1,3})\}$/;

export interface ShellState {
  /** Absent when only running the line would tell. */
  cwd: string | undefined;
  home: string;
}

function knownVariable(text: string, { cwd, home }: ShellState): string | undefined {
  const name = text.replace(/^\$\{(\w+)\}$/, '$$$1');

  return name === '$HOME' ? home : name === '$PWD' ? cwd : undefined;
}

function braceChoices(text: string): string[] | undefined {
  const [, first, last] = NUMERIC_BRACES.exec(text) ?? [];

  if (first && last && !/^0\d/.test(first) && !/^0\d/.test(last) && Number(first) <= Number(last)) {
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, step) => `${Number(first) + step}`);
  }

  return text.length <= MAX_PATTERN_CHARACTERS && SIMPLE_BRACES.test(text)
    ? text.slice(1, -1).split(',')
    : undefined;
}

/** The glob patterns that a part may become, with all that was quoted escaped. */
function choicesOf(part: WordPart, state: ShellState, isQuoted: boolean): string[] | undefined {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      // Bash ends a string at a NUL, so what follows one is not what it seems.
      return part.value.includes('\0') ? undefined : [escapeGlob(part.value)];
    case 'DoubleQuoted':
      return patternsOf(part.parts, state, true);
    case 'Glob':
      return part.kind !== 'bracket' || SIMPLE_BRACKET.test(part.text) ? [part.text] : undefined;
    case 'BraceExpansion':
      return braceChoices(part.text);
    case 'SimpleExpansion':
    case 'ParameterExpansion': {
      const value = knownVariable(part.text, state);

      return value && (isQuoted || !/[\s*?[]/.test(value)) ? [escapeGlob(value)] : undefined;
    }
    default:
      return undefined;
  }
}

function patternsOf(parts: readonly WordPart[], state: ShellState, isQuoted = false): string[] | undefined {
  let patterns = [''];

  for (const part of parts) {
    const choices = choicesOf(part, state, isQuoted);

    if (!choices || patterns.length * choices.length > MAX_BRACE_RESULTS) {
      return undefined;
    }

    patterns = patterns.flatMap((start) => choices.map((choice) => start + choice));
  }

  return patterns;
}

export function expandWord(word: Word, state: ShellState): Argument[] {
  const { text } = word;
  const unknown = [{ text }];
  const patterns = word.parts ? patternsOf(word.parts, state) : [escapeGlob(word.value)];
  const startsAtHome = /^~(\/|$)/.test(text);

  if (!patterns || (text.startsWith('~') && !startsAtHome)) {
    return unknown;
  }

  return patterns
    .filter((pattern) => pattern !== '' || /['"]/.test(text))
    .map((pattern) => (startsAtHome ? escapeGlob(state.home) + pattern.slice(1) : pattern))
    .flatMap((pattern): Argument[] => {
      if (!word.parts || !hasWildcard(pattern)) {
        return [{ text, value: unescapeGlob(pattern) }];
      }

      const matches = pattern.length > MAX_PATTERN_CHARACTERS ? undefined : expandGlob(pattern, state.cwd);

      return matches?.map((value) => ({ text, value, isGlobbed: true })) ?? unknown;
    });
}

/** For a place that takes one word, such as a redirect or the value of a variable. */
export function expandToOne(word: Word, state: ShellState): Argument {
  const [only, ...others] = expandWord(word, state);

  return others.length > 0 ? { text: word.text } : (only ?? { text: word.text, value: '' });
}
