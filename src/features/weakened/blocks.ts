/** Finds the tests of a file, the suites around them and the functions beside them. */
import type { Language, Source } from './source.ts';

const MAX_NAME = 200;
/** How far a function's body may be from its parameters. */
const MAX_SIGNATURE = 300;
const MAX_TABLE = 20_000;

export interface Block {
  kind: 'test' | 'suite' | 'helper';
  name: string;
  nameAt: number;
  nameEnd: number;
  /** Decorators and attributes are inside. */
  start: number;
  end: number;
}

const JS_TEST =
  /(?<![\w$.])(?:(?:t|tt|st|s\dt|t\d|tap|Deno|QUnit|test)\.(?=test\b|describe\b))?[xf]?(it|test|specify|describe|suite|context)((?:\s*\.\s*(?:only|skip|todo|fixme|fails|failing|concurrent|sequential|serial|parallel|each|for|skipIf|runIf)\b){0,4})\s*(?=[("])|(?<![\w$.])(?:t|tap)\.(?:skip|only)(?=\()/g;
const JS_FUNCTION =
  /\bfunction[\s*]+([\w$]+)\s*(?:<[^(\n]{0,100})?\(|\b(?:const|let|var)\s+([\w$]+)\s*=\s*(?:async\s*)?(?:function\s*)?\(/dg;

function skipSpace(code: string, offset: number): number {
  const space = /\s*/y;

  space.lastIndex = offset;

  return space.test(code) ? space.lastIndex : offset;
}

/** A test that is a call, named by its first argument. Without a second, it is no test. */
function callBlock(source: Source, kind: Block['kind'], start: number, open: number): Block[] {
  const { code, uncommented, after } = source;
  const end = after(open);
  const nameAt = skipSpace(code, open + 1);
  let nameEnd = nameAt;

  while (nameEnd < end - 1 && code[nameEnd] !== ',') {
    nameEnd = after(nameEnd);
  }

  const title = uncommented.slice(nameAt, Math.min(nameEnd, nameAt + MAX_NAME));
  const name = title.replace(/^["'`]|["'`]$|\\/g, '').replace(/\s+/g, ' ');

  return code[open] === '(' && code[nameEnd] === ',' ? [{ kind, name, nameAt, nameEnd, start, end }] : [];
}

/** The end of the braces that follow `offset`. Undefined for a declaration with no body. */
function bodyEnd({ code, after }: Source, offset: number): number | undefined {
  const distance = code.slice(offset, offset + MAX_SIGNATURE).search(/[{;]/);

  return code[offset + distance] === '{' ? after(offset + distance) : undefined;
}

/** `match` has the name in its first group that took part. */
function namedBlock(kind: Block['kind'], match: RegExpExecArray, start: number, end?: number): Block[] {
  const [nameAt = 0, nameEnd = 0] = match.indices?.slice(1).find(Boolean) ?? [];

  return end ? [{ kind, name: match.input.slice(nameAt, nameEnd), nameAt, nameEnd, start, end }] : [];
}

function endOfMatch(match: RegExpExecArray): number {
  return match.index + match[0].length;
}

function javascriptBlocks(source: Source): Block[] {
  const { code, after } = source;
  const tests = [...code.matchAll(JS_TEST)].flatMap((match) => {
    const [, word = '', modifiers = ''] = match;
    const first = endOfMatch(match);
    // The table of `each`, or the condition of `skipIf`, comes before the call itself.
    const tableEnd =
      code[first] === '"' ? first + code.slice(first, first + MAX_TABLE).indexOf('"(') + 1 : after(first);
    const open = /each|for|If/.test(modifiers) ? skipSpace(code, tableEnd) : first;

    return callBlock(source, /describe|suite|context/.test(word) ? 'suite' : 'test', match.index, open);
  });
  const helpers = [...code.matchAll(JS_FUNCTION)].flatMap((match) => {
    const next = after(endOfMatch(match) - 1);
    const hasBody = /^\s*(:[^=;{]+)?(=>\s*)?\{/.test(code.slice(next, next + MAX_SIGNATURE));

    return namedBlock('helper', match, match.index, hasBody ? bodyEnd(source, next) : undefined);
  });

  return [...tests, ...helpers];
}

/** The end of the Python statement that goes on at `offset`. */
export function statementEnd({ code, after }: Source, offset: number): number {
  let end = offset;

  while (end < code.length && (code[end] !== '\n' || code[end - 1] === '\\')) {
    end = after(end);
  }

  return end;
}

function pythonBlocks(source: Source): Block[] {
  const { code } = source;
  const definition = /(?:async\s+)?(?:def|class)\s+([\p{L}\p{N}_]+)/duy;
  const blocks: Block[] = [];
  const open: { block: Block; indent: number }[] = [];
  let decoratedAt: number | undefined;

  for (
    let start = skipSpace(code, 0);
    start < code.length;
    start = skipSpace(code, statementEnd(source, start))
  ) {
    const indent = start - code.lastIndexOf('\n', start);

    for (let last = open.at(-1); last && last.indent >= indent; last = open.at(-1)) {
      last.block.end = start;
      open.pop();
    }

    definition.lastIndex = start;

    const match = definition.exec(code);

    if (match) {
      const isTest = match[1]?.startsWith('test') && (open.at(-1)?.block.kind ?? 'suite') === 'suite';
      const kind = match[0].startsWith('class') ? 'suite' : isTest ? 'test' : 'helper';

      for (const block of namedBlock(kind, match, decoratedAt ?? start, code.length)) {
        blocks.push(block);
        open.push({ block, indent });
      }
    }

    decoratedAt = code[start] === '@' ? (decoratedAt ?? start) : undefined;
  }

  return blocks;
}

function goBlocks(source: Source): Block[] {
  const { code, after } = source;
  const functions = [...code.matchAll(/^func\s*(?:\([^()]{0,200}\)\s*)?(\w+)(?:\[[^\]]{0,200}\])?\(/dgm)];
  const subtests = [...code.matchAll(/\b(?:t|s|suite)\.Run(?=\()/g)];

  return [
    ...functions.flatMap((match) => {
      const kind = /^(Test(?!Main$)|Fuzz|Example)(?![a-z])/.test(match[1] ?? '') ? 'test' : 'helper';

      return namedBlock(kind, match, match.index, bodyEnd(source, after(endOfMatch(match) - 1)));
    }),
    ...subtests.flatMap((match) => callBlock(source, 'test', match.index, endOfMatch(match))),
  ];
}

/** For Rust and Java, where an attribute makes a test. `pattern` matches attributes, definitions and `;{}`. */
function attributedBlocks(source: Source, pattern: RegExp, testAttribute: RegExp): Block[] {
  const { code, after } = source;
  const blocks: Block[] = [];
  const parts = new RegExp(pattern);
  let start: number | undefined;
  let isTest = false;

  for (let match = parts.exec(code); match; match = parts.exec(code)) {
    const last = endOfMatch(match) - 1;
    const hasBracket = /[([]/.test(code[last] ?? '');
    const next = hasBracket ? after(last) : last + 1;

    if (/^[#@]/.test(match[0])) {
      start ??= match.index;
      isTest ||= testAttribute.test(code.slice(match.index, Math.min(next, match.index + MAX_NAME)));
      parts.lastIndex = next;
      continue;
    }

    if (match[0].length > 1) {
      // JUnit 3 knows a test by its name.
      isTest ||=
        /^void\s+test/.test(match[0]) && /\bextends\s+\w*TestCase\b/.test(headerOf(source, blocks[0]));

      const kind = /^(mod|class)\s/.test(match[0]) ? 'suite' : isTest ? 'test' : 'helper';

      blocks.push(...namedBlock(kind, match, start ?? match.index, bodyEnd(source, next)));
    }

    start = undefined;
    isTest = false;
  }

  return blocks;
}

function headerOf({ code }: Source, block: Block | undefined): string {
  return block ? code.slice(block.nameEnd, block.nameEnd + MAX_NAME) : '';
}

const FINDERS: Record<Language, (source: Source) => Block[]> = {
  javascript: javascriptBlocks,
  python: pythonBlocks,
  go: goBlocks,
  rust: (source) =>
    attributedBlocks(
      source,
      /#\[|\bfn\s+(\w+)\s*(?:<[^({]{0,200})?\(|\bmod\s+(\w+)|[;{}]/dg,
      /^#\[\s*(\w+::)*(\w*test|test_case|quickcheck)\b/,
    ),
  java: (source) =>
    attributedBlocks(
      source,
      /@[\w.]+(?:\s*\()?|(?<!\.)\bclass\s+(\w+)|(?:\b(?!new\b|return\b|else\b|throw\b)\w+|(?<!-)[>\]])\s+(?!(?:if|for|while|switch|catch|try|synchronized)\b)(\w+)\s*\(|[;{}]/dg,
      /^@(\w+\.)*(\w*Test|TestFactory|TestTemplate|Theory|Property)\b/,
    ),
};

/** In the order in which they begin. */
export function findBlocks(source: Source): Block[] {
  return FINDERS[source.language](source).sort((first, second) => first.start - second.start);
}
