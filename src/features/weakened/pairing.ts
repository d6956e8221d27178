/** Works out what became of each unit, however it was renamed, moved or edited. */
import type { Unit } from './units.ts';

/** The share of a test's phrases that one new test must have, to be that test under another name. Half as much will do under a like name. */
const RENAMED_SHARE = 0.5;
/** The share that must be somewhere in the new test code, for a test that was split up or merged into others. */
const SPREAD_SHARE = 0.7;
/** A phrase that more new tests share tells none from another. Leaving it out keeps the search linear. */
const MAX_HOLDERS = 30;

const TABLE = /^(each|parametrize|ParameterizedTest|test_case|rstest)$/;

const bodyOf = ({ words }: Unit): string => words.join(' ');

/** Undefined where a unit cannot be known in that way. */
type Identity = string | undefined;

/** From the surest to the least sure. */
const IDENTITIES: ((unit: Unit) => Identity)[] = [
  (unit): Identity => `${unit.file} ${unit.scope}\n${unit.name}\n${bodyOf(unit)}`,
  (unit): Identity => `${unit.file} ${unit.name}\n${bodyOf(unit)}`,
  (unit): Identity => (unit.kind === 'file' ? `${unit.file}` : `${unit.name}\n${bodyOf(unit)}`),
  (unit): Identity => `${unit.file} ${unit.scope}\n${unit.name}`,
  (unit): Identity => (unit.assertions.length > 0 || unit.kind === 'test' ? bodyOf(unit) : undefined),
  (unit): Identity => `${unit.file} ${unit.name}`,
  (unit): Identity => (unit.kind === 'test' ? unit.name : undefined),
];

export interface Pairing {
  pairs: [before: Unit, after: Unit][];
  /** Units of before with no one successor, and those of after with no forerunner. */
  gone: Unit[];
  added: Unit[];
  /** The tests among `gone` of which too little is left anywhere. */
  deleted: Unit[];
}

/** Each two neighbouring words. */
function phrasesOf({ words }: Unit): Set<string> {
  return new Set(words.map((word, index) => `${words[index - 1] ?? ''} ${word}`));
}

function addTo<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key) ?? [];

  list.push(item);
  lists.set(key, list);
}

/** Pairs the items that have the same key, in order, and takes them out of both sets. */
export function pairOff<Item>(
  before: Set<Item>,
  after: Set<Item>,
  keyOf: (item: Item) => string | undefined,
): [Item, Item][] {
  const waiting = new Map<string, Item[]>();
  const pairs: [Item, Item][] = [];

  for (const item of [...after].reverse()) {
    const key = keyOf(item);

    if (key !== undefined) {
      addTo(waiting, key, item);
    }
  }

  for (const item of before) {
    const key = keyOf(item);
    const partner = key === undefined ? undefined : waiting.get(key)?.pop();

    if (partner) {
      pairs.push([item, partner]);
      before.delete(item);
      after.delete(partner);
    }
  }

  return pairs;
}

function haveLikeNames(first: Unit, second: Unit): boolean {
  const partsOf = ({ name }: Unit): string[] =>
    name.match(/[A-Z]?[a-z]+|\d+/g)?.map((part) => part.toLowerCase()) ?? [];
  const parts = new Set(partsOf(first));
  const others = new Set(partsOf(second));

  return [...parts].filter((part) => others.has(part)).length > Math.max(parts.size, others.size) * 0.75;
}

/** Several tests may have become one, as when they are made rows of a table. */
function pairSimilar(gone: readonly Unit[], added: readonly Unit[]): [Unit, Unit][] {
  const holders = new Map<string, Unit[]>();

  for (const unit of added) {
    for (const phrase of phrasesOf(unit)) {
      addTo(holders, phrase, unit);
    }
  }

  return gone.flatMap((unit): [Unit, Unit][] => {
    const phrases = phrasesOf(unit);
    const shared = new Map<Unit, number>();

    for (const phrase of phrases) {
      const candidates = holders.get(phrase) ?? [];

      for (const candidate of candidates.length > MAX_HOLDERS ? [] : candidates) {
        shared.set(candidate, (shared.get(candidate) ?? 0) + 1);
      }
    }

    const [best, count = 0] = [...shared].sort((first, second) => second[1] - first[1])[0] ?? [];

    const share = best && haveLikeNames(unit, best) ? RENAMED_SHARE / 2 : RENAMED_SHARE;

    return best && count >= phrases.size * share ? [[unit, best]] : [];
  });
}

/** The phrases that code which runs has gained. A test that lost its mark is a helper that nothing calls. */
function gainedPhrases(pairs: Pairing['pairs'], added: readonly Unit[], all: readonly Unit[]): Set<string> {
  const mentioned = new Set(all.flatMap(({ words }) => words));
  const runs = ({ kind, name }: Unit): boolean => kind !== 'helper' || mentioned.has(name);

  return new Set([
    ...added.filter(runs).flatMap((unit) => [...phrasesOf(unit)]),
    ...pairs.flatMap(([before, after]) => {
      const known = phrasesOf(before);

      return [...phrasesOf(after)].filter((phrase) => !known.has(phrase));
    }),
  ]);
}

/** By file, the words of the code that was added along with a test that runs over a table. */
function newTables(added: readonly Unit[]): Map<number, Set<string>> {
  const tables = new Map<number, Set<string>>(
    added
      .filter(({ kind, words }) => kind === 'test' && words.some((word) => TABLE.test(word)))
      .map(({ file }) => [file, new Set()]),
  );

  for (const { file, words } of added) {
    for (const word of words) {
      tables.get(file)?.add(word);
    }
  }

  return tables;
}

/** A row keeps a test's values and names, but not the order in which they stood. */
function isRow({ words }: Unit, table: Set<string> | undefined): boolean {
  const all = new Set(words);
  const missing = [...all].filter((word) => !table?.has(word));

  return missing.length < all.size * (1 - SPREAD_SHARE) && !missing.some((word) => /^\d/.test(word));
}

export function pairUnits(before: readonly Unit[], after: readonly Unit[]): Pairing {
  const gone = new Set(before);
  const added = new Set(after);
  const isTest = ({ kind }: Unit): boolean => kind === 'test';
  const same = IDENTITIES.flatMap((identify) =>
    pairOff(gone, added, (unit) => {
      const identity = identify(unit);

      return identity && `${unit.kind === 'suite' ? 'test' : unit.kind} ${identity}`;
    }),
  );
  const missing = [...gone].filter(isTest);
  const gained = missing.length > 0 ? gainedPhrases(same, [...added], after) : new Set();
  const tables = newTables([...added]);
  const similar = pairSimilar(missing, [...added].filter(isTest));

  for (const [old, current] of similar) {
    gone.delete(old);
    added.delete(current);
  }

  const deleted = [...gone].filter(isTest).filter((unit) => {
    const phrases = [...phrasesOf(unit)];

    const isSpread = phrases.filter((phrase) => gained.has(phrase)).length >= phrases.length * SPREAD_SHARE;

    return !isSpread && !isRow(unit, tables.get(unit.file));
  });

  return { pairs: [...same, ...similar], gone: [...gone], added: [...added], deleted };
}
