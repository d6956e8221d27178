/** Tells which errors of two versions of a file are the same error. */
import { diffArrays } from 'diff';

const DIFF_TIMEOUT_MS = 200;

/** An error. Lines and columns count from 1. */
export interface Problem {
  path: string;
  line: number;
  column: number;
  code: string;
  message: string;
}

export interface FileState {
  text: string;
  problems: Problem[];
}

/** A problem with the text of its line, and a name for its place that both versions share. */
interface Placed extends Problem {
  problem: Problem;
  source: string;
  place: string;
}

/** From the surest to the loosest. */
const MATCH_KEYS: ((placed: Placed) => unknown[])[] = [
  ({ place, source, column, message }): unknown[] => [place, source, column, message],
  ({ place, source, message }): unknown[] => [place, source, message],
  // Its line was moved.
  ({ source, message }): unknown[] => [source, message],
  // Its line was rewritten.
  ({ place, message }): unknown[] => [place, message],
  // Its wording follows something else that was edited, such as a type that it spells out.
  ({ place, source, column, code, message }): unknown[] => [place, source, column, code || message],
];

/** An unchanged line is a place of its own, and a run of changed lines is one place. */
function namePlaces(before: string[], after: string[]): [string[], string[]] {
  const places: [string[], string[]] = [[], []];
  let unchanged = 0;

  for (const { added, removed, count } of diffArrays(before, after, { timeout: DIFF_TIMEOUT_MS }) ?? []) {
    for (let index = 0; index < count; index++) {
      const place = added || removed ? `after ${unchanged}` : `at ${++unchanged}`;

      if (!added) {
        places[0].push(place);
      }

      if (!removed) {
        places[1].push(place);
      }
    }
  }

  return places;
}

function locate(problems: Problem[], lines: string[], places: string[]): Placed[] {
  return problems.map((problem) => ({
    ...problem,
    problem,
    source: lines[problem.line - 1]?.trim() ?? '',
    place: places[problem.line - 1] ?? '',
  }));
}

/** Maps each problem of `after` that was there before to its earlier self. No problem is paired twice. */
export function pairProblems(before: FileState, after: FileState): Map<Problem, Problem> {
  const pairs = new Map<Problem, Problem>();

  if (before.problems.length === 0 || after.problems.length === 0) {
    return pairs;
  }

  const oldLines = before.text.split(/\r\n?|\n/);
  const newLines = after.text.split(/\r\n?|\n/);
  const [oldPlaces, newPlaces] = namePlaces(oldLines, newLines);
  const older = new Set(locate(before.problems, oldLines, oldPlaces).reverse());
  const newer = new Set(locate(after.problems, newLines, newPlaces));

  for (const keyOf of MATCH_KEYS) {
    const waiting = new Map<string, Placed[]>();

    for (const placed of older) {
      const key = JSON.stringify(keyOf(placed));
      const twins = waiting.get(key) ?? [];

      twins.push(placed);
      waiting.set(key, twins);
    }

    for (const placed of newer) {
      const twin = waiting.get(JSON.stringify(keyOf(placed)))?.pop();

      if (twin) {
        pairs.set(placed.problem, twin.problem);
        older.delete(twin);
        newer.delete(placed);
      }
    }
  }

  return pairs;
}
