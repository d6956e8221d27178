/** What a comparison records, and how it is judged. */
import type { Agent, AgentId } from './agents.ts';

export type Metric = 'start' | 'key' | 'step' | 'memory' | 'size' | 'request';

export type Reading = { value: number; samples: number[] } | { failure: string };

export interface Side {
  id: AgentId;
  name: string;
  ours?: Agent['ours'];
  version?: string;
  readings: Partial<Record<Metric, Reading>>;
}

export interface Effort {
  rounds: number;
  steps: number;
  stepRounds: number;
  idleSeconds: number;
}

export interface Results {
  date: string;
  machine: string;
  /** The one-minute load average before anything was installed or run. */
  load: number;
  effort: Effort;
  sides: Side[];
}

/** A multiple of the best peer's figure, or a limit in the row's unit. */
type Goal = { ratio: number } | { limit: number };

export interface Row {
  metric: Metric;
  title: string;
  unit: string;
  node: Goal;
  binary?: Goal;
}

export function rowsOf({ steps }: Effort): Row[] {
  const both = (goal: Goal): Pick<Row, 'node' | 'binary'> => ({ node: goal, binary: goal });

  return [
    { metric: 'start', title: 'Start to first request', unit: 'ms', ...both({ ratio: 0.4 }) },
    { metric: 'key', title: 'First keystroke drawn', unit: 'ms', node: { ratio: 1 }, binary: { ratio: 0.6 } },
    { metric: 'step', title: `Tool step at step ${steps}`, unit: 'ms', ...both({ ratio: 0.3 }) },
    { metric: 'memory', title: 'Idle memory', unit: 'MB', ...both({ ratio: 0.6 }) },
    { metric: 'size', title: 'Installed size', unit: 'MB', node: { limit: 22 } },
    { metric: 'request', title: 'First request', unit: 'KB', ...both({ limit: 16 }) },
  ];
}

export function figureOf(side: Side, metric: Metric): number | undefined {
  const reading = side.readings[metric];

  return reading && 'value' in reading ? reading.value : undefined;
}

export function inUnit(value: number, unit: string): string {
  const digits = value < 100 ? 1 : 0;

  return `${value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })} ${unit}`;
}

export interface Verdict {
  /** Against the best peer. Absent when no peer has a figure. */
  ratio?: number;
  /** In words for the reader. Empty when the goal is met and no peer did better. */
  shortfalls: string[];
}

export function judge(side: Side, row: Row, sides: Side[]): Verdict {
  const value = figureOf(side, row.metric);

  if (!side.ours || value === undefined) {
    return { shortfalls: [] };
  }

  const peers = sides.flatMap((peer) => (peer.ours ? [] : (figureOf(peer, row.metric) ?? [])));
  const best = Math.min(...peers);
  const goal = row[side.ours];
  const allowed = goal && ('limit' in goal ? goal.limit : goal.ratio * best);

  return {
    ratio: peers.length > 0 ? value / best : undefined,
    shortfalls: [
      ...(value > best ? ['lost'] : []),
      ...(allowed !== undefined && value > allowed ? ['goal missed'] : []),
    ],
  };
}
