/** Prints each figure beside its floor, as a Markdown table. Names given as arguments choose among them. */

import { cpus } from 'node:os';
import { measureApi } from './api.ts';
import { measureChats } from './chats.ts';
import { measureCheckpoints } from './checkpoints.ts';
import type { Figure } from './harness.ts';
import { measureMemory } from './memory.ts';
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
  chats: measureChats,
  screen: measureScreen,
  relay: measureRelay,
  api: measureApi,
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES);

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log('| Figure | Measured | Floor | Goal |\n|---|---|---|---|');

for (const name of wanted) {
  const measure = BENCHES[name];

  if (!measure) {
    throw new Error(`There is no bench "${name}". Choose among: ${Object.keys(BENCHES).join(', ')}.`);
  }

  for (const { name, measured, floor, goal, met } of await measure()) {
    console.log(`| ${name} | ${measured} | ${floor} | ${goal}${met ? '' : ', **missed**'} |`);
  }
}
