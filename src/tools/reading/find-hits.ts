/** Finds a search's first hits and counts the rest, of which a common word has millions. */
import { countLines, Hits, parseHit } from './hits.ts';
import { type RipgrepOutcome, type RipgrepPlace, runRipgrep } from './ripgrep.ts';
import { flagsOf, type Query } from './search-flags.ts';

/** Up to this many, one pass that prints all is the quicker way. */
const MANY_HITS = 20_000;
const MAX_END = 1000;

/** Windows takes 32,767 characters in a command line. */
const FILES_AT_ONCE = 100;

interface Search {
  place: RipgrepPlace;
  query: Query;
  filterFlags: string[];
  isShown(path: string): boolean;
}

interface Findings {
  outcome: RipgrepOutcome;
  hits: Hits;
}

/** Ripgrep's count is one of lines, which for some queries is not the number of hits. */
function isBetterCounted({ total, kind, end }: Hits, query: Query): boolean {
  return (
    total > MANY_HITS && kind === 'matches' && end <= MAX_END && !query.multiline && !query.only_matching
  );
}

/**
 * Ripgrep only counts each file's hits, and then prints those of the files that sort first. There are no `hits` if
 * it was cut short, or if a file cannot be named as text.
 */
async function countThenSearch({
  place,
  query,
  filterFlags,
  isShown,
}: Search): Promise<{ outcome: RipgrepOutcome; hits?: Hits }> {
  const hits = new Hits('matches', query);
  const counts: [path: string, count: number][] = [];
  let hasBrokenName = false;
  const outcome = await runRipgrep(
    place,
    [...flagsOf({ ...query, counts: true }), ...filterFlags],
    (record) => {
      const end = record.indexOf('\0');
      const path = record.slice(0, end);

      hasBrokenName ||= end === -1 || path.includes('\ufffd');

      if (end > 0 && isShown(path)) {
        counts.push([path, Number(record.slice(end + 1))]);
      }
    },
  );

  // A name with a line break, or that is not UTF-8, would be taken for another file's.
  if (hasBrokenName || (outcome.kind !== 'complete' && outcome.kind !== 'unreadable')) {
    return { outcome };
  }

  const first: string[] = [];
  let total = 0;

  for (const [path, count] of counts.sort(([one], [other]) => (one < other ? -1 : 1))) {
    if (total <= hits.end) {
      first.push(path);
    }

    total += count;
  }

  for (let start = 0; start < first.length; start += FILES_AT_ONCE) {
    const path = first.slice(start, start + FILES_AT_ONCE);
    const printing = await runRipgrep({ ...place, path }, flagsOf(query), (record, bytes) =>
      hits.add(parseHit(record, bytes)),
    );

    if (printing.kind !== 'complete') {
      return { outcome: printing };
    }
  }

  hits.total = total;

  return { outcome, hits };
}

/** One pass that prints every hit. It stops as soon as they are `enough`. */
async function printAll(
  { place, query, filterFlags, isShown }: Search,
  enough?: (hits: Hits) => boolean,
): Promise<Findings> {
  const isByFile = query.pattern === '' || query.names_only || query.counts;
  const hits = new Hits(isByFile ? 'files' : 'matches', query);
  const early = new AbortController();
  // The path of a file whose remaining lines sort too late to be shown, and are only counted.
  let latePrefix: string | undefined;

  function addHit(record: string, bytes: Buffer): void {
    const hit = parseHit(record, bytes);
    const isLate = isShown(hit.path) && !hits.add(hit);

    latePrefix = isLate && hit.line > 0 ? bytes.toString('latin1', 0, bytes.indexOf(0) + 1) : undefined;

    if (enough?.(hits)) {
      early.abort();
    }
  }

  function countLate(text: string, start: number): number {
    const { end = start, matches = 0 } = latePrefix ? countLines(text, start, latePrefix) : {};

    hits.total += matches;

    return end;
  }

  const signal = AbortSignal.any([place.signal, early.signal]);
  const outcome = await runRipgrep(
    { ...place, signal },
    [...flagsOf(query), ...filterFlags],
    addHit,
    countLate,
  );

  return { outcome, hits };
}

export async function findHits(
  place: RipgrepPlace,
  query: Query,
  filterFlags: string[],
  isShown: Search['isShown'],
): Promise<Findings> {
  const search = { place, query, filterFlags, isShown };
  const begun = await printAll(search, (hits) => place.path === '.' && isBetterCounted(hits, query));

  if (begun.outcome.kind !== 'stopped' || place.signal.aborted) {
    return begun;
  }

  const { outcome, hits } = await countThenSearch(search);

  if (hits) {
    return { outcome, hits };
  }

  return place.signal.aborted ? begun : printAll(search);
}
