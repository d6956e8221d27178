/** Each thing at ten times its usual size, beside a tenth of that. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { read, serverFlags, shell } from '../tests/support/calls.ts';
import { startModelServer } from '../tests/support/model-server/index.ts';
import type { ScriptedCall } from '../tests/support/model-server/script.ts';
import {
  type Figure,
  inNewHome,
  median,
  nodeLaunch,
  PROGRAM,
  ratioFigure,
  runTask,
  runToEnd,
} from './harness.ts';
import { startLongTurnModel } from './long-turn.ts';
import { makeRepository } from './repository.ts';
import { inTerminal } from './terminal.ts';

const STEPS = 5000;
const WINDOW = 50;
const FILES = 100_000;
const FILE_MEGABYTES = 50;
const PASTE_KILOBYTES = 1000;
const ROUNDS = 3;

/** Goals. Work that reads everything may grow in proportion, with room for noise; other work should hardly grow. */
const LINEAR = 12;
const FLAT = 2;

const LINE = `${'A line of a long log, with a number 12345 in it. '.repeat(2).trim().padEnd(99, '.')}\n`;
const NEEDLE = 'the one line to be found';

/** By the name of the figure. */
type Times = Record<string, { ms: number; goal: number }>;

/** A call, and words that its result must hold. */
interface Probe {
  call: ScriptedCall;
  expected: string;
  goal: number;
}

function search(pattern: string): ScriptedCall {
  return { name: 'search_files', args: { directory: '.', pattern } };
}

function beside(large: Times[], small: Times[], [largeName, smallName]: [string, string]): Figure[] {
  const typical = (rounds: Times[], name: string): number =>
    median(rounds.map((times) => times[name]?.ms ?? Number.NaN));

  return Object.entries(large[0] ?? {}).map(([name, { goal }]) =>
    ratioFigure(`${largeName}: ${name}`, typical(large, name), [smallName, typical(small, name)], goal),
  );
}

/** The two sizes take turns. */
async function compare(
  size: number,
  describe: (size: number) => string,
  rounds: number,
  measure: (size: number) => Promise<Times>,
): Promise<Figure[]> {
  const large: Times[] = [];
  const small: Times[] = [];

  for (let round = 0; round < rounds; round += 1) {
    small.push(await measure(size / 10));
    large.push(await measure(size));
  }

  return beside(large, small, [describe(size), describe(size / 10)]);
}

/** One turn in `project`, with a step for each probe. */
async function timeTurn(project: string, probes: Record<string, Probe>): Promise<Times> {
  const script = [...Object.values(probes).map(({ call }) => ({ calls: [call] })), { text: 'Done.' }];
  const { requests, startedAt } = await runTask(script, { flags: ['--workspace', project] });
  const times: Times = {
    'start to first request': { ms: (requests[0]?.receivedAt ?? Number.NaN) - startedAt, goal: FLAT },
  };

  for (const [step, [name, { expected, goal }]] of Object.entries(probes).entries()) {
    const next = requests[step + 1];
    const result = next?.messages.findLast(({ role }) => role === 'tool')?.text;

    if (!next || !result?.includes(expected)) {
      throw new Error(`The result of ${name} lacks "${expected}": ${result?.slice(0, LINE.length)}`);
    }

    times[name] = { ms: next.receivedAt - (requests[step]?.answeredAt ?? Number.NaN), goal };
  }

  return times;
}

function timeRepository(files: number): Promise<Times> {
  return inNewHome(async (_, project) => {
    await makeRepository(project, files);

    return timeTurn(project, {
      'a search': { call: search(`value = ${files - 1};`), expected: `file-${files - 1}.ts`, goal: LINEAR },
    });
  });
}

function timeFile(megabytes: number): Promise<Times> {
  const lines = (megabytes * 1_000_000) / LINE.length;
  const readEnd = { name: 'read_file', args: { filepath: 'large.log', offset: lines } };

  return inNewHome((_, project) => {
    writeFileSync(join(project, 'large.log'), `${LINE.repeat(lines)}${NEEDLE}\n`);

    return timeTurn(project, {
      'reading its first page': { call: read('large.log'), expected: LINE.trim(), goal: LINEAR },
      'reading its last lines': { call: readEnd, expected: NEEDLE, goal: LINEAR },
      'a search': { call: search(NEEDLE), expected: `${lines + 1}`, goal: LINEAR },
    });
  });
}

async function timePaste(kilobytes: number): Promise<Times> {
  const text = `${LINE.repeat((kilobytes * 1000) / LINE.length)}${NEEDLE}`;
  const server = await startModelServer([{ text: 'Received.' }]);

  return inNewHome((home) =>
    inTerminal(nodeLaunch([PROGRAM, ...serverFlags(server)], home), async (terminal) => {
      const pastedAt = await terminal.drawn('MODE');

      terminal.write(`\x1b[200~${text.replaceAll('\n', '\r')}\x1b[201~`);

      const drawnAt = await terminal.drawn('[Pasted');

      terminal.write('\r');
      await terminal.drawn('Received.');

      const [request] = server.requests;

      if (!request?.messages.some((message) => message.text === text)) {
        throw new Error('The paste did not reach the model whole.');
      }

      return {
        'until it is drawn': { ms: drawnAt - pastedAt, goal: LINEAR },
        'from Enter to the request': { ms: request.receivedAt - drawnAt, goal: LINEAR },
      };
    }),
  ).finally(() => server.close());
}

async function measureLongTurn(): Promise<Figure> {
  const model = await startLongTurnModel();
  const { stepMs } = model.begin({ steps: STEPS, shell, thinkingMs: 0 });
  const task = ['run', '--prompt', 'Go on.', '--llm-url', model.url, '--llm-model', 'scripted'];
  const around = (step: number): number => median(stepMs.slice(step - WINDOW, step));

  await inNewHome((home) => {
    const settings = join(home, '.config/banana-code');

    mkdirSync(settings, { recursive: true });
    writeFileSync(join(settings, 'config.json'), JSON.stringify({ maxSteps: STEPS + 1 }));

    return runToEnd(nodeLaunch([PROGRAM, ...task], home));
  }).finally(() => model.close());

  if (stepMs.length !== STEPS) {
    throw new Error(`The turn ended after ${stepMs.length} steps.`);
  }

  return ratioFigure('A shell step at step 5,000', around(STEPS), ['at step 500', around(STEPS / 10)], FLAT);
}

export async function measureGrowth(): Promise<Figure[]> {
  const count = (size: number): string => size.toLocaleString('en');

  return [
    await measureLongTurn(),
    ...(await compare(FILES, (size) => `${count(size)} files`, 1, timeRepository)),
    ...(await compare(FILE_MEGABYTES, (size) => `A ${size} MB file`, ROUNDS, timeFile)),
    ...(await compare(PASTE_KILOBYTES, (size) => `A ${count(size)} KB paste`, ROUNDS, timePaste)),
  ];
}
