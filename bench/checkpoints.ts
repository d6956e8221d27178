import { execFile } from 'node:child_process';
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { claimChat } from '../src/agent/log/chat-claim.ts';
import { Recording } from '../src/workspace/checkpoints/recording.ts';
import { Store } from '../src/workspace/checkpoints/store.ts';
import { type Figure, inNewHome, median, ratioFigure, runTask, timeOf } from './harness.ts';
import { makeRepository, pathOf } from './repository.ts';

const FILES = 50_000;
const ROUNDS = 21;

async function measureWarmCheckpoints(home: string): Promise<Figure[]> {
  const root = join(home, 'project');
  const env = { PATH: process.env.PATH, HOME: home };
  const git = (...args: string[]): Promise<unknown> => promisify(execFile)('git', args, { cwd: root, env });
  const store = new Store({
    root,
    directory: join(home, 'store'),
    env,
    ownDirectories: [],
    claim: claimChat,
  });

  await makeRepository(root, FILES);

  const recording = await Recording.start(store, { chatId: 'bench', title: 'bench' });
  const figures: Figure[] = [];

  await recording.mark();

  for (const [name, edits] of [
    ['nothing changed', 0],
    ['3 files changed', 3],
  ] as const) {
    const checkpoints: number[] = [];
    const statuses: number[] = [];

    for (let round = 0; round < ROUNDS; round += 1) {
      for (let edit = 0; edit < edits; edit += 1) {
        appendFileSync(pathOf(root, edit * 1000 + round), '// edited\n');
      }

      statuses.push(await timeOf(() => git('status')));
      checkpoints.push(await timeOf(() => recording.mark()));
    }

    const title = `Warm checkpoint of 50,000 files, ${name}`;

    figures.push(ratioFigure(title, median(checkpoints), ['`git status`', median(statuses)], 2));
  }

  await recording.finish();

  return figures;
}

/** Every use of the store, git included, starts by making its directory. */
async function measureReadOnlyTurn(home: string): Promise<Figure> {
  const data = join(home, 'data');
  const preload = join(home, 'data-directory.cjs');

  async function usesStore(call: { name: string; args: object }): Promise<boolean> {
    await runTask([{ calls: [call] }, { text: 'Done.' }], { nodeFlags: ['--require', preload] });

    return existsSync(join(data, 'checkpoints'));
  }

  writeFileSync(preload, `process.env.BANANA_DATA_DIR = ${JSON.stringify(data)};`);

  const reading = await usesStore({ name: 'list_directory', args: { directoryPath: '.' } });
  const writing = await usesStore({ name: 'write_file', args: { filepath: 'a', content: 'a' } });
  const describe = (isUsed: boolean): string => (isUsed ? 'store used' : 'store untouched');

  return {
    name: 'Checkpoint work in a read-only turn',
    measured: describe(reading),
    floor: `a turn that writes: ${describe(writing)}`,
    goal: 'none',
    met: !reading && writing,
  };
}

export function measureCheckpoints(): Promise<Figure[]> {
  return inNewHome(async (home) => [
    ...(await measureWarmCheckpoints(home)),
    await measureReadOnlyTurn(home),
  ]);
}
