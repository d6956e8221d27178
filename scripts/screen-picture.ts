/** Draws an emulator's screen as SVG, cell by cell, so that no font can move a column. */
import type { IBufferCell, Terminal } from '@xterm/headless';

const CELL = { width: 9, height: 20, baseline: 15 };
const MARGIN = 18;
const FONT = `15px 'DejaVu Sans Mono', Menlo, Consolas, 'Noto Sans Mono CJK KR', monospace`;

const SCHEMES = {
  dark: { text: '#e2e2e2', background: '#16181d' },
  light: { text: '#1f2328', background: '#ffffff' },
};
const BASIC_COLOURS = '000 c33 3a3 cb3 36c a4a 3aa ccc 666 f55 5f5 ff5 58f f5f 5ff fff'.split(' ');

/** Left, top, width and height, as shares of a cell. */
type Box = [number, number, number, number];

const UP: Box = [0.45, 0, 0.11, 0.55];
const DOWN: Box = [0.45, 0.5, 0.11, 0.5];
const LEFT: Box = [0, 0.5, 0.5, 0.05];
const RIGHT: Box = [0.5, 0.5, 0.5, 0.05];

/** A terminal draws these itself, so that they meet their neighbours. */
const SHAPES: Record<string, Box[]> = {
  '': [],
  '█': [[0, 0, 1, 1]],
  '▀': [[0, 0, 1, 0.5]],
  '▄': [[0, 0.5, 1, 0.5]],
  '▌': [[0, 0, 0.5, 1]],
  '│': [[0.45, 0, 0.11, 1]],
  '─': [LEFT, RIGHT],
  '┌': [DOWN, RIGHT],
  '┐': [DOWN, LEFT],
  '└': [UP, RIGHT],
  '┘': [UP, LEFT],
  '├': [UP, DOWN, RIGHT],
  '┤': [UP, DOWN, LEFT],
  '┬': [DOWN, LEFT, RIGHT],
  '┴': [UP, LEFT, RIGHT],
  '┼': [UP, DOWN, LEFT, RIGHT],
};

function colourOf(value: number, isExact: boolean): string {
  if (isExact) {
    return `#${value.toString(16).padStart(6, '0')}`;
  }

  if (value < 16) {
    return `#${BASIC_COLOURS[value]}`;
  }

  const cube = [36, 6, 1]
    .map((step) => Math.floor((value - 16) / step) % 6)
    .map((level) => level && 55 + 40 * level);

  return `rgb(${value >= 232 ? Array(3).fill(8 + 10 * (value - 232)) : cube})`;
}

function drawCell(cell: IBufferCell, x: number, y: number, defaultColour: string): string {
  const text = cell.getChars().trim();
  const width = cell.getWidth() * CELL.width;
  const colour = cell.isFgDefault() ? defaultColour : colourOf(cell.getFgColor(), cell.isFgRGB());
  const paint = `fill="${colour}"${cell.isDim() ? ' opacity=".6"' : ''}`;
  const box = ([left, top, across, down]: Box, fill: string): string =>
    `<rect x="${x + left * width}" y="${y + top * CELL.height}" width="${across * width}" height="${down * CELL.height}" ${fill}/>`;
  const behind = cell.isBgDefault()
    ? ''
    : box([0, 0, 1, 1], `fill="${colourOf(cell.getBgColor(), cell.isBgRGB())}"`);
  const shape = SHAPES[text];

  if (shape) {
    return behind + shape.map((part) => box(part, paint)).join('');
  }

  const face = (cell.isBold() ? ' font-weight="bold"' : '') + (cell.isItalic() ? ' font-style="italic"' : '');
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

  return `${behind}<text x="${x + width / 2}" y="${y + CELL.baseline}" ${paint}${face}>${escaped}</text>`;
}

/** Empty rows below the cursor are left out. */
export function drawScreen(
  terminal: Terminal,
  scheme: keyof typeof SCHEMES,
): { svg: string; width: number; height: number } {
  const { text, background } = SCHEMES[scheme];
  const buffer = terminal.buffer.active;
  const lines = Array.from({ length: terminal.rows }, (_, row) => buffer.getLine(buffer.baseY + row));
  const rows =
    lines.findLastIndex((line, row) => row === buffer.cursorY || line?.translateToString().trim()) + 1;
  const width = terminal.cols * CELL.width + 2 * MARGIN;
  const height = rows * CELL.height + 2 * MARGIN;

  const drawn = lines.slice(0, rows).map((line, row) =>
    Array.from({ length: terminal.cols }, (_, column) => {
      const cell = line?.getCell(column);

      return cell ? drawCell(cell, MARGIN + column * CELL.width, MARGIN + row * CELL.height, text) : '';
    }).join(''),
  );
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" style="font: ${FONT}" text-anchor="middle" shape-rendering="crispEdges">`,
    `<rect width="100%" height="100%" fill="${background}"/>`,
    ...drawn,
    `<rect x="${MARGIN + buffer.cursorX * CELL.width}" y="${MARGIN + buffer.cursorY * CELL.height}" width="2" height="${CELL.height}" fill="${text}"/>`,
    '</svg>\n',
  ].join('\n');

  return { svg, width, height };
}
