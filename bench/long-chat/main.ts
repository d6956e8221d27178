/** What blanking old output saves: `npm run bench -- --cost [recording.csv] [model]`. */
import { readFileSync } from 'node:fs';
import { compare } from './replay.ts';
import { parseSteps, type Step, seededSteps, withMoreOutput } from './steps.ts';

const DEFAULT_MODEL = 'claude-opus-5';
const SEED = 20_260_101;

/** `goal` is the highest ratio to keeping everything that passes. */
type Chat = [name: string, steps: Step[], goal: number];

const NO_NOTABLE_LOSS = 1.1;

function recordedChats(path: string | undefined): Chat[] {
  if (!path) {
    console.error('Skipped: the recorded chat, since no CSV file was named.');

    return [];
  }

  const steps = parseSteps(readFileSync(path, 'utf8'));

  return [
    ['Recorded', steps, 0.8],
    ['Recorded, twice the output', withMoreOutput(steps, 2), 0.7],
    ['Recorded, with no pause', steps.map((step) => ({ ...step, seconds: 5 })), NO_NOTABLE_LOSS],
    ['Recorded, second half', steps.slice(steps.length / 2), NO_NOTABLE_LOSS],
  ];
}

export async function printCosts(args: string[]): Promise<void> {
  const words = args.filter((word) => word !== '--cost');
  const path = words.find((word) => /\.csv$/i.test(word));
  const model = words.find((word) => word !== path) ?? DEFAULT_MODEL;
  const chats: Chat[] = [
    ...recordedChats(path),
    ['Seeded, short', seededSteps(SEED, { length: 40, output: 4000 }), NO_NOTABLE_LOSS],
    ['Seeded, long', seededSteps(SEED, { length: 400, output: 2500 }), 0.7],
    ['Seeded, bursty', seededSteps(SEED, { length: 150, output: 400, bursts: 0.05 }), NO_NOTABLE_LOSS],
    ['Seeded, often idle', seededSteps(SEED, { length: 150, output: 2500, pauses: 0.5 }), NO_NOTABLE_LOSS],
  ];

  console.log(`At the prices of ${model}.\n`);
  console.log(
    '| Chat | Steps | Keeping all | Blanking | Ratio | Worst ending | Goal |\n|---|---|---|---|---|---|---|',
  );

  for (const [name, steps, goal] of chats) {
    const { kept, blanked, worst } = await compare(steps, model);
    const costs = [kept, blanked].map((cost) => `$${cost.toFixed(2)}`);
    const ratios = [blanked / kept, worst].map((ratio) => ratio.toFixed(2));
    const verdict = `${goal}${blanked / kept <= goal ? '' : ', **missed**'}`;

    console.log(`| ${[name, steps.length, ...costs, ...ratios, verdict].join(' | ')} |`);
  }
}
