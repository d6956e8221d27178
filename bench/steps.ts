import { shell } from '../tests/support/calls.ts';
import { type Figure, median, ratioFigure, runNode, runTask } from './harness.ts';

const STEPS = 500;
const WINDOW = 50;
const ROUNDS = 3;

const BARE_SPAWNS = `
  const { spawn } = require('node:child_process');
  (async () => {
    const times = [];
    for (let step = 0; step < ${STEPS}; step++) {
      const before = performance.now();
      await new Promise((done) => spawn('bash', ['-c', 'echo hi ' + step]).on('close', done).stdout.resume());
      times.push(performance.now() - before);
    }
    console.log(JSON.stringify(times));
  })();`;

/** From the end of each reply to the arrival of the next request, which leaves the server's own time out. */
async function stepTimes(): Promise<number[]> {
  const steps = Array.from({ length: STEPS }, (_, step) => ({ calls: [shell(`echo hi ${step}`)] }));
  const { requests } = await runTask([...steps, { text: 'Done.' }]);

  if (
    !requests
      .at(-1)
      ?.messages.at(-1)
      ?.text.includes(`hi ${STEPS - 1}`)
  ) {
    throw new Error('The last command did not run.');
  }

  return requests
    .slice(1)
    .map((request, index) => request.receivedAt - (requests[index]?.answeredAt ?? Number.NaN));
}

export async function measureSteps(): Promise<Figure[]> {
  const floors: number[] = [];
  const rounds: number[][] = [];

  for (let round = 0; round < ROUNDS; round += 1) {
    floors.push(...JSON.parse((await runNode(['-e', BARE_SPAWNS])).stdout));
    rounds.push(await stepTimes());
  }

  const first = median(rounds.flatMap((times) => times.slice(0, WINDOW)));
  const last = median(rounds.flatMap((times) => times.slice(-WINDOW)));

  return [
    ratioFigure('One shell tool step', median(rounds.flat()), ['bare `bash -c` spawn', median(floors)], 2),
    ratioFigure(`The last ${WINDOW} of ${STEPS} steps`, last, [`the first ${WINDOW}`, first], 1.3),
  ];
}
