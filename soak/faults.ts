/** Which fault a turn meets, and where. */
import type { Reply } from '../tests/support/model-server/script.ts';
import type { Disk } from './disks.ts';
import type { Random } from './random.ts';

/** Comes before the program's `call`-th change to a file or start of a process. See `tripwire.cjs`. */
export type Trip = { call: number } & ({ signal: NodeJS.Signals } | { disk: Disk; sparePages: number });

/** What is done to one run of the program. */
export interface Blow {
  trip?: Trip;
  /** Sent from outside, a moment after the program's `line`-th line of output. */
  timed?: { signal: NodeJS.Signals; line: number; delayMs: number };
}

export interface Fault {
  turn?: Blow;
  undo?: Blow;
  /** Spoils `times` replies in a row, from the turn's `request`-th on. */
  server?: { request: number; times: number; mishap: Reply };
}

/** One more than the program's retries, so the turn fails. */
export const OUTAGE_REQUESTS = 7;

// About what a run does. A fault that is set past the end never comes, and is counted apart.
const CALLS_AT_REST = 50;
const CALLS_A_STEP = 14;
const CALLS_AN_UNDO = 60;
const LINES_A_STEP = 8;

type Planner = (random: Random, steps: number) => Fault;

function someCall(random: Random, steps: number): number {
  return 1 + random.below(CALLS_AT_REST + CALLS_A_STEP * steps);
}

function signalled(...signals: NodeJS.Signals[]): Planner {
  return (random, steps) => {
    const signal = random.pick(signals);
    const timed = { signal, line: 1 + random.below(LINES_A_STEP * steps), delayMs: random.below(40) };

    return { turn: random.oneIn(3) ? { timed } : { trip: { signal, call: someCall(random, steps) } } };
  };
}

function filled(disk: Disk): Planner {
  return (random, steps) => {
    // A workspace is written to only a few times, so it is full from the start.
    const call = disk === 'workspace' ? 1 : someCall(random, disk === 'chats' ? 0 : steps);

    return { turn: { trip: { disk, call, sparePages: random.below(disk === 'checkpoints' ? 6 : 2) } } };
  };
}

function refused(...statuses: number[]): Planner {
  return (random, steps) => ({
    server: {
      request: random.below(steps + 1),
      times: random.pick([1, 1, 2, 3, OUTAGE_REQUESTS]),
      mishap: { fail: { status: random.pick(statuses), headers: { 'retry-after': '0' } } },
    },
  });
}

const PLANNERS = {
  none: () => ({}),
  'cut stream': (random, steps) => ({
    server: {
      request: random.below(steps),
      times: 1,
      mishap: random.pick<Reply>([
        { cut: 'mid_text' },
        { cut: 'mid_arguments' },
        { cut: 'before_finish' },
        { failMidStream: true },
      ]),
    },
  }),
  'status 429': refused(429),
  'status 5xx': refused(500, 500, 502, 503),
  'full workspace': filled('workspace'),
  'full chats': filled('chats'),
  'full checkpoints': filled('checkpoints'),
  'full disk in undo': (random) => ({
    undo: {
      trip: {
        disk: random.pick<Disk>(['workspace', 'checkpoints']),
        call: 1 + random.below(CALLS_AN_UNDO),
        sparePages: random.below(2),
      },
    },
  }),
  interrupt: signalled('SIGINT', 'SIGINT', 'SIGTERM', 'SIGHUP'),
  // See `visitors.ts`.
  'clients that leave or die': () => ({}),
  'kill -9': signalled('SIGKILL'),
  'kill -9 in undo': (random) => ({
    undo: { trip: { signal: 'SIGKILL', call: 1 + random.below(CALLS_AN_UNDO) } },
  }),
} satisfies Record<string, Planner>;

export type FaultKind = keyof typeof PLANNERS;

export const FAULT_KINDS = Object.keys(PLANNERS) as FaultKind[];

/** Dealt in a shuffled order to each chat, so that even one chat meets every kind. */
export const DECK: FaultKind[] = [
  ...FAULT_KINDS,
  'cut stream',
  'full chats',
  'full checkpoints',
  'interrupt',
  'kill -9',
  'kill -9',
  'kill -9',
  'kill -9 in undo',
];

export function needsDisks(kind: FaultKind): boolean {
  return kind.startsWith('full');
}

export function planFault(kind: FaultKind, random: Random, steps: number): Fault {
  return (PLANNERS[kind] as Planner)(random, steps);
}
