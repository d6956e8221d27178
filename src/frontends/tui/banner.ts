import { clip, INDENT } from './display/layout.ts';
import type { Theme } from './display/theme.ts';

/** Two rows of pixels make one row of text. */
const BANANA = [
  '..............ss..',
  '..............s...',
  '.............yyy..',
  '............yyyyd.',
  '..........yyyyyyd.',
  'sy.....yyyyyyyydd.',
  '.yyyyyyyyyyyyydd..',
  '.ddyyyyyyyyyddd...',
  '...dddyyyydddd....',
  '.....dddddd.......',
];

/** Stem, yellow and its shade, in the 256-colour palette. They read on a dark background and on a light one. */
const INKS: Record<string, number> = { s: 94, y: 220, d: 178 };

/** The drawing and its captions fit in this, so only a window narrower still can wrap them. */
const FULL_WIDTH = 46;

function cell(top: number | undefined, bottom: number | undefined, hasColour: boolean): string {
  if (!top && !bottom) {
    return ' ';
  }

  const shape = top && bottom ? '█' : top ? '▀' : '▄';

  if (!hasColour) {
    return shape;
  }

  return top && bottom && top !== bottom
    ? `\x1b[38;5;${top};48;5;${bottom}m▀\x1b[39;49m`
    : `\x1b[38;5;${top ?? bottom}m${shape}\x1b[39m`;
}

export function drawBanner(version: string, theme: Theme, width: number): string[] {
  const name = `${theme.bold(theme.accent('Banana'))} ${theme.muted(version)}`;

  if (width < FULL_WIDTH) {
    return [clip(`🍌 ${name}`, width)];
  }

  const captions = ['', '', name, theme.muted(theme.say('/help lists the commands'))];

  return Array.from({ length: BANANA.length / 2 }, (_, row) => {
    const [top = '', bottom = ''] = BANANA.slice(row * 2);
    const cells = [...top].map((pixel, column) =>
      cell(INKS[pixel], INKS[bottom.charAt(column)], theme.hasColour),
    );

    return clip(`${INDENT}${cells.join('')} ${captions[row] ?? ''}`.trimEnd(), width);
  });
}
