/** Orders paths by how well a few typed letters fit them. */
import { normalisedName } from '../../platform/paths.ts';

/** More than any path's length, so that length only breaks ties within a rank. */
const RANK_STEP = 10_000;

export interface PathCandidate {
  /** A folder's ends in a slash. */
  path: string;
  /** `path` as it is compared. */
  key: string;
  /** Where the last name starts in `key`. */
  nameStart: number;
}

/** macOS keeps Korean and accented names decomposed, and keyboards type them composed. */
function keyOf(text: string): string {
  return normalisedName(text).toLowerCase();
}

export function candidateOf(path: string): PathCandidate {
  const key = keyOf(path);

  return { path, key, nameStart: key.length < 2 ? 0 : key.lastIndexOf('/', key.length - 2) + 1 };
}

function holdsInOrder(key: string, letters: readonly string[], from: number): boolean {
  let next = from;

  for (const letter of letters) {
    next = key.indexOf(letter, next) + 1;

    if (next === 0) {
      return false;
    }
  }

  return true;
}

/** Lower is better. The letters are known to be in the path, in order. */
function rankOf({ key, nameStart }: PathCandidate, query: string, letters: readonly string[]): number {
  if (key.startsWith(query) && nameStart <= query.length) {
    return 0;
  }

  if (key.includes(query, nameStart)) {
    return key.startsWith(query, nameStart) ? 1 : 2;
  }

  if (key.includes(query)) {
    return 3;
  }

  return holdsInOrder(key, letters, nameStart) ? 4 : 5;
}

/** One pass that keeps only the best `count`, since sorting every match is too slow for each keystroke. */
export function bestMatches(candidates: readonly PathCandidate[], typed: string, count: number): string[] {
  const query = keyOf(typed);
  const letters = [...query];
  // With no name typed yet this is a listing, which reads best by name.
  const prefersShort = query !== '' && !query.endsWith('/');
  const best: { path: string; score: number }[] = [];

  for (const candidate of candidates) {
    const { key, path } = candidate;

    if (holdsInOrder(key, letters, 0)) {
      const score = rankOf(candidate, query, letters) * RANK_STEP + (prefersShort ? key.length : 0);
      const beats = (other: { path: string; score: number } | undefined): boolean =>
        !other || score < other.score || (score === other.score && path < other.path);

      if (beats(best[count - 1])) {
        best.splice(best.findLastIndex((other) => !beats(other)) + 1, 0, { path, score });
        best.splice(count);
      }
    }
  }

  return best.map(({ path }) => path);
}
