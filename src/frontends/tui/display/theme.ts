import { type Say, sayInEnglish } from '../../../i18n/language.ts';
import type { ThemeName } from '../../../protocol/chat.ts';
import type { Environment } from '../../../protocol/host.ts';

export type Style = (text: string) => string;

type Colour = 'accent' | 'success' | 'danger' | 'warning' | 'code' | 'keyword';
type Tint = 'added' | 'removed';

/** Indexes into the 256-colour palette. Body text and the background stay the terminal's own. */
const PALETTES: Record<ThemeName, Record<Colour, number>> = {
  dark: { accent: 221, success: 114, danger: 203, warning: 215, code: 117, keyword: 176 },
  light: { accent: 94, success: 28, danger: 160, warning: 130, code: 25, keyword: 90 },
};

/** Backgrounds. The palette has no quiet dark green or red, so exact colours are used where they work. */
const TINTS: Record<ThemeName, Record<Tint, { indexed: number; exact: string }>> = {
  dark: { added: { indexed: 22, exact: '24;56;36' }, removed: { indexed: 52, exact: '72;28;32' } },
  light: { added: { indexed: 194, exact: '218;246;222' }, removed: { indexed: 224, exact: '255;226;224' } },
};

function attribute(on: number, off: number): Style {
  return (text) => `\x1b[${on}m${text}\x1b[${off}m`;
}

/** Styles by meaning. `name` and `say` change once the settings have loaded. */
export class Theme {
  name: ThemeName = 'dark';
  say: Say = sayInEnglish;
  readonly hasColour: boolean;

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
  readonly added = this.tint('added');
  readonly removed = this.tint('removed');

  constructor(readonly env: Environment) {
    this.hasColour = !env.NO_COLOR;
  }

  private colour(colour: Colour): Style {
    return (text): string =>
      this.hasColour ? `\x1b[38;5;${PALETTES[this.name][colour]}m${text}\x1b[39m` : text;
  }

  private tint(tint: Tint): Style {
    return (text): string => {
      const { indexed, exact } = TINTS[this.name][tint];
      const colour = /truecolor|24bit/.test(this.env.COLORTERM ?? '') ? `2;${exact}` : `5;${indexed}`;

      return this.hasColour ? `\x1b[48;${colour}m${text}\x1b[49m` : text;
    };
  }
}
