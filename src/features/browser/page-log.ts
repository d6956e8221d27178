/** What the pages have reported since the last result. */
import { stripVTControlCharacters } from 'node:util';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { cutAt, LINE_CUT } from '../../platform/cut.ts';

const MAX_ENTRIES = 20;
const MAX_ENTRY_CHARACTERS = 600;

/** Far enough past the cut that a secret which crosses it is still recognised. */
const SEARCHED_CHARACTERS = 10_000;

/** One line with no secrets, so that a page cannot pass its text off as a line of ours. */
export function pageText(text: string, keys: readonly string[], limit = MAX_ENTRY_CHARACTERS): string {
  const line = stripVTControlCharacters(concealKeys(cutAt(text, limit + SEARCHED_CHARACTERS), keys))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();

  return line.length > limit ? cutAt(line, limit) + LINE_CUT : line;
}

class Entries {
  private readonly counts = new Map<string, number>();
  private dropped = 0;

  add(text: string): void {
    const start = cutAt(text, SEARCHED_CHARACTERS);
    const count = this.counts.get(start) ?? 0;

    if (count > 0 || this.counts.size < MAX_ENTRIES) {
      this.counts.set(start, count + 1);
    } else {
      this.dropped += 1;
    }
  }

  take(keys: readonly string[]): string[] {
    const lines = [...this.counts].map(
      ([text, count]) => `- ${pageText(text, keys)}${count > 1 ? ` (${count} times)` : ''}`,
    );
    const rest = this.dropped > 0 ? [`[${this.dropped} more]`] : [];

    this.counts.clear();
    this.dropped = 0;

    return [...lines, ...rest];
  }
}

export interface Messages {
  problems: string[];
  others: string[];
}

/** Problems have room of their own, so that chatter cannot push one out. */
export class PageLog {
  private readonly problems = new Entries();
  private readonly others = new Entries();

  problem(text: string): void {
    this.problems.add(text);
  }

  note(text: string): void {
    this.others.add(text);
  }

  take(keys: readonly string[]): Messages {
    return { problems: this.problems.take(keys), others: this.others.take(keys) };
  }
}
