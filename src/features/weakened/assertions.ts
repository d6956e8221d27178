/** Finds the assertions of a file, and tells which of them cannot fail. */
import { statementEnd } from './blocks.ts';
import { type Language, type Source, wordsOf } from './source.ts';

/** Only so much of an assertion is compared, which keeps nested ones from being read over and over. */
const MAX_LENGTH = 600;
const MAX_CLAUSE = 2000;

export interface Assertion {
  start: number;
  /** Its words but for the receiver, so that neither formatting nor a move to a subtest changes it. */
  key: string;
  isTrivial: boolean;
  /** It is in a `try` statement, or in what catches for one. */
  isInTry: boolean;
}

/** Each ends at the bracket before the arguments, but for the `assert` statement. */
const PATTERNS: Record<Language, RegExp> = {
  javascript:
    /(?<![\w$])(?:(?:assert|expect)(?!ed)\w*(?:\.(?!(?:any|anything|\w+Containing|\w+Matching|extend|not)\b)\w+){0,2}(?:<[^(\n]{0,200})?|(?:t|tt|st|s\dt|t\d)\.(?:assert\.\w+|(?:not|strict|deep|loose|has|match|throws|doesNot|equal|same|is|rejects|resolves)\w*|ok|true|false|truthy|falsy|error|ifError|fail|type|like|regex|snapshot)|should(?:\.\w+){1,6})\s*\(/g,
  python:
    /\bassert\b|(?<!def )\b(?:_?assert\w+|(?:pytest\.)?(?:raises|warns)(?!\(None\))|(?:self|pytest)\.fail\w*)\s*\(|\braise AssertionError\(/g,
  go: /\b(?:(?:t|tb|b|f)\.(?:Errorf?|Fatalf?|Fail|FailNow)|(?:assert|require)\.(?!New\b)\w+|(?<!func )(?:assert\w*|Expect)|(?:s|suite|c)\.(?:Assert|Check|(?:Not?)?(?:Equal|Error|Nil|True|False|Contains)\w*))\(/g,
  rust: /(?<!fn )\b(?:(?:prop_)?assert\w*!?|panic!)\s*[({[]|#\[(?=should_panic)/g,
  java: /(?<!void )\b(?:assert\w+|verify\w*|fail)\s*\(|\bassert\b|::assert\w+/g,
};
const CONSTANT = /^(true|1|"[^"]*"|!false|not False)$/i;
const LITERAL = /^(true|false|null|none|nil|-?[\d.]+|"\s*")$/i;

/** The parts between the commas, with brackets passed over. */
function operandsOf({ code, after }: Source, start: number, end: number): [number, number][] {
  const operands: [number, number][] = [];
  let from = start;

  for (let offset = start; offset < end; offset = after(offset)) {
    if (code[offset] === ',') {
      operands.push([from, offset]);
      from = offset + 1;
    }
  }

  return [...operands, [from, end]];
}

/** Follows a chain such as `.not.toBe(1)`, and adds the arguments that it meets to `operands`. */
function chainEnd(source: Source, from: number, operands: [number, number][]): number {
  const link = /\s*\.\s*\w+(\s*\()?/y;
  let end = from;

  link.lastIndex = end;

  for (let match = link.exec(source.code); match && end < from + MAX_LENGTH; match = link.exec(source.code)) {
    end = match[1] ? source.after(link.lastIndex - 1) : link.lastIndex;

    if (match[1]) {
      operands.push([link.lastIndex, end - 1]);
    }

    link.lastIndex = end;
  }

  return end;
}

function cannotFail(source: Source, name: string, ranges: [number, number][]): boolean {
  const read = (text: string): string[] =>
    ranges
      .slice(0, 4)
      .map(([start, end]) => text.slice(start, Math.min(end, start + MAX_LENGTH)).trim())
      .filter((operand) => operand !== '' && !(source.language === 'go' && operand === 't'));
  const [first = '', second] = read(source.uncommented);
  const shapes = read(source.code);
  const [shape = ''] = shapes;
  const [left, right, ...more] = first.split(/={2,3}/).map((side) => side.trim());
  const isPlainTruth = /^assert!?$|(ok|true|truthy|that)$/i.test(name);

  if (/fail|fatal|errorf?$|panic|raise|throw/i.test(name)) {
    return false;
  }

  return (
    (first === second && first.length < MAX_LENGTH / 2) ||
    (left === right && more.length === 0) ||
    /(\|\||\bor)\s*true$|^true\s*(\|\||or\b)/i.test(shape) ||
    (isPlainTruth && CONSTANT.test(shape) && shapes.every((each) => LITERAL.test(each) || each === shape)) ||
    (name === 'expect' && LITERAL.test(shape) && shapes.every((each) => LITERAL.test(each)))
  );
}

function statementOf(source: Source, from: number): number {
  const distance = source.code.slice(from, from + MAX_LENGTH).indexOf(';');

  return source.language === 'python' ? statementEnd(source, from) : from + Math.max(distance, 0);
}

/** Marks the offsets that `try` statements cover, with their `catch`, `except` and `else` clauses. */
function insideTries({ code, language, after }: Source): Uint8Array {
  const inside = new Uint8Array(code.length);
  const clauses =
    language === 'python'
      ? /^([ \t]*)(?:try|except\b[^\n]{0,200}):.*(?:\n\1(?:[ \t]|else:).*|\n(?=\r?\n)){0,100}/gm
      : /\b(?:try|catch\s*(?:\([^)]{0,200}\))?)\s*\{/g;

  for (const { 0: text, index } of code.matchAll(clauses)) {
    const end = language === 'python' ? index + text.length : after(index + text.length - 1);

    inside.fill(1, index, Math.min(end, index + MAX_CLAUSE));
  }

  return inside;
}

export function findAssertions(source: Source): Assertion[] {
  const { code, uncommented, after } = source;
  const inTry = insideTries(source);
  let statementsEnd = 0;

  return [...code.matchAll(PATTERNS[source.language])].flatMap(({ 0: head, index: start }) => {
    const from = start + head.length;
    const isStatement = head === 'assert';

    if (isStatement && start < statementsEnd) {
      return [];
    }

    const close = isStatement ? statementOf(source, from) : after(from - 1);
    const operands = operandsOf(source, from, isStatement ? close : close - 1);
    const end = isStatement ? close : chainEnd(source, close, operands);
    const name = isStatement ? head : head.slice(0, -1).trim();
    const lacksMatcher = /^(expect|assertThat)$/.test(name) && end === close && code[start - 1] !== '.';

    statementsEnd = isStatement ? close : statementsEnd;

    return {
      start,
      key: wordsOf(uncommented.slice(start + head.indexOf('.') + 1, Math.min(end, start + MAX_LENGTH))).join(
        ' ',
      ),
      isTrivial: (lacksMatcher && operands.length === 1) || cannotFail(source, name, operands),
      isInTry: inTry[start] === 1,
    };
  });
}
