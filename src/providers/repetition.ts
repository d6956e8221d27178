/** Tells a reply that repeats itself without end from one that is merely long, or alike from line to line. */
import { BananaError } from '../protocol/errors.ts';

/** How many characters of exact repetition end a reply. A file may well hold thousands of equal rows. */
const MAX_REPEATED = { reasoning: 8000, text: 16_000, arguments: 64_000 };
/** A long passage needs this much room to show that it repeats. */
const WIDEST_WINDOW = 64_000;
const MIN_ROUNDS = 3;
const CHECKS_PER_WINDOW = 8;
const MAX_SAME_CALLS = 50;

export class RepetitionError extends BananaError {
  constructor() {
    super('loop', 'The model kept repeating itself, so its reply was stopped.');
  }
}

/** The length of the shortest unit whose repeats make up `text`, by Knuth, Morris and Pratt's table. */
function periodOf(text: string): number {
  const borders = new Uint32Array(text.length);
  let border = 0;

  for (let at = 1; at < text.length; at += 1) {
    while (border > 0 && text[at] !== text[border]) {
      border = borders[border - 1] ?? 0;
    }

    border += text[at] === text[border] ? 1 : 0;
    borders[at] = border;
  }

  return text.length - border;
}

/** The latest `size` characters of a stream. */
class SlidingWindow {
  private text = '';
  private unchecked = 0;

  constructor(private readonly size: number) {}

  add(text: string): void {
    this.text += text;
    this.unchecked += text.length;

    if (this.text.length < this.size || this.unchecked < this.size / CHECKS_PER_WINDOW) {
      return;
    }

    this.text = this.text.slice(-this.size);
    this.unchecked = 0;

    if (periodOf(this.text) * MIN_ROUNDS <= this.size) {
      throw new RepetitionError();
    }
  }
}

/** Follows one reply, and throws a `RepetitionError` once it is looping. */
export class RepetitionWatch {
  private readonly windows = {
    reasoning: [new SlidingWindow(MAX_REPEATED.reasoning), new SlidingWindow(WIDEST_WINDOW)],
    text: [new SlidingWindow(MAX_REPEATED.text), new SlidingWindow(WIDEST_WINDOW)],
    arguments: [new SlidingWindow(MAX_REPEATED.arguments)],
  };
  private readonly calls = new Map<string, number>();

  add(kind: keyof typeof MAX_REPEATED, text: string): void {
    for (const window of this.windows[kind]) {
      window.add(text);
    }
  }

  addCall(name: string, args: string): void {
    const call = `${name} ${args}`;
    const count = (this.calls.get(call) ?? 0) + 1;

    this.calls.set(call, count);

    if (count > MAX_SAME_CALLS) {
      throw new RepetitionError();
    }
  }
}
