import { LINE_CUT } from '../../platform/cut.ts';
import { MAX_WORD_CHARACTERS, WORD_CHARACTER } from '../wording.ts';

const MAX_HITS = { matches: 200, files: 500 };
/** Bounds the memory that paging takes. */
const MAX_OFFSET = 100_000;
const MAX_CHARACTERS = 30_000;
const MAX_CONTEXT_LINES = 1000;
const MAX_COLUMNS = 300;
const COLUMNS_BEFORE_MATCH = 100;
const ZERO = 0x30;
const NINE = 0x39;

export interface Hit {
  path: string;
  /** 0 for a hit that is a whole file. */
  line: number;
  text: string;
  /** The line does not match, but is near one that does. */
  isContext?: boolean;
}

/** `record` and `bytes` are one line of ripgrep's output. Its column counts bytes, from 1. */
export function parseHit(record: string, bytes: Buffer): Hit {
  const [head, path = record, line = 0, column = 1, dash] =
    /^([^\0]*)\0(\d+)(?::(?:(\d+):)?|(-))/.exec(record) ?? [];
  const isContext = dash !== undefined;

  if (head === undefined) {
    const [name = record, count] = record.split('\0');

    return { path: name, line: 0, text: count ? `:${count.trim()}` : '' };
  }

  const text = record.slice(head.length).trimEnd();

  if (text.length <= MAX_COLUMNS) {
    return { path, line: Number(line), text, isContext };
  }

  const textStart = bytes.indexOf(0) + head.length - path.length;
  const position = bytes.toString('utf8', textStart, textStart + Number(column) - 1).length;

  // A slice would keep the whole of a long line alive.
  return structuredClone({ path, line: Number(line), text: windowAround(text, position), isContext });
}

/** Passes over the lines that begin with `prefix`, a path and NUL, and counts the matches among them. */
export function countLines(text: string, start: number, prefix: string): { end: number; matches: number } {
  let end = start;
  let matches = 0;

  // This is quicker than `startsWith`.
  while (text.slice(end, end + prefix.length) === prefix) {
    let mark = end + prefix.length;

    while (text.charCodeAt(mark) >= ZERO && text.charCodeAt(mark) <= NINE) {
      mark += 1;
    }

    matches += text[mark] === '-' ? 0 : 1;
    end = text.indexOf('\n', mark) + 1;
  }

  return { end, matches };
}

/** The window grows to whole words, as half of a secret would not be hidden. */
function windowAround(text: string, position: number): string {
  const widen = (from: number, step: number): number => {
    let edge = from;

    while (Math.abs(edge - from) < MAX_WORD_CHARACTERS && WORD_CHARACTER.test(text[edge] ?? '')) {
      edge += step;
    }

    return edge;
  };
  const wanted = Math.max(0, Math.min(position - COLUMNS_BEFORE_MATCH, text.length - MAX_COLUMNS));
  const start = Math.max(0, widen(wanted, -1));
  const end = widen(wanted + MAX_COLUMNS, 1);
  const shown = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');

  return `${start > 0 ? `[from column ${start + 1}]…` : ''}${shown}${end < text.length ? LINE_CUT : ''}`;
}

/**
 * Counts hits and keeps those that sort first. A result is then the same on every run, without `--sort`,
 * which would make ripgrep use one thread.
 */
export class Hits {
  /** Lines of context do not count. */
  total = 0;
  private kept: Hit[] = [];
  /** The last of those kept, once there are enough. */
  private last: Hit | undefined;
  private readonly offset: number;
  /** How many hits reach to the end of the page. */
  readonly end: number;

  constructor(
    readonly kind: keyof typeof MAX_HITS,
    { offset = 0, limit }: { offset?: number; limit?: number },
  ) {
    if (offset > MAX_OFFSET) {
      throw new Error(`offset can be at most ${MAX_OFFSET}. Narrow the search instead.`);
    }

    this.offset = offset;
    this.end = offset + Math.min(limit || MAX_HITS[kind], MAX_HITS[kind]);
  }

  /** False if the hit sorts too late to be shown, as the rest of its file then does. */
  add(hit: Hit): boolean {
    this.total += hit.isContext ? 0 : 1;

    if (this.last && inOrder(hit, this.last) > 0) {
      return false;
    }

    if (this.kept.push(hit) > 2 * (this.end + MAX_CONTEXT_LINES)) {
      this.trim();
    }

    return true;
  }

  /** `leftOut` counts the hits after those shown. */
  page(): { shown: Hit[]; leftOut: number } {
    let characters = 0;
    let count = 0;

    this.trim();

    const shown: Hit[] = [];

    for (const hit of this.kept) {
      const isSkipped = count < this.offset;
      const last = shown.at(-1);
      const trails = hit.isContext && last?.path === hit.path && last.line === hit.line - 1;

      characters += isSkipped ? 0 : hit.path.length + hit.text.length;

      if (characters > MAX_CHARACTERS || (count === this.end && !trails)) {
        break;
      }

      count += hit.isContext ? 0 : 1;
      shown.push(...(isSkipped ? [] : [hit]));
    }

    return { shown, leftOut: Math.max(0, this.total - Math.max(count, this.offset)) };
  }

  private trim(): void {
    this.kept = this.kept.sort(inOrder).slice(0, this.end + MAX_CONTEXT_LINES);
    this.last = this.kept[this.end + MAX_CONTEXT_LINES - 1];
  }
}

function inOrder(first: Hit, second: Hit): number {
  if (first.path === second.path) {
    return first.line - second.line;
  }

  return first.path < second.path ? -1 : 1;
}
