/** Finds what keeps a test, or all others, from running. */
import type { Language, Source } from './source.ts';

export interface Skip {
  start: number;
  /** `maybe` may hold only under a condition. It and `failing` are no weakening in a test that is new. */
  kind: 'always' | 'maybe' | 'failing' | 'only';
}

/** A bare `return` with more statements behind it in the same braces. */
const EARLY_RETURN = /\breturn(?<=[{;}]\s{0,200}return)[ \t]*[;\n]\s*(?!case\b|default\b|function\b)\w/g;
const DEAD_BRANCH =
  /\bif\s*(?:\(\s*)?(?:false|False|0)\s*(?:[){:]|&&|and\b)|(?:&&|\band)\s*[fF]alse\s*[){:]/g;

/** A property of the options that follow a test's name. */
function option({ source }: RegExp): RegExp {
  return new RegExp(String.raw`\b(?:it|test|describe|suite)\(\s*" *",\s*\{[^{}]{0,200}?\b${source}`, 'g');
}

const PATTERNS: Record<Language, Partial<Record<Skip['kind'], RegExp[]>>> = {
  javascript: {
    always: [
      /(?<![\w$.])x(?:it|test|describe|context|specify)\s*[(.]/g,
      /\b(?:it|test|describe|suite|context|specify|tap)(?:\.\w+)?\s*\.\s*(?:skip|fixme|todo)\s*(?:\(\s*"|\.)/g,
      option(/(?:skip|todo)\s*:\s*(?:true|")/),
    ],
    maybe: [
      /\b(?:it|test|describe|suite)(?:\.\w+)?\s*\.\s*(?:skipIf|runIf|(?:skip|fixme)(?=\s*\((?!\s*")))\b/g,
      /\b(?:this|t|ctx|context)\.skip\s*\(/g,
      option(/skip\s*:(?!\s*(?:true|false|"))/),
      EARLY_RETURN,
    ],
    failing: [/\b(?:it|test)\s*\.\s*(?:fails?|failing)\s*[(.]/g],
    only: [
      /(?<![\w$.])f(?:it|describe)\s*\(\s*"/g,
      /\b(?:it|test|describe|suite|context|specify|tap|t)(?:\.\w+)?\s*\.\s*only\s*[(.]/g,
      option(/only\s*:\s*true/),
    ],
  },
  python: {
    failing: [/\b(?:xfail|expectedFailure)\b(?<!import [\w, ]{0,200})/g],
    always: [/@(?:\w+\.){0,2}skip\b|\bpytestmark\s*=[\s[]*pytest\.mark\.skip\b|\b__test__\s*=\s*False/g],
    maybe: [
      /\b(?:skipif|skipIf|skipUnless|importorskip|skipTest)\b(?<!import [\w, ]{0,200})/g,
      /\bpytest\.skip\(|\braise\s+(?:\w+\.)?SkipTest\b|\bmarks\s*=[\s[]*pytest\.mark\.skip\b/g,
      /(?<=\n([ \t]{1,80}))return[ \t]*\n\1\w/g,
    ],
  },
  go: { maybe: [/\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(/g, EARLY_RETURN] },
  rust: {
    failing: [/#\[should_panic\b/g],
    always: [/#\[\s*ignore\b|#!?\[cfg\((?:any\(\)|false|FALSE)\)\]/g],
    maybe: [/#\[cfg_attr\([^\]]{0,200}\bignore\b/g, EARLY_RETURN],
  },
  java: {
    always: [/@(?:\w+\.){0,6}(?:Disabled|Ignore)\b|@Test\s*\([^)]{0,200}\benabled\s*=\s*false/g],
    maybe: [/@(?:Disabled|Enabled)\w+|\bassume(?:True|False|That|NotNull)\s*\(/g],
  },
};

export function findSkips({ language, code, comments }: Source): Skip[] {
  const { always = [], maybe = [], failing = [], only = [] } = PATTERNS[language];
  const find = (kind: Skip['kind'], patterns: RegExp[]): Skip[] =>
    patterns.flatMap((pattern) => [...code.matchAll(pattern)].map(({ index }) => ({ start: index, kind })));
  const leftOutOfBuild = comments
    .filter(({ text }) => language === 'go' && /^\/\/go:build ignore\b/.test(text))
    .map(({ start }): Skip => ({ start, kind: 'always' }));

  return [
    ...find('always', always),
    ...find('maybe', [...maybe, DEAD_BRANCH]),
    ...find('failing', failing),
    ...find('only', only),
    ...leftOutOfBuild,
  ];
}
