import type { ThemeName } from '../../protocol/client.ts';
import type { Environment } from '../../protocol/host.ts';
import { type Say, sayInEnglish } from '../../protocol/language.ts';

export type Style = (text: string) => string;

type Colour = 'accent' | 'success' | 'danger' | 'warning' | 'code' | 'keyword';

/** Indexes into the 256-colour palette. Body text and the background stay the terminal's own. */
const PALETTES: Record<ThemeName, Record<Colour, number>> = {
  dark: { accent: 221, success: 114, danger: 203, warning: 215, code: 117, keyword: 176 },
  light: { accent: 94, success: 28, danger: 160, warning: 130, code: 25, keyword: 90 },
};

function attribute(on: number, off: number): Style {
  return (text) => `\x1b[${on}m${text}\x1b[${off}m`;
}

/** Styles by meaning. `name` and `say` change once the settings have loaded. */
export class Theme {
  name: ThemeName = 'dark';
  say: Say = sayInEnglish;

  readonly bold = attribute(1, 22);
  readonly muted = attribute(2, 22);
  readonly italic = attribute(3, 23);
  readonly underline = attribute(4, 24);
  readonly strikethrough = attribute(9, 29);
  readonly accent = this.colour('accent');
  readonly success = this.colour('success');
  readonly danger = this.colour('danger');
  readonly warning = this.colour('warning');
  readonly code = this.colour('code');
  readonly keyword = this.colour('keyword');

  constructor(readonly env: Environment) {}

  private colour(colour: Colour): Style {
    return (text): string =>
      this.env.NO_COLOR ? text : `\x1b[38;5;${PALETTES[this.name][colour]}m${text}\x1b[39m`;
  }
}
