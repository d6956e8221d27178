/** Divides a file into tests, suites, helpers and the rest, each with what it holds itself. */
import { type Assertion, findAssertions } from './assertions.ts';
import { type Block, findBlocks } from './blocks.ts';
import { findSkips, type Skip } from './skips.ts';
import { type Source, WORD, wordsOf } from './source.ts';

const MAX_SKIP = 200;

export interface Unit {
  kind: Block['kind'] | 'file';
  /** The place of its file among the changes. */
  file: number;
  name: string;
  /** The name of what it is in. */
  scope: string;
  line: number;
  /** Without its name, and without those of the units in it. */
  words: string[];
  assertions: (Omit<Assertion, 'start'> & { line: number })[];
  /** `key` is the words of the skip, to the end of its line. */
  skips: { kind: Skip['kind']; line: number; key: string }[];
}

/** The first is the file itself. `hasHelpers` is false for code that is not all there for testing. */
export function unitsOf(source: Source, file: number, hasHelpers: boolean): Unit[] {
  const { code, uncommented, lineAt } = source;
  const create = (kind: Unit['kind'], name: string, scope: string, line: number): Unit => ({
    kind,
    file,
    name,
    scope,
    line,
    words: [],
    assertions: [],
    skips: [],
  });
  const whole = create('file', '', '', 1);
  const units = [whole];
  const parents = new Set<Unit>();
  const owners = new Uint32Array(code.length);
  const isName = new Uint8Array(code.length);
  const open = [{ index: 0, end: code.length, isTesting: hasHelpers }];
  const testing = new Set(hasHelpers ? [whole] : []);
  const ownerAt = (offset: number): Unit => units[owners[offset] ?? 0] ?? whole;
  let filled = 0;

  function fillTo(offset: number): void {
    for (let last = open.at(-1); last; last = open.at(-1)) {
      const end = Math.max(filled, Math.min(last.end, offset));

      owners.fill(last.index, filled, end);
      filled = end;

      if (last.end > offset) {
        return;
      }

      open.pop();
    }
  }

  for (const { kind, name, nameAt, nameEnd, start, end } of findBlocks(source)) {
    fillTo(start);

    const parent = units[open.at(-1)?.index ?? 0] ?? whole;

    // A function inside a test or another function is a part of that.
    if (kind !== 'helper' || parent.kind === 'file' || parent.kind === 'suite') {
      const unit = create(kind, name, parent.name, lineAt(nameAt));
      const isTesting = open.at(-1)?.isTesting || kind === 'test' || (kind === 'suite' && /test/.test(name));

      open.push({ index: units.push(unit) - 1, end, isTesting });
      isName.fill(1, nameAt, nameAt + Math.min(nameEnd - nameAt, name.length * 2));
      parents.add(parent);

      if (isTesting) {
        testing.add(unit);
      }
    }
  }

  fillTo(code.length);

  for (const { 0: word, index } of uncommented.matchAll(WORD)) {
    if (!isName[index]) {
      ownerAt(index).words.push(word);
    }
  }

  for (const { start, ...assertion } of findAssertions(source)) {
    ownerAt(start).assertions.push({ ...assertion, line: lineAt(start) });
  }

  for (const { start, kind } of findSkips(source)) {
    const [text = ''] = uncommented.slice(start, start + MAX_SKIP).split('\n');

    ownerAt(start).skips.push({ kind, line: lineAt(start), key: wordsOf(text).join(' ') });
  }

  for (const parent of parents) {
    if (parent.kind === 'test' && parent.assertions.length === 0) {
      parent.kind = 'suite';
    }
  }

  return units.filter((unit) => testing.has(unit));
}
