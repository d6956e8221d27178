import { readFileSync, statSync } from 'node:fs';
import {
  calculateImageCellSize,
  encodeITerm2,
  encodeKitty,
  getGifDimensions,
  getJpegDimensions,
  getPngDimensions,
  getWebpDimensions,
} from '@earendil-works/pi-tui/dist/terminal-image.js';
import { revealLine } from '../../plain-text.ts';
import { INDENT, widthBeside } from '../display/layout.ts';
import { terminalKind } from '../display/terminal-kind.ts';
import type { Theme } from '../display/theme.ts';

const MAX_BYTES = 20_000_000;
const MAX_COLUMNS = 60;
const MAX_ROWS = 18;

function readPicture(path: string): string {
  try {
    const stats = statSync(path);

    return stats.isFile() && stats.size <= MAX_BYTES ? readFileSync(path, 'base64') : '';
  } catch {
    // The file may be long gone when a chat is resumed, and its path is shown anyway.
    return '';
  }
}

function inline(path: string, protocol: 'kitty' | 'iterm2', width: number): string[] {
  const data = readPicture(path);
  // Kitty's protocol takes no compressed format but PNG.
  const others = protocol === 'kitty' ? [] : [getJpegDimensions, getGifDimensions, getWebpDimensions];
  const pixels = [getPngDimensions, ...others].map((measure) => measure(data)).find(Boolean);

  if (!pixels) {
    return [];
  }

  const { columns } = calculateImageCellSize(
    pixels,
    Math.min(MAX_COLUMNS, widthBeside(INDENT, width)),
    MAX_ROWS,
  );

  return [
    INDENT + (protocol === 'kitty' ? encodeKitty(data, { columns }) : encodeITerm2(data, { width: columns })),
  ];
}

/** The picture where the terminal can show one, and always its path, which is left whole to be copied. */
export function drawPicture(path: string, theme: Theme, width: number): string[] {
  const { pictures } = terminalKind(theme.env);

  return [...(pictures ? inline(path, pictures, width) : []), INDENT + theme.code(revealLine(path))];
}
