import { LINE_CUT } from '../../platform/cut.ts';
import { MAX_WORD_CHARACTERS, WORD_CHARACTER } from '../wording.ts';

const MAX_HITS = { matches: 200, files: 500 };
const MAX_CHARACTERS = 30_000;
const MAX_COLUMNS = 300;
const COLUMNS_BEFORE_MATCH = 100;

export interface Hit {
  path: string;
  /** 0 for a hit that is a whole file. */
  line: number;
  text: string;
}

/** `record` and `bytes` are one line of ripgrep's output. Its column counts bytes, from 1. */
export function parseHit(record: string, bytes: Buffer): Hit {
  const [head, path = record, line = 0, column = 1] = /^([^\0]*)\0(\d+):(?:(\d+):)?/.exec(record) ?? [];

  if (head === undefined) {
    return { path, line: 0, text: '' };
  }

  const text = record.slice(head.length).trimEnd();

  if (text.length <= MAX_COLUMNS) {
    return { path, line: Number(line), text };
  }

  const textStart = bytes.indexOf(0) + head.length - path.length;
  const position = bytes.toString('utf8', textStart, textStart + Number(column) - 1).length;

  // A slice would keep the whole of a long line alive.
  return structuredClone({ path, line: Number(line), text: windowAround(text, position) });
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
  total = 0;
  private kept: Hit[] = [];

  constructor(readonly kind: keyof typeof MAX_HITS) {}

  add(hit: Hit): void {
    this.total += 1;

    if (this.kept.push(hit) > 2 * MAX_HITS[this.kind]) {
      this.trim();
    }
  }

  first(): Hit[] {
    let characters = 0;

    this.trim();

    return this.kept.filter(({ path, text }) => {
      characters += path.length + text.length;

      return characters <= MAX_CHARACTERS;
    });
  }

  private trim(): void {
    this.kept = this.kept.sort(inOrder).slice(0, MAX_HITS[this.kind]);
  }
}

function inOrder(first: Hit, second: Hit): number {
  if (first.path === second.path) {
    return first.line - second.line;
  }

  return first.path < second.path ? -1 : 1;
}
