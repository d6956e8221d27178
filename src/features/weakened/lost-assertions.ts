/** Finds the tests that assert less than they did. */
import { type Pairing, pairOff } from './pairing.ts';
import type { Unit } from './units.ts';

/** One assertion behind any of these may do the work of many. */
const REPEATS = /^(for|forEach|while|each|parametrize|subTest|ParameterizedTest|test_case|rstest)$/;
const CHECKS = /^_?(check|verify|compare|validate|ensure|test|run_?test)./i;
const MATCHER = /^(assert|expect|to[A-Z]|(is|ok)$)|[Ee]qual/;
const THROWS = /throw|raises|rejects/i;
const MAX_UNMERGED_SHARE = 0.3;
const LONG_ASSERTION_WORDS = 8;

type Assertion = Unit['assertions'][number];

export interface Loss {
  unit: Unit;
  line: number;
  count: number;
  isMadeTrivial: boolean;
}

const canFail = ({ isTrivial }: Assertion): boolean => !isTrivial;
const keyOf = ({ key }: Assertion): string => key;

/** The words that `after` has more often than `before`. */
function gainedWords(before: readonly string[], after: readonly string[]): Set<string> {
  const counts = new Map<string, number>();

  for (const word of after) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }

  for (const word of before) {
    counts.set(word, (counts.get(word) ?? 0) - 1);
  }

  return new Set([...counts].flatMap(([word, count]) => (count > 0 ? word : [])));
}

/** Whether the test's new code names what the lost assertions did, as one comparison of a whole object does. */
function areMerged(before: Unit, after: Unit, lost: readonly Assertion[]): boolean {
  const lostWords = lost.map(({ key }) => key.split(' '));
  const written = gainedWords(before.words, after.words.concat(lostWords.flat()));

  return lostWords.every((all) => {
    const words = all.filter((word) => !MATCHER.test(word));
    const missing = words.filter((word) => !written.has(word));

    // Half will do for a long one, whose message is the most of it.
    const share = words.length >= LONG_ASSERTION_WORDS ? 0.5 : MAX_UNMERGED_SHARE;

    return missing.length <= words.length * share && !missing.some((word) => /^\d/.test(word));
  });
}

export function findLosses({ pairs, added }: Pairing): Loss[] {
  // A test that several were merged into has another shape than any of them.
  const forerunners = new Map<Unit, number>();

  for (const [, after] of pairs) {
    forerunners.set(after, (forerunners.get(after) ?? 0) + 1);
  }

  const changes = pairs
    .filter(([, after]) => forerunners.get(after) === 1)
    .map(([before, after]) => {
      const lost = new Set(before.assertions.filter(canFail));
      const gained = new Set(after.assertions.filter(canFail));

      pairOff(lost, gained, keyOf);

      // One `assertThrows` does the work of `try`, `fail` and a look at what was caught.
      if (gainedWords(after.words, before.words).has('try') && [...lost].some(({ isInTry }) => isInTry)) {
        const others = [...gained].filter(({ key }) => !THROWS.test(key));

        if (others.length < gained.size) {
          return { before, after, lost: [...lost].filter(({ isInTry }) => !isInTry), gained: others };
        }
      }

      return { before, after, lost: [...lost], gained: [...gained] };
    });
  const shrunk = changes.filter(({ lost, gained }) => lost.length > gained.length);
  const unmoved = new Set(shrunk.flatMap(({ lost }) => lost));
  const helpers = new Set(
    [...added, ...pairs.map(([, after]) => after)]
      .filter(({ kind, assertions }) => kind === 'helper' && assertions.some(canFail))
      .map(({ name }) => name),
  );
  const arrived = [...changes.flatMap(({ gained }) => gained), ...added.flatMap((unit) => unit.assertions)];

  pairOff(unmoved, new Set(arrived.filter(canFail)), keyOf);

  return shrunk.flatMap(({ before, after, lost: all, gained }): Loss[] => {
    const lost = all.filter((assertion) => unmoved.has(assertion));
    const count = lost.length - gained.length;
    const isFolded = [...gainedWords(before.words, after.words)].some(
      (word) => helpers.has(word) || CHECKS.test(word) || (gained.length > 0 && REPEATS.test(word)),
    );

    if (count <= 0 || isFolded || (gained.length > 0 && areMerged(before, after, lost))) {
      return [];
    }

    const trivial = new Set(after.assertions.filter(({ isTrivial }) => isTrivial));

    pairOff(new Set(before.assertions.filter(({ isTrivial }) => isTrivial)), trivial, keyOf);

    const [first] = trivial;

    return [{ unit: after, line: first?.line ?? after.line, count, isMadeTrivial: trivial.size >= count }];
  });
}
