const MAX_HITS = { matches: 200, files: 500 };
const MAX_CHARACTERS = 30_000;

export interface Hit {
  path: string;
  /** 0 for a hit that is a whole file. */
  line: number;
  text: string;
}

/**
 * Reads ripgrep's `--null` output and keeps the hits that sort first. The result is then the same on every
 * run, without `--sort`, which would make ripgrep use one thread.
 */
export class Hits {
  total = 0;
  private kept: Hit[] = [];
  private unfinished = '';

  constructor(readonly kind: keyof typeof MAX_HITS) {}

  add(output: string): void {
    const records = (this.unfinished + output).split(this.kind === 'files' ? '\0' : '\n');

    this.unfinished = records.pop() ?? '';

    for (const record of records) {
      const [path = '', match = '0:'] = record.split('\0');
      const colon = match.indexOf(':');

      this.kept.push({ path, line: Number(match.slice(0, colon)), text: match.slice(colon + 1).trimEnd() });
    }

    this.total += records.length;
    this.kept = this.kept.sort(inOrder).slice(0, MAX_HITS[this.kind]);
  }

  first(): Hit[] {
    let characters = 0;

    return this.kept.filter(({ path, text }) => {
      characters += path.length + text.length;

      return characters <= MAX_CHARACTERS;
    });
  }
}

function inOrder(first: Hit, second: Hit): number {
  if (first.path === second.path) {
    return first.line - second.line;
  }

  return first.path < second.path ? -1 : 1;
}
