import { INDENT } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { isKey } from './keyboard.ts';

/** A selection in a list of any length, of which only the rows on screen are drawn. */
export class Menu<Item> {
  constructor(
    readonly items: readonly Item[],
    private readonly height: number,
    private index = 0,
  ) {}

  get selected(): Item | undefined {
    return this.items[this.index];
  }

  /** Goes round at either end. */
  step(by: 1 | -1): void {
    this.index = (this.index + by + this.items.length) % Math.max(1, this.items.length);
  }

  /** Returns whether the key moves the selection. */
  handleInput(data: string): boolean {
    if (isKey(data, 'up', 'ctrl+p')) {
      this.step(-1);
    } else if (isKey(data, 'down', 'ctrl+n')) {
      this.step(1);
    } else if (isKey(data, 'pageUp')) {
      this.index = Math.max(0, this.index - this.height);
    } else if (isKey(data, 'pageDown')) {
      this.index = Math.max(0, Math.min(this.items.length - 1, this.index + this.height));
    } else {
      return false;
    }

    return true;
  }

  render(theme: Theme, draw: (item: Item, isSelected: boolean) => string | string[]): string[] {
    const { height, index, items } = this;
    const first = Math.max(0, Math.min(index - Math.floor(height / 2), items.length - height));
    const rows = items.slice(first, first + height).flatMap((item, row) => draw(item, first + row === index));
    const position = INDENT + theme.muted(theme.say('{0} of {1}', index + 1, items.length));

    return items.length > height ? [...rows, position] : rows;
  }
}
