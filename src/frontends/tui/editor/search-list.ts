import { INDENT } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { isNewLine } from './keyboard.ts';
import { Menu } from './menu.ts';
import { TextArea } from './text-area.ts';

function folded(text: string): string {
  return text.normalize().toLowerCase();
}

/** A menu that typing narrows to the items that hold every word typed, in their own order. */
export class SearchList<Item> {
  menu: Menu<Item>;

  private readonly query: TextArea;
  private texts: string[] | undefined;

  constructor(
    private readonly items: readonly Item[],
    private readonly textOf: (item: Item) => string,
    private readonly theme: Theme,
    private readonly height: number,
    selected = 0,
  ) {
    this.menu = new Menu(items, height, selected);
    this.query = new TextArea(theme);
  }

  get isNarrowed(): boolean {
    return this.query.text !== '';
  }

  /** Returns whether the key meant anything here. */
  handleInput(data: string): boolean {
    const before = this.query.text;
    const isHandled = this.menu.handleInput(data) || isNewLine(data) || this.query.handleInput(data);

    if (this.query.text !== before) {
      const words = folded(this.query.text).split(/\s+/);

      this.texts ??= this.items.map((item) => folded(this.textOf(item)));
      this.menu = new Menu(
        this.items.filter((_, index) => words.every((word) => this.texts?.[index]?.includes(word))),
        this.height,
      );
    }

    return isHandled;
  }

  /** The line that is typed in, with `label` before it. */
  renderQuery(label: string, width: number, focused: boolean): string[] {
    const { muted, say } = this.theme;

    return [
      ...(this.menu.items.length === 0 ? [INDENT + muted(say('Nothing matches.'))] : []),
      ...this.query.render({ width, height: 1, marker: `${INDENT}${muted(label)} `, focused }),
    ];
  }
}
