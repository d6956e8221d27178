/** Has a scripted model make calls in the built program, one reply for each. */
import { resultsSent, serverFlags } from '../support/calls.ts';
import { modelServer } from '../support/model-server/for-test.ts';

/** A list of calls is one reply. */
export function scriptOf(steps) {
  return [...steps.map((step) => ({ calls: [step].flat() })), { text: 'Done.' }];
}

export async function runSteps(machine, steps, { prompt = 'go', flags = ['--yolo'], env = {} } = {}) {
  const server = await modelServer(scriptOf(steps));
  const run = await machine.run(['run', '--prompt', prompt, ...serverFlags(server), ...flags], { env });

  return { ...run, server, results: resultsSent(server) };
}
