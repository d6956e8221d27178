import { Input } from '@earendil-works/pi-tui/dist/components/input.js';
import { CURSOR_MARKER } from '@earendil-works/pi-tui/dist/tui.js';
import { plainText } from '../../plain-text.ts';
import { cleanLine, INDENT, widthBeside } from '../layout.ts';
import type { Theme } from '../theme.ts';

/** One line of input. A secret is drawn as dots. */
export class TextField {
  private readonly input = new Input({ prompt: '' });

  constructor(
    private readonly options: { initial?: string; secret?: boolean },
    private readonly theme: Theme,
    submit: (text: string) => void,
  ) {
    this.input.setValue(cleanLine(options.initial ?? ''));
    this.input.onSubmit = (text): void => submit(text.trim());
  }

  handleInput(data: string): boolean {
    this.input.handleInput(data);

    // A paste can bring control codes with it.
    const value = this.input.getValue();

    if (plainText(value) !== value) {
      this.input.setValue(plainText(value));
    }

    return true;
  }

  render(width: number, focused: boolean): string[] {
    const room = widthBeside(INDENT, width);

    this.input.focused = focused;

    const line = this.options.secret
      ? '•'.repeat(Math.min(this.input.getValue().length, room - 1)) + (focused ? CURSOR_MARKER : '')
      : this.input.render(room).join('');

    return [this.theme.accent('→ ') + line];
  }
}
