import { createHash } from 'node:crypto';

/** A stream of choices that its labels alone decide, so that any turn can be planned again. */
export class Random {
  private readonly label: string;
  private drawn = 0;

  constructor(...labels: (string | number)[]) {
    this.label = labels.join('/');
  }

  /** From 0 up to, but not including, `limit`. */
  below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.label}/${this.drawn++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];

    return items.flatMap(() => rest.splice(this.below(rest.length), 1));
  }
}
