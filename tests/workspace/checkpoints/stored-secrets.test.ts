import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createProtectedPaths } from '../../../src/workspace/bounds/protected-paths.ts';
import { serverFlags, shell } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { createProject, treeOf } from './project.ts';

const SECRET = 'the private half';

function holdsSecret(directory: string) {
  return Object.entries(treeOf(directory)).some(([name, item]) => {
    const isObject = /\/objects\/..\/./.test(name);

    return (isObject ? inflateSync(readFileSync(directory + name)).toString() : item).includes(SECRET);
  });
}

function protecting(machine: ReturnType<typeof createMachine>, extra: string[] = [], limits = {}) {
  const protectedPaths = createProtectedPaths({ ...machine, root: machine.project, extra });

  return createProject({}, { protectedPaths, limits }, machine);
}

test('a protected file that no turn changed is in the store only during a turn', async () => {
  const machine = createMachine({ 'deploy.pem': SECRET });
  const server = await modelServer([{ calls: [shell('touch new')] }, { text: 'Done.' }]);

  await machine.run(['run', '--yolo', '--prompt', 'Go.', ...serverFlags(server)]);

  expect(existsSync(join(machine.project, 'new'))).toBe(true);
  expect(holdsSecret(join(machine.home, '.local/share/banana-code/checkpoints'))).toBe(false);
});

test('one that a later turn deletes comes back, and leaves the store with that turn', async () => {
  const project = protecting(createMachine({ '.env': SECRET, '.gitignore': '.env' }), [], { turns: 2 });

  await project.turn('touch a');
  await project.turn('rm .env');
  expect(holdsSecret(project.store.path())).toBe(true);

  await project.undo();
  expect(project.read('.env')).toBe(SECRET);

  await project.turn('touch b');
  expect(holdsSecret(project.store.path())).toBe(false);
});

test('an ordinary file with the same content stays covered', async () => {
  const project = protecting(createMachine({ copy: SECRET }));

  await project.turn('touch a');
  project.write({ '.env': SECRET });
  await project.turn({ '.env': SECRET });
  await project.turn('rm copy');
  await project.undo();

  expect(project.read('copy')).toBe(SECRET);
});

test('a file that the user protects later leaves the store with the next command', async () => {
  const machine = createMachine({ notes: SECRET });
  const project = protecting(machine);

  await project.turn('touch a');
  expect(holdsSecret(project.store.path())).toBe(true);

  await protecting(machine, ['notes']).turn('touch b');
  expect(holdsSecret(project.store.path())).toBe(false);
});

test('a turn that is still running keeps what it may need when another ends', async () => {
  const project = protecting(createMachine({ id_rsa: SECRET }));

  await project.turn(async () => {
    await (await project.start()).makeRoom();
    project.sh('rm id_rsa');
  });

  expect(readdirSync(project.project)).toEqual([]);
  expect(holdsSecret(project.store.path())).toBe(true);
});
