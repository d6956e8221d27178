import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serverFlags, shell } from '../../support/calls.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { listTree, PROJECT, RELEASES, unpack } from '../../support/release-archive.ts';

const { afterEachUndo } = JSON.parse(readFileSync(join(RELEASES, '0.1.0/expected.jsonl'), 'utf8'));

function oldHome() {
  const machine = createMachine();
  const project = join(machine.home, PROJECT);
  const stores = join(machine.home, '.local/share/banana-code/checkpoints');

  unpack(readFileSync(join(RELEASES, '0.1.0/home.jsonl'), 'utf8'), machine.home);

  const store = join(stores, readdirSync(stores).find((name) => name !== 'notes') ?? '');
  const undo = () => machine.run(['undo', '--yes', '--workspace', project]);

  return { machine, project, store, undo };
}

test("a new turn sweeps 0.1.0's snapshot away, and the old turns still undo", async () => {
  const { machine, project, store, undo } = oldHome();
  const server = await modelServer([{ calls: [shell('rm long.txt')] }, { text: 'Done.' }]);
  const { tree } = JSON.parse(readFileSync(join(store, 'state.json'), 'utf8'));
  const before = listTree(project);

  await machine.run(['run', '--yolo', '--workspace', project, '--prompt', 'Go.', ...serverFlags(server)]);
  expect(existsSync(join(store, 'git/objects', tree.slice(0, 2), tree.slice(2)))).toBe(false);

  for (const expected of [before, ...afterEachUndo]) {
    expect((await undo()).code).toBe(0);
    expect(listTree(project)).toEqual(expected);
  }
});

test('a turn in which 0.1.0 was killed is undone, and the ignored files that it never saw stay', async () => {
  const { project, store, undo } = oldHome();
  const before = JSON.parse(readFileSync(join(store, 'state.json'), 'utf8'));
  const turn = {
    id: '9999999999999-a',
    chatId: 'c',
    title: 'killed',
    before,
    images: {},
    ranCommand: true,
    uncovered: [],
  };

  writeFiles(project, { 'node_modules/a': 'a' });

  const expected = listTree(project);

  rmSync(join(project, 'tidy.sh'));
  writeFiles(project, { 'greeting.txt': 'spoiled', made: '' });
  writeFileSync(join(store, 'open', turn.id), JSON.stringify(turn));

  expect(await undo()).toMatchObject({ code: 0, stdout: expect.stringContaining('Undid "killed": 3 files') });
  expect(listTree(project)).toEqual(expected);
});

test('a store that a newer version saved is refused, and left as it is', async () => {
  const { store, undo } = oldHome();

  writeFileSync(join(store, 'format.json'), '{"version":3}');

  expect((await undo()).stderr).toContain('saved by a newer Banana');
  expect(existsSync(join(store, 'state.json'))).toBe(true);
});
