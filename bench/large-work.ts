/** The built program where the work is large: 100,000 committed files, and a 15 MB file that keeps growing. */
import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { serverFlags, shell } from '../tests/support/calls.ts';
import { startModelServer } from '../tests/support/model-server/index.ts';
import { type Figure, inNewHome, median, PROGRAM, ratioFigure, runNode, runTask, timeOf } from './harness.ts';
import { makeRepository } from './repository.ts';

const FILES = 100_000;
const MATCHES = 20 * FILES;
const SHOWN_MATCHES = 200;
const ROUNDS = 3;
const MEGABYTE = 1_000_000;
const APPENDS = 30;
const STORE_GOAL_MEGABYTES = 60;

/** Its output is read through a pipe and dropped. */
function timeProgram([program = '', ...args]: string[], cwd: string, home: string): Promise<number> {
  return timeOf(async () => {
    const env = { PATH: process.env.PATH, HOME: home };
    const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });

    child.stdout.resume();

    const [code] = await once(child, 'close');

    if (code !== 0) {
      throw new Error(`${program} ended with ${code}.`);
    }
  });
}

/** From the model's reply until its command runs, with an empty store. */
async function timeFirstCheckpoint(project: string): Promise<number> {
  const script = [{ calls: [shell('touch started')] }, { text: 'Done.' }];
  const { requests } = await runTask(script, { flags: ['--workspace', project] });
  const { mtimeMs } = statSync(join(project, 'started'));

  rmSync(join(project, 'started'));

  return mtimeMs - performance.timeOrigin - (requests[0]?.answeredAt ?? Number.NaN);
}

async function timeSearch(project: string): Promise<number> {
  const call = { name: 'search_files', args: { directory: '.', pattern: 'value' } };
  const { requests } = await runTask([{ calls: [call] }, { text: 'Done.' }], {
    flags: ['--workspace', project],
  });
  const [first, second] = requests;

  if (!first || !second?.raw.includes(`[${MATCHES - SHOWN_MATCHES} more matches`)) {
    throw new Error('The search did not count every match.');
  }

  return second.receivedAt - (first.answeredAt ?? Number.NaN);
}

async function beside(
  name: string,
  measure: () => Promise<number>,
  [floorName, floor]: [string, () => Promise<number>],
  goal: number,
): Promise<Figure> {
  const times: number[] = [];
  const floors: number[] = [];

  // This fills the page cache.
  await floor();

  for (let round = 0; round < ROUNDS; round += 1) {
    floors.push(await floor());
    times.push(await measure());
  }

  return ratioFigure(name, median(times), [floorName, median(floors)], goal);
}

async function measureRepository(home: string, fresh: string): Promise<Figure[]> {
  const project = process.env.BENCH_REPOSITORY ?? fresh;
  const timed =
    (...command: string[]) =>
    (): Promise<number> =>
      timeProgram(command, project, home);

  if (!existsSync(project) || readdirSync(project).length === 0) {
    await makeRepository(project, FILES);
  }

  return [
    await beside(
      'First checkpoint of 100,000 committed files',
      () => timeFirstCheckpoint(project),
      ['`git status`', timed('git', 'status')],
      10,
    ),
    await beside(
      'A search there with 2,000,000 matches',
      () => timeSearch(project),
      ['`rg -n`', timed(rgPath, '-n', 'value', '.')],
      2,
    ),
  ];
}

function bytesOnDisk(directory: string): number {
  return readdirSync(directory, { recursive: true, encoding: 'utf8' }).reduce(
    (sum, name) => sum + statSync(join(directory, name)).blocks * 512,
    0,
  );
}

/** The bytes are random, so that compression saves nothing. The turn must then undo. */
async function measureAppends(home: string, project: string): Promise<Figure> {
  const path = join(project, 'data.bin');
  const hash = (): string => createHash('sha1').update(readFileSync(path)).digest('hex');
  const steps = Array.from({ length: APPENDS }, (_, step) => ({
    calls: [shell(`echo ${step} >> data.bin`)],
  }));
  const server = await startModelServer([...steps, { text: 'Done.' }]);

  writeFileSync(path, randomBytes(15 * MEGABYTE));

  const original = hash();

  await runNode([PROGRAM, 'run', '--prompt', 'Go.', ...serverFlags(server)], home, project).finally(() =>
    server.close(),
  );

  const { size } = statSync(path);
  const megabytes = bytesOnDisk(join(home, '.local/share/banana-code/checkpoints')) / MEGABYTE;

  await runNode([PROGRAM, 'undo', '--yes'], home, project);

  if (size <= 15 * MEGABYTE || hash() !== original) {
    throw new Error('The appends were not made, or not undone.');
  }

  return {
    name: 'The store after 30 small appends to a 15 MB file',
    measured: `${megabytes.toFixed(1)} MB`,
    floor: `The file: ${(size / MEGABYTE).toFixed(1)} MB`,
    goal: `≤ ${STORE_GOAL_MEGABYTES} MB`,
    met: megabytes <= STORE_GOAL_MEGABYTES,
  };
}

export const LARGE_BENCHES: Record<string, () => Promise<Figure[]>> = {
  repository: () => inNewHome(measureRepository),
  appends: async () => [await inNewHome(measureAppends)],
};
