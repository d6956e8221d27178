import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { temporaryName } from '../../../src/platform/temporary-files.ts';
import { readHistory } from '../../../src/workspace/checkpoints/restoring.ts';
import { patch, serverFlags, shell } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';
import { bash, createProject, treeOf } from './project.ts';

type Machine = ReturnType<typeof createMachine>;

const DONE = { text: 'Done.' };

/** Variables that make the program kill itself just before `method` is first called on a matching path. */
function dyingAt(machine: Machine, method: string, path: RegExp) {
  writeFiles(machine.home, {
    'die.cjs': `
      const fs = require('node:fs');
      const original = fs.${method};
      fs.${method} = (...args) => ${path}.test(args[0]) ? process.kill(process.pid, 'SIGKILL') : original(...args);`,
  });

  return { env: { NODE_OPTIONS: `--require "${join(machine.home, 'die.cjs')}"` } };
}

async function runTurn(machine: Machine, calls: Reply['calls'], options = {}) {
  const server = await modelServer([{ calls }, DONE]);

  return machine.run(['run', '--yolo', '--prompt', 'Go.', ...serverFlags(server)], options);
}

test('the temporary file of a killed write goes when the store is next used, and a living one stays', async () => {
  const machine = createMachine({ 'src/a': 'old' });
  const folder = join(machine.project, 'src');

  await runTurn(machine, [patch('src/a', 'old', 'new')], dyingAt(machine, 'renameSync', /\.banana-.*\.tmp$/));
  expect(readdirSync(folder)).toHaveLength(2);

  const living = temporaryName();

  writeFiles(folder, { [living]: '' });
  await machine.run(['undo', '--yes']);

  expect(readdirSync(folder).sort()).toEqual([living, 'a']);
  expect(machine.read('src/a')).toBe('old');
});

test.each([
  ['a folder is gone and its link is not back', 'symlinkSync', /./],
  ['a file is not yet renamed into place', 'renameSync', /\.banana-.*\.tmp$/],
  ['a folder does not have its mode yet', 'chmodSync', /old$/],
])('an undo that is killed while %s is finished by the next, and can be redone', async (_, method, path) => {
  const machine = createMachine({ 'old/a': 'kept' });

  bash(machine, 'chmod 750 old; ln -s old link');

  const before = treeOf(machine.project);

  await runTurn(machine, [shell('rm -r old link; mkdir link; echo b > link/b')]);

  const after = treeOf(machine.project);

  expect((await machine.run(['undo', '--yes'], dyingAt(machine, method, path))).code).toBeNull();
  expect((await machine.run(['undo', '--yes'])).code).toBe(0);
  expect(treeOf(machine.project)).toEqual(before);

  const chat = await openChat(machine, await modelServer([]), { resume: true, answer: () => true });

  await chat.command('/redo');
  expect(treeOf(machine.project)).toEqual(after);
});

test('a change whose checkpoint finds no room is not made, and the chat goes on once there is room', async () => {
  const machine = createMachine({ a: 'old' });
  const bin = join(machine.home, 'bin');
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const server = await modelServer([
    { calls: [patch('a', 'old', 'new')] },
    { calls: [patch('a', 'old', 'new')] },
    DONE,
  ]);

  // Git names the cause first, and what it gave up on last.
  writeFiles(bin, { git: '#!/bin/sh\necho "error: No space left on device\nfatal: gave up" >&2; exit 128' });
  chmodSync(join(bin, 'git'), 0o755);

  const chat = await openChat(machine, server, { yolo: true, env: { PATH: `${bin}:${machine.env.PATH}` } });

  expect(await chat.send('one')).toMatchObject({
    failure: { code: 'storage', message: expect.stringContaining('the disk is full') },
  });
  expect(machine.read('a')).toBe('old');

  writeFiles(bin, { git: `#!/bin/sh\nexec '${git}' "$@"` });

  expect(await chat.send('two')).toMatchObject({ outcome: 'done' });
  expect(machine.read('a')).toBe('new');
});

test('a turn that could not be closed for lack of room can be undone once there is room', async () => {
  const project = createProject({ a: 'old' });
  const recording = await project.start();
  const save = project.store.write.bind(project.store);

  await project.call(recording, 'echo new > a');

  const full = vi.spyOn(project.store, 'write').mockImplementation((value, ...parts) => {
    if (parts[0] === 'turns') {
      throw new Error('ENOSPC: no space left on device, write');
    }

    save(value, ...parts);
  });

  await expect(recording.finish()).rejects.toThrow('ENOSPC');
  await expect(readHistory(project.store)).rejects.toThrow('ENOSPC');
  full.mockRestore();
  await project.undo();

  expect(project.read('a')).toBe('old');
});

test('a store whose making was cut short is made again', async () => {
  const project = createProject({ a: 'old' });

  writeFiles(project.store.path('git'), { HEAD: '' });
  await project.turn({ a: 'new' });
  await project.undo();

  expect(project.read('a')).toBe('old');
});

test('an undo that cannot leave its note for the model succeeds, and says so', async () => {
  const machine = createMachine({ a: 'old' });

  await runTurn(machine, [patch('a', 'old', 'new')]);
  writeFiles(machine.home, { '.local/share/banana-code/checkpoints/notes': 'in the way' });

  expect(await machine.run(['undo', '--yes'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('The model could not be told'),
    stderr: '',
  });
  expect(machine.read('a')).toBe('old');
});

test('a chat whose file was left empty gets its header when it is resumed', async () => {
  const machine = createMachine();

  writeFiles(machine.configDirectory, { 'chats/empty.jsonl': '' });

  const chat = await openChat(machine, await modelServer([DONE]), { resume: 'empty' });

  await chat.send('Hello.');

  expect(readFileSync(join(machine.configDirectory, 'chats/empty.jsonl'), 'utf8')).toMatch(
    /^\{"type":"header","version":1,"id":"empty"/,
  );
});

test('a copy of a chat in use that finds no room leaves nothing to be resumed in its place', async () => {
  const machine = createMachine();
  const chats = join(machine.configDirectory, 'chats');
  const server = await modelServer([DONE]);
  const chat = await openChat(machine, server);

  await chat.send('Hello.');

  const logs = () => readdirSync(chats).filter((name) => name !== '.index');
  const before = logs();

  writeFiles(machine.home, {
    'full.cjs': `
      const fs = require('node:fs');
      const original = fs.writeFileSync;
      fs.writeFileSync = (file, data, options) => {
        if (!data.includes('forkedFrom')) return original(file, data, options);
        original(file, data.slice(0, 200), options);
        throw new Error('ENOSPC: no space left on device, write');
      };`,
  });

  const { code, stdout, stderr } = await machine.run(
    ['run', '--resume', '--prompt', 'Go.', ...serverFlags(server)],
    { env: { NODE_OPTIONS: `--require "${join(machine.home, 'full.cjs')}"` } },
  );

  expect(code).toBe(3);
  expect(stdout + stderr).toContain('no space left');
  expect(logs()).toEqual(before);
});
