/** `npm run soak`: drives the built program through faults. See docs/reliability.md. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError } from 'commander';
import { type ChatOrder, TURNS_A_CHAT, type TurnReport } from './chat.ts';
import { IN_NAMESPACE, whyNoDisks } from './disks.ts';
import { FAULT_KINDS } from './faults.ts';

const LANE = fileURLToPath(new URL('lane.ts', import.meta.url));
const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const MAX_NUMBER = 1e9;
const PROGRESS_TURNS = 50;

interface Options {
  seed: number;
  turns: number;
  replay?: number;
  lanes: number;
  program: string;
  fullDisks: boolean;
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > MAX_NUMBER) {
    throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_NUMBER}.`);
  }

  return Number(text);
}

/** A replay starts where its turn's chat did. */
function chatsOf({ seed, turns, replay, program, fullDisks }: Options): ChatOrder[] {
  const end = replay ?? turns;
  const chats: ChatOrder[] = [];

  for (let turn = replay ? replay - ((replay - 1) % TURNS_A_CHAT) : 1; turn <= end; turn += TURNS_A_CHAT) {
    const lastTurn = Math.min(end, turn + TURNS_A_CHAT - 1);

    chats.push({ seed, firstTurn: turn, lastTurn, program: resolve(program), hasDisks: fullDisks });
  }

  return chats;
}

/** Each chat has a process and a namespace to itself, so whatever else lives in there was left behind. */
async function runLane(chats: ChatOrder[], onTurn: (report: TurnReport) => void): Promise<void> {
  for (let chat = chats.shift(); chat; chat = chats.shift()) {
    const command = [process.execPath, ...process.execArgv, LANE, JSON.stringify(chat)];
    const [program = '', ...args] = [...(chat.hasDisks ? IN_NAMESPACE : []), ...command];
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });

    createInterface(child.stdout).on('line', (line) => onTurn(JSON.parse(line)));

    const [code] = await once(child, 'close');

    if (code !== 0) {
      console.log(`FAILED: the soak itself stopped in the chat that starts at turn ${chat.firstTurn}.`);
      process.exitCode = 1;
    }
  }
}

function printSummary(reports: TurnReport[]): void {
  const totals = new Map<string, number>();
  const row = (name: string, ...cells: (string | number)[]): void =>
    console.log(name.padEnd(32) + cells.map((cell) => String(cell).padStart(8)).join(''));

  row('\nFault', ' turns', 'struck', 'failed');

  for (const kind of FAULT_KINDS) {
    const turns = reports.filter((report) => report.kind === kind);

    row(
      kind,
      turns.length,
      turns.filter(({ struck }) => struck).length,
      turns.filter(({ failure }) => failure).length,
    );
  }

  for (const [name, count] of reports.flatMap(({ counts }) => Object.entries(counts))) {
    totals.set(name, (totals.get(name) ?? 0) + count);
  }

  console.log();

  for (const [name, count] of totals) {
    row(name, count);
  }
}

async function soak(options: Options): Promise<void> {
  const { seed, fullDisks } = options;
  const chats = chatsOf(options);
  const reports: TurnReport[] = [];
  const startedAt = Date.now();

  function onTurn(report: TurnReport): void {
    const { turn, kind, failure } = report;

    reports.push(report);

    if (failure) {
      console.log(`\nFAILED at turn ${turn} (${kind}). ${failure}`);
      console.log(
        `Replay: npm run soak -- --seed ${seed} --replay ${turn}${fullDisks ? '' : ' --no-full-disks'}\n`,
      );
      process.exitCode = 1;
    } else if (reports.length % PROGRESS_TURNS === 0) {
      console.log(`${reports.length} turns`);
    }
  }

  console.log(`Seed ${seed}`);
  await Promise.all(chats.slice(0, options.lanes).map(() => runLane(chats, onTurn)));
  printSummary(reports);

  const seconds = Math.round((Date.now() - startedAt) / 1000);

  console.log(
    `\n${process.exitCode ? 'FAILED' : 'Passed'}: ${reports.length} turns in ${seconds} s, seed ${seed}.`,
  );

  if (!fullDisks) {
    console.log('!! FULL DISKS WERE NOT TESTED.');
  }
}

const command = new Command('npm run soak --')
  .option('--seed <number>', 'decides the work and the faults', wholeNumber, 1)
  .option('--turns <count>', 'how many turns', wholeNumber, 1000)
  .option('--replay <turn>', 'run only the chat of this turn, up to it', wholeNumber)
  .option('--lanes <count>', 'chats that run at once', wholeNumber, availableParallelism())
  .option('--program <path>', 'the built program', PROGRAM)
  .option('--no-full-disks', 'leave out the faults that need a mount namespace')
  .parse();
const options = command.opts<Options>();
const obstacle = options.fullDisks && whyNoDisks();

if (process.platform !== 'linux') {
  command.error('The soak needs Linux: it finds processes in /proc.');
}

if (obstacle) {
  command.error(`!! FULL DISKS CANNOT BE TESTED HERE: ${obstacle}\nAdd --no-full-disks to run the rest.`);
}

await soak(options);
