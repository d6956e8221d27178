import type { Theme } from '../display/theme.ts';
import { isEnter } from '../editor/keyboard.ts';
import { TextArea } from '../editor/text-area.ts';

const MAX_ROWS = 6;

/** An answer in the user's own words, of any number of lines. */
export class TextField {
  private readonly area: TextArea;

  constructor(
    { initial = '', secret }: { initial?: string; secret?: boolean },
    private readonly theme: Theme,
    private readonly submit: (text: string) => void,
  ) {
    this.area = new TextArea(theme, secret);
    this.area.setText(initial);
  }

  handleInput(data: string): boolean {
    if (!this.area.handleInput(data) && isEnter(data)) {
      this.submit(this.area.text.trim());
    }

    return true;
  }

  render(width: number, focused: boolean): string[] {
    return this.area.render({ width, height: MAX_ROWS, marker: this.theme.accent('→ '), focused });
  }
}
