import { type KeyId, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { cleanLine, INDENT, wrap } from '../layout.ts';
import type { Theme } from '../theme.ts';

const VISIBLE_CHOICES = 10;

export interface Choice {
  label: string;
  hint?: string;
  /** Picks this choice in one stroke. */
  key?: 'y' | 'a' | 'p' | 'n';
  pick(): void;
}

export class ChoiceList {
  constructor(
    private readonly choices: Choice[],
    private readonly theme: Theme,
    private selected = 0,
  ) {}

  /** Returns whether the key meant anything here. */
  handleInput(data: string): boolean {
    const pressed = (...keys: KeyId[]): boolean => keys.some((key) => matchesKey(data, key));
    const count = this.choices.length;

    if (pressed('up', 'down')) {
      this.selected = (this.selected + (pressed('up') ? count - 1 : 1)) % count;

      return true;
    }

    const choice = pressed('enter')
      ? this.choices[this.selected]
      : this.choices.find(({ key }) => key && pressed(key, `shift+${key}`));

    choice?.pick();

    return choice !== undefined;
  }

  render(width: number, focused: boolean): string[] {
    const { accent, bold, muted } = this.theme;
    const count = this.choices.length;
    const first = Math.max(0, Math.min(this.selected - VISIBLE_CHOICES / 2, count - VISIBLE_CHOICES));

    const rows = this.choices.slice(first, first + VISIBLE_CHOICES).flatMap(({ label, hint, key }, index) => {
      const current = focused && first + index === this.selected;
      const style = current ? accent : focused ? String : muted;
      const marker = (current ? accent('→ ') : INDENT) + (key ? `${style(bold(key))}  ` : '');

      return wrap(style(cleanLine(label)) + (hint ? `  ${muted(cleanLine(hint))}` : ''), width, marker);
    });

    return count > VISIBLE_CHOICES ? [...rows, INDENT + muted(`${this.selected + 1} of ${count}`)] : rows;
  }
}
