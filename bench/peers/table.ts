import { figureOf, inUnit, judge, type Results, type Row, rowsOf, type Side } from './results.ts';

function cellOf(side: Side, row: Row, sides: Side[]): string {
  const value = figureOf(side, row.metric);

  if (value === undefined) {
    return '**failed**';
  }

  const { ratio, shortfalls } = judge(side, row, sides);
  const figure = inUnit(value, row.unit) + (ratio === undefined ? '' : ` (${ratio.toFixed(2)}×)`);

  return [figure, ...shortfalls.map((words) => `**${words}**`)].join(', ');
}

function goalOf({ node, binary, unit }: Row): string {
  const [onNode, asBinary] = [node, binary].map(
    (goal) => goal && ('limit' in goal ? `≤ ${goal.limit} ${unit}` : `≤ ${goal.ratio}×`),
  );

  return onNode === asBinary
    ? `${onNode}`
    : `${onNode} on Node${asBinary ? `, ${asBinary} as the binary` : ''}`;
}

/** One line for each cause, since a failed install is the cause in every row. */
function failuresOf(side: Side, rows: Row[]): string[] {
  const titles = new Map<string, string[]>();

  for (const { metric, title } of rows) {
    const reading = side.readings[metric];

    if (reading && 'failure' in reading) {
      titles.set(reading.failure, [...(titles.get(reading.failure) ?? []), title.toLowerCase()]);
    }
  }

  return [...titles].map(([cause, failed]) => `- **${side.name} failed** (${failed.join(', ')}): ${cause}`);
}

/** Markdown. The ratios are to the best peer in the row. */
export function tableOf({ date, machine, load, effort, sides }: Results): string {
  const rows = rowsOf(effort);
  const heads = ['', ...sides.map(({ name, version }) => [name, version].join(' ').trim()), 'Goal'];
  const body = rows.map((row) => [row.title, ...sides.map((side) => cellOf(side, row, sides)), goalOf(row)]);

  return [
    `${date}. ${machine}. Load average at the start: ${load.toFixed(1)}.`,
    [heads, heads.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n'),
    sides.flatMap((side) => failuresOf(side, rows)).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
