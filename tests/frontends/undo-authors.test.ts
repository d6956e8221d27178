/** Whose changes undo and the receipt hold, in the built program. */
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, patch, serverFlags, shell } from '../support/calls.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { ScriptedCall } from '../support/model-server/index.ts';
import { bash, COMMIT } from '../workspace/checkpoints/project.ts';

type Machine = ReturnType<typeof createMachine>;

/** A function runs the moment that a request has arrived, before the next call is sent. */
async function startTurn(machine: Machine, steps: (ScriptedCall | (() => unknown))[], flags = ['--yolo']) {
  const server = await modelServer(async () => {
    for (let step = steps.shift(); step; step = steps.shift()) {
      if (typeof step !== 'function') {
        return { calls: [step] };
      }

      await step();
    }

    return { text: 'Done.' };
  });

  return machine.start(['run', '--prompt', 'Go.', ...flags, ...serverFlags(server)]);
}

async function runTurn(...args: Parameters<typeof startTurn>) {
  const { code, stdout, stderr } = await (await startTurn(...args)).finished;
  const marker = parseLines(stdout).find(({ data }) => data?.phase === 'receipt')?.data;

  return { code, output: stdout + stderr, receipt: marker?.receipt ?? marker };
}

const undo = (machine: Machine, ...flags: string[]) => machine.run(['undo', '--yes', ...flags]);

test("what the user edits, creates and deletes while the model thinks is not the turn's", async () => {
  const machine = createMachine({ 'notes.md': 'old\n', gone: 'g' });
  const { receipt } = await runTurn(machine, [
    shell('echo x > gen.txt'),
    () => bash(machine, 'echo mine >> notes.md; echo mine > mine.txt; rm gone'),
    shell('echo y >> gen.txt'),
    () => bash(machine, 'echo more >> mine.txt'),
  ]);

  expect(receipt).toMatchObject({ files: [{ path: 'gen.txt', added: 2 }], uncovered: [] });
  expect((await undo(machine)).code).toBe(0);
  expect(readdirSync(machine.project).sort()).toEqual(['mine.txt', 'notes.md']);
  expect([machine.read('notes.md'), machine.read('mine.txt')]).toEqual(['old\nmine\n', 'mine\nmore\n']);
});

test('two chats that patch one file during one turn each own only their part', async () => {
  const machine = createMachine({ 'README.md': 'one\ntwo\nthree\n' });
  let inner: Awaited<ReturnType<typeof runTurn>> | undefined;
  const outer = await runTurn(machine, [
    patch('README.md', 'one', 'ONE'),
    async () => {
      inner = await runTurn(machine, [patch('README.md', 'two', 'TWO')]);
    },
    patch('README.md', 'three', 'THREE'),
  ]);

  expect([outer.receipt.files, inner?.receipt.files]).toMatchObject([[{ added: 2 }], [{ added: 1 }]]);

  await undo(machine);
  expect(machine.read('README.md')).toBe('ONE\ntwo\nTHREE\n');

  await undo(machine);
  expect(machine.read('README.md')).toBe('one\ntwo\nthree\n');
});

test("another process's patch during a command is not that command's", async () => {
  const machine = createMachine({ f: 'one\n' });
  const waiting = runTurn(machine, [shell('touch begun; until [ -e ~/go ]; do sleep 0.05; done')]);

  await expect.poll(() => existsSync(join(machine.project, 'begun')), { timeout: 30_000 }).toBe(true);
  await runTurn(machine, [patch('f', 'one', 'theirs')]);
  writeFiles(machine.home, { go: '' });

  expect((await waiting).receipt.files).toMatchObject([{ path: 'begun' }]);
});

test('a small ignored file that a command deleted is listed and restored', async () => {
  const machine = createMachine({ '.gitignore': '*.db\n', 'dev.db': 'rows\n' });

  expect((await runTurn(machine, [shell('rm dev.db')])).receipt.files).toMatchObject([
    { path: 'dev.db', change: 'deleted' },
  ]);
  expect((await undo(machine)).code).toBe(0);
  expect(machine.read('dev.db')).toBe('rows\n');
});

test.each([
  ['git clean -fdX', 'dist/ (an ignored folder'],
  ['rm ~/outside', 'outside (outside the workspace)'],
  ['rm -rf .git', ".git (git's own data)"],
])('undo stops at a turn of only `%s`, and says what it cannot restore', async (command, lost) => {
  const machine = createMachine({ '.gitignore': 'dist/\n', 'dist/app.js': 'built', f: 'bad\n' });

  bash(machine, `git init -q; ${COMMIT}; touch ~/outside`);
  await runTurn(machine, [patch('f', 'bad', 'good')]);

  expect((await runTurn(machine, [shell(command)])).receipt.uncovered).toEqual([
    expect.stringContaining(lost),
  ]);

  const { code, stdout } = await undo(machine);

  expect([code, machine.read('f')]).toEqual([1, 'good\n']);
  expect(stdout.split('Not restored:')[1]).toContain(lost);

  await undo(machine);
  expect(machine.read('f')).toBe('bad\n');
});

test('from a folder of a repository, what a command discards beside that folder is restored', async () => {
  const machine = createMachine({ 'pkg/a': 'a\n', 'lib/b': 'committed\n' });
  const workspace = ['--workspace', join(machine.project, 'pkg')];

  bash(machine, `git init -q; ${COMMIT}; echo uncommitted > lib/b`);

  const { receipt } = await runTurn(machine, [shell('git checkout -- ../lib')], ['--yolo', ...workspace]);

  expect(receipt.files).toEqual([{ path: '../lib/b', change: 'modified', added: 1, removed: 1 }]);
  expect((await undo(machine, ...workspace)).code).toBe(0);
  expect(machine.read('lib/b')).toBe('uncommitted\n');
});

test.each([
  ['stops first', [], {}, 3],
  ['goes on under --yolo', ['--yolo'], {}, 0],
  ['goes on with allowWithoutUndo', [], { allowWithoutUndo: true }, 0],
])(
  'with an unusable data directory, a run that would delete %s',
  async (_name, flags, settings, exitCode) => {
    const machine = createMachine({ 'draft.txt': 'd' });

    machine.configure({ ...settings, permissions: { allow: ['rm'] } });
    writeFiles(machine.home, { '.local/share/banana-code': 'in the way' });

    const { code, output } = await runTurn(machine, [shell('rm draft.txt')], flags);

    expect(output).toContain('Cannot use the checkpoints');
    expect([code, existsSync(join(machine.project, 'draft.txt'))]).toEqual([exitCode, exitCode !== 0]);
  },
);

test("a hook's reformatting is the turn's, and the user's edit after it is not", async () => {
  const machine = createMachine({ f: 'one\n', other: 'a\n', mine: 'a\n' });

  machine.configure({
    hooks: { afterTool: [{ matcher: 'patch_file', command: 'echo tidy | tee -a f >> other' }] },
  });

  const { receipt } = await runTurn(machine, [
    patch('f', 'one', 'ONE'),
    () => machine.write({ mine: 'b\n' }),
  ]);

  expect(receipt.files).toMatchObject([{ path: 'f', added: 2 }, { path: 'other' }]);

  await undo(machine);
  expect(['f', 'other', 'mine'].map(machine.read)).toEqual(['one\n', 'a\n', 'b\n']);
});

test('after a kill while the model thinks, nothing that the user did before or since is undone', async () => {
  const machine = createMachine({ mine: 'a', gone: 'g' });
  const turn = await startTurn(machine, [
    shell('touch made'),
    () => machine.write({ mine: 'b' }),
    () => turn.child.kill('SIGKILL'),
  ]);

  await turn.finished;
  rmSync(join(machine.project, 'gone'));

  expect((await undo(machine)).code).toBe(0);
  expect([readdirSync(machine.project), machine.read('mine')]).toEqual([['mine'], 'b']);
});

test.runIf(process.platform === 'linux')(
  'under --worktree with no sandbox, what a script does to the real checkout is named and restored',
  async () => {
    const machine = createMachine({ a: 'mine\n' });
    const bin = join(machine.home, 'bin');

    writeFiles(bin, { bwrap: '#!/bin/sh\nexit 1\n' });
    chmodSync(join(bin, 'bwrap'), 0o755);
    machine.env.PATH = `${bin}:${machine.env.PATH}`;
    machine.write({ 'build.sh': `echo lost > '${machine.project}/a'` });

    const { receipt } = await runTurn(machine, [shell('sh build.sh')], ['--yolo', '--worktree']);

    expect(receipt.uncovered).toEqual([expect.stringMatching(/^a \(in your own checkout/)]);
    expect((await undo(machine)).code).toBe(0);
    expect(machine.read('a')).toBe('mine\n');
  },
);
