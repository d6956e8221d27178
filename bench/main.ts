/** Prints each figure beside its floor, as a Markdown table. Names given as arguments choose among them. */

import { importMarkdownAsText } from '../scripts/markdown-as-text.ts';
import { messageOf } from '../src/protocol/errors.ts';
import { measureApi } from './api.ts';
import { BACKGROUND_BENCHES } from './background.ts';
import { measureChats } from './chats.ts';
import { measureCheckpoints } from './checkpoints.ts';
import { measureCopies } from './copies.ts';
import { measureGrowth } from './growth.ts';
import { describeMachine, type Figure } from './harness.ts';
import { LARGE_BENCHES } from './large-work.ts';
import { measureMemory } from './memory.ts';
import { comparePeers } from './peers/main.ts';
import { measurePermissions } from './permissions.ts';
import { measureRelay } from './relay.ts';
import { measureScreen } from './screen.ts';
import { measureFirstRequest, measureStartUp } from './start-up.ts';
import { measureSteps } from './steps.ts';

const BENCHES: Record<string, () => Promise<Figure[]>> = {
  start: measureStartUp,
  steps: measureSteps,
  request: measureFirstRequest,
  memory: measureMemory,
  permissions: measurePermissions,
  checkpoints: measureCheckpoints,
  ...LARGE_BENCHES,
  copies: measureCopies,
  chats: measureChats,
  screen: measureScreen,
  growth: measureGrowth,
  relay: measureRelay,
  api: measureApi,
  ...BACKGROUND_BENCHES,
};

async function printFigures(wanted: string[]): Promise<void> {
  console.log(`${describeMachine()}\n`);
  console.log('| Figure | Measured | Floor | Goal |\n|---|---|---|---|');

  for (const name of wanted) {
    const measure = BENCHES[name];

    if (!measure) {
      throw new Error(`There is no bench "${name}". Choose among: ${Object.keys(BENCHES).join(', ')}.`);
    }

    const figures = await measure().catch((error: unknown): Figure[] => {
      console.error(`The bench "${name}" failed: ${messageOf(error)}`);
      process.exitCode = 1;

      return [];
    });

    for (const { name, measured, floor, goal, met } of figures) {
      console.log(`| ${name} | ${measured} | ${floor} | ${goal}${met ? '' : ', **missed**'} |`);
    }
  }
}

const args = process.argv.slice(2);

try {
  if (args.includes('--peers')) {
    await comparePeers(args);
  } else if (args.includes('--cost')) {
    importMarkdownAsText();
    await (await import('./long-chat/main.ts')).printCosts(args);
  } else {
    await printFigures(args.length > 0 ? args : Object.keys(BENCHES));
  }
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
