import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProtectedPaths } from '../../../src/workspace/bounds/protected-paths.ts';
import { previewRestore, readHistory, restore } from '../../../src/workspace/checkpoints/restoring.ts';
import { createMachine } from '../../support/machine.ts';
import { createProject, storedText, treeOf } from './project.ts';

const SIZE = 400_000;
const limits = { unpackedBytes: SIZE };

function noise(seed: string) {
  return createHash('shake256', { outputLength: SIZE }).update(seed).digest();
}

function sizeOf(directory: string) {
  return Object.values(treeOf(directory)).join('').length;
}

test('the versions of a large file take little more room than one, and each comes back', async () => {
  const project = createProject({ data: noise('a') }, { limits });
  const versions: string[] = [];

  for (let turn = 0; turn < 8; turn += 1) {
    versions.push(project.tree()['/data'] ?? '');
    await project.turn(
      `echo ${turn} >> data; printf ${turn} | dd of=data bs=1 seek=${turn}0000 conv=notrunc`,
    );
    expect(sizeOf(project.store.path())).toBeLessThan(3.2 * SIZE);
  }

  for (const turn of (await readHistory(project.store)).turns.toReversed()) {
    await restore(project.store, await previewRestore(project.store, [turn]));
    expect(project.tree()['/data'] === versions.pop()).toBe(true);
  }

  expect(versions).toEqual([]);
});

test('they are packed while the turn runs, which can still read them', async () => {
  const project = createProject({ data: noise('a') }, { limits });
  const recording = await project.start();
  const [first] = await project.call(recording, 'echo >> data');

  for (let step = 0; step < 7; step += 1) {
    await project.call(recording, 'echo >> data');
  }

  expect(sizeOf(project.store.path())).toBeLessThan(1.2 * SIZE);
  expect((await recording.readBlob(first?.before?.blob ?? '')).equals(noise('a'))).toBe(true);
  await recording.finish();
});

test('packed versions count towards the quota, and go with their turns', async () => {
  const project = createProject({}, { limits: { ...limits, storeBytes: 5 * SIZE } });

  for (let turn = 0; turn < 9; turn += 1) {
    await project.turn(() => project.write({ data: noise(`${turn}`) }));
    expect(sizeOf(project.store.path())).toBeLessThan(5.2 * SIZE);
  }

  await project.undo();
  expect(project.tree()['/data']?.endsWith(noise('7').toString('latin1'))).toBe(true);
});

test('a packed file that the user protects later is taken out of its pack', async () => {
  const machine = createMachine({ data: noise('a') });
  const protectedPaths = createProtectedPaths({ ...machine, root: machine.project, extra: ['data'] });
  const project = createProject({}, { limits }, machine);

  await project.turn('echo >> data');
  project.sh('echo the private half >> data');
  await project.turn('touch a');
  expect(project.store.list('git/objects/pack')).not.toEqual([]);
  expect(storedText(project.store.path()).includes('the private half')).toBe(true);

  await createProject({}, { limits, protectedPaths }, machine).turn('touch b');
  expect(storedText(project.store.path()).includes('the private half')).toBe(false);

  const { turns } = await readHistory(project.store);

  project.write({ data: Buffer.concat([noise('a'), Buffer.from('\n')]) });
  await restore(project.store, await previewRestore(project.store, turns.slice(0, 1)));
  expect(project.tree()['/data']?.endsWith(noise('a').toString('latin1'))).toBe(true);
});

test('what a killed packing left is cleared away', async () => {
  const project = createProject({ data: noise('a') }, { limits });
  const packs = project.store.path('git/objects/pack');

  await project.turn('echo >> data');
  project.sh(`mkdir -p '${packs}'; touch '${join(packs, 'tmp_pack_x')}' '${join(packs, 'a-b.pack')}'`);
  await project.turn('echo >> data');

  expect(project.store.list('git/objects/pack')).toEqual([
    expect.stringMatching(/\.idx$/),
    expect.stringMatching(/\.pack$/),
  ]);
});
