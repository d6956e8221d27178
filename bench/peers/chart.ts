/** One panel of bars for each row of the comparison. Every scale is linear and starts at zero. */
import { figureOf, inUnit, judge, type Results, type Row, rowsOf, type Side } from './results.ts';

const PANELS_ACROSS = 2;
const PANEL_WIDTH = 450;
const MARGIN = 20;
const NAME_WIDTH = 115;
const LONGEST_BAR = 190;
const LINE = 21;
const BAR_HEIGHT = 13;
const COLOURS = {
  ours: '#e0a800',
  peer: '#9aa4af',
  text: '#1f2328',
  shortfall: '#cf222e',
  ground: '#ffffff',
};

function text(x: number, y: number, words: string, attributes = ''): string {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

  return `<text x="${x}" y="${y}"${attributes}>${escaped}</text>`;
}

function panel(row: Row, sides: Side[]): string[] {
  const longest = Math.max(...sides.map((side) => figureOf(side, row.metric) ?? 0));

  const bars = sides.flatMap((side, index) => {
    const y = (index + 1) * LINE;
    const value = figureOf(side, row.metric);
    const width = value === undefined ? 0 : Math.max(1, Math.round((LONGEST_BAR * value) / longest));
    const words = value === undefined ? ['failed'] : [inUnit(value, row.unit)];
    const { shortfalls } = judge(side, row, sides);
    const isMarked = value === undefined || shortfalls.length > 0;

    return [
      text(0, y, side.name),
      `<rect x="${NAME_WIDTH}" y="${y - BAR_HEIGHT + 2}" width="${width}" height="${BAR_HEIGHT}" fill="${side.ours ? COLOURS.ours : COLOURS.peer}"/>`,
      text(
        NAME_WIDTH + width + 6,
        y,
        [...words, ...shortfalls].join(', '),
        isMarked ? ` fill="${COLOURS.shortfall}"` : '',
      ),
    ];
  });

  return [text(0, 0, row.title, ' font-size="14" font-weight="bold"'), ...bars];
}

export function chartOf({ date, machine, effort, sides }: Results): string {
  const rows = rowsOf(effort);
  const panelHeight = (sides.length + 2) * LINE;
  const width = PANELS_ACROSS * PANEL_WIDTH + MARGIN;
  const height = Math.ceil(rows.length / PANELS_ACROSS) * panelHeight + 2 * MARGIN + LINE;

  const panels = rows.flatMap((row, index) => {
    const x = MARGIN + (index % PANELS_ACROSS) * PANEL_WIDTH;
    const y = MARGIN + BAR_HEIGHT + Math.floor(index / PANELS_ACROSS) * panelHeight;

    return [`<g transform="translate(${x} ${y})">`, ...panel(row, sides), '</g>'];
  });

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="${COLOURS.text}">`,
    '<title>Banana beside other coding agents</title>',
    `<rect width="${width}" height="${height}" rx="8" fill="${COLOURS.ground}"/>`,
    ...panels,
    text(MARGIN, height - MARGIN, `Shorter is better. One run on ${date}: ${machine}.`),
    '</svg>\n',
  ].join('\n');
}
