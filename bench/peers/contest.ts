/** The program that runs in isolation. It takes a `Contest` as JSON, and prints the sides with their readings. */
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../src/protocol/errors.ts';
import { median } from '../harness.ts';
import { startLongTurnModel } from '../long-turn.ts';
import { makeRepository } from '../repository.ts';
import { Contestant } from './contestant.ts';
import { Enclosure } from './isolation.ts';
import type { Effort, Metric, Side } from './results.ts';

const PROJECT_FILES = 200;

export interface Contest {
  directory: string;
  effort: Effort;
  sides: Side[];
}

const { directory, effort, sides }: Contest = JSON.parse(process.argv[2] ?? '');
const enclosure = new Enclosure();
const scratch = mkdtempSync(join(tmpdir(), 'banana-bench-'));
const model = await startLongTurnModel();
const contestants = new Map<Side, Contestant>();

/** The sides take turns, and each round starts with the next. One that fails is not tried again. */
async function compete<Measured extends Metric>(
  metrics: Measured[],
  { rounds, warmUps = 0 }: { rounds: number; warmUps?: number },
  measure: (contestant: Contestant) => Promise<Record<Measured, number>>,
): Promise<void> {
  const order = [...contestants];

  for (let round = -warmUps; round < rounds; round += 1) {
    console.error(`${metrics.join(', ')}: ${round < 0 ? 'warming up' : `round ${round + 1} of ${rounds}`}`);

    for (const [{ readings }, contestant] of order) {
      if (metrics.some((metric) => 'failure' in (readings[metric] ?? {}))) {
        continue;
      }

      const outcome = await measure(contestant).catch(messageOf);

      await enclosure.clear();

      for (const metric of metrics) {
        const before = readings[metric];

        if (typeof outcome === 'string') {
          readings[metric] = { failure: stripVTControlCharacters(outcome).replace(/\s+/g, ' ') };
        } else if (round >= 0) {
          const sample = Number(outcome[metric].toFixed(2));
          const samples = [...(before && 'samples' in before ? before.samples : []), sample];

          readings[metric] = { value: median(samples), samples };
        }
      }
    }

    order.push(...order.splice(0, 1));
  }
}

try {
  mkdirSync(join(scratch, 'tmp'));
  await makeRepository(join(scratch, 'project'), PROJECT_FILES);

  for (const side of sides) {
    contestants.set(side, new Contestant(side.id, { directory, scratch, model, enclosure }));
  }

  // The first start in a new home fills caches and makes databases, which a user pays for only once.
  const starts = { rounds: effort.rounds, warmUps: 1 };

  await compete(['start', 'request'], starts, (contestant) => contestant.firstRequest());
  await compete(['key'], starts, (contestant) => contestant.firstKey());
  await compete(['memory'], { rounds: 1 }, (contestant) => contestant.idleMemory(effort.idleSeconds));
  await compete(['step'], { rounds: effort.stepRounds }, (contestant) => contestant.lateStep(effort.steps));

  console.log(JSON.stringify(sides));
} finally {
  model.close();
  rmSync(scratch, { recursive: true, force: true });
}
