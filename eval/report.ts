/** The table of results. */
import { figure, table } from '../src/i18n/table.ts';
import { costInWords, NOTHING_SPENT } from '../src/protocol/spending.ts';
import { promptTokens } from '../src/providers/prices.ts';
import type { Task } from './tasks.ts';
import type { Mode, Result } from './trial.ts';

const HEADINGS = ['Task', 'Mode', 'Result', 'Steps', 'Input', 'Output', 'Cost', 'Seconds', 'Ended'];

export function verdictInWords({ solved }: Result): string {
  if (solved === null) {
    return 'no verdict';
  }

  return solved ? 'solved' : 'failed';
}

function figuresOf(results: Result[]): string[] {
  const sum = (amount: (result: Result) => number): number =>
    results.reduce((total, result) => total + amount(result), 0);
  const input = sum(({ spending }) => promptTokens(spending.usage));
  const output = sum(({ spending }) => spending.usage.output);
  const estimated = sum(({ spending }) => spending.estimated);
  const tokens = (count: number): string => (estimated > 0 ? `${figure(count)} (estimated)` : figure(count));
  const cost = costInWords({
    ...NOTHING_SPENT,
    requests: sum(({ spending }) => spending.requests),
    cost: sum(({ spending }) => spending.cost),
    unpriced: sum(({ spending }) => spending.unpriced),
    estimated,
  });

  return [
    figure(sum(({ steps }) => steps)),
    ...[input, output].map(tokens),
    cost,
    figure(sum(({ seconds }) => seconds)),
  ];
}

export function report(tasks: Task[], modes: Mode[], results: Result[]): string {
  const rows = tasks.flatMap(({ name }) =>
    modes.map((mode) => {
      const result = results.find((each) => each.task === name && each.mode === mode);

      return result
        ? [name, mode, verdictInWords(result), ...figuresOf([result]), result.ended]
        : [name, mode, 'not run'];
    }),
  );
  const totals = modes.map((mode) => {
    const own = results.filter((result) => result.mode === mode);
    const solved = own.filter((result) => result.solved).length;
    const graded = own.filter((result) => result.solved !== null).length;

    return [
      'Total',
      mode,
      `${solved} of ${graded} solved`,
      ...figuresOf(own),
      `${tasks.length - own.length} not run`,
    ];
  });

  return table([HEADINGS, ...rows, [], ...totals]);
}
