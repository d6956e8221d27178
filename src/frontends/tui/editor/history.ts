import { readHistory } from './history-file.ts';

const MAX_OWN_ENTRIES = 200;

/** Earlier input: this run's first, then what the file holds of other runs. */
export class History {
  path: string | undefined;

  /** Oldest first. */
  private own: string[] = [];
  /** The draft and then every entry, each with the edits made to it, while ↑ and ↓ go through them. */
  private walk: { texts: string[]; index: number } | undefined;

  add(text: string): void {
    this.own = [...this.own.filter((entry) => entry !== text), text].slice(-MAX_OWN_ENTRIES);
  }

  /** Newest first, each once. The file is read only now, so it holds what other windows have added. */
  entries(): string[] {
    return [...new Set([...(this.path ? readHistory(this.path) : []), ...this.own].reverse())];
  }

  /** The entry that is `by` older than the one shown, if there is one. */
  step(by: 1 | -1, shown: string): string | undefined {
    if (by === 1) {
      this.walk ??= { texts: [shown, ...this.entries()], index: 0 };
    }

    const { walk } = this;
    const text = walk?.texts[walk.index + by];

    if (walk && text !== undefined) {
      walk.texts[walk.index] = shown;
      walk.index += by;
    }

    return text;
  }

  endWalk(): void {
    this.walk = undefined;
  }
}
