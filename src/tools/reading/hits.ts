const MAX_HITS = { matches: 200, files: 500 };
const MAX_CHARACTERS = 30_000;

export interface Hit {
  path: string;
  /** 0 for a hit that is a whole file. */
  line: number;
  text: string;
}

export function parseHit(record: string): Hit {
  const [, path = record, line = 0, text = ''] = /^([^\0]*)\0(\d+):(.*)$/s.exec(record) ?? [];

  return { path, line: Number(line), text: text.trimEnd() };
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
