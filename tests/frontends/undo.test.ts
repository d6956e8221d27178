import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { expect, onTestFinished, test } from 'vitest';
import { serverFlags, shell } from '../support/calls.ts';
import { commandOf, createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { bash, COMMIT, treeOf } from '../workspace/checkpoints/project.ts';

async function startTurn(machine: ReturnType<typeof createMachine>, command: string, env = {}) {
  const server = await modelServer([{ calls: [shell(command)] }, { text: 'Done.' }, { text: 'Noted.' }]);

  return { server, ...machine.start(['-p', 'tidy up', '--yolo', ...serverFlags(server)], { env }) };
}

test('banana undo previews without --yes, and with it undoes from anywhere, with no model set up', async () => {
  const machine = createMachine({ f: 'one\n' });
  const { server, finished } = await startTurn(machine, 'rm f; touch g');

  await finished;

  expect(await machine.run(['undo'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Undo "tidy up"?\nThis will:\n  create f (+1 -0)\n  delete g'),
    stderr: expect.stringContaining('--yes'),
  });
  expect(readdirSync(machine.project)).toEqual(['g']);
  expect((await machine.run(['undo', '--yes', '--workspace', machine.home])).code).toBe(1);
  expect((await machine.run(['undo', '--yes', '--workspace', '../project'])).code).toBe(0);
  expect(readdirSync(machine.project)).toEqual(['f']);
  expect((await machine.run(['undo', '--yes'])).stdout).toContain('nothing to undo');

  await machine.run(['-p', 'and now?', '--resume']);
  expect(server.requests.at(-1)?.raw).toContain('The user undid');
});

test('--yes leaves a file in conflict alone, and exits 1', async () => {
  const machine = createMachine({ f: 'one\n' });

  await (await startTurn(machine, 'echo two > f; touch g')).finished;
  machine.write({ f: 'mine\n' });

  expect(await machine.run(['undo', '--yes'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('left alone'),
  });
  expect(treeOf(machine.project)).toEqual({ '/f': '100644 mine\n' });
});

test('in a terminal it asks, and a conflict can be overwritten', async () => {
  const machine = createMachine({ f: 'one\n' });

  await (await startTurn(machine, 'echo two > f')).finished;
  machine.write({ f: 'mine\n' });

  const [file, ...words] = commandOf();
  const terminal = spawn(file, [...words, 'undo'], { cwd: machine.project, env: machine.env });
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  let screen = '';

  onTestFinished(() => terminal.kill());
  terminal.onData((text) => {
    screen += text;
  });

  await expect.poll(() => screen).toContain('[y/N]');
  terminal.write('y\r');
  await expect.poll(() => screen).toContain('Number [1]');
  terminal.write('2\r');

  expect(await exited).toMatchObject({ exitCode: 0 });
  expect(machine.read('f')).toBe('one\n');
});

test('a running turn is refused; once killed it can be undone, and later edits are not taken for its work', async () => {
  const machine = createMachine({ f: 'one\n', mine: 'a\n' });
  const { child, finished } = await startTurn(machine, 'rm f; sleep 600');

  await expect.poll(() => existsSync(join(machine.project, 'f'))).toBe(false);
  expect((await machine.run(['undo', '--yes'])).stderr).toContain('A turn is running');

  child.kill('SIGKILL');
  await finished;

  await expect
    .poll(() => bash(machine, 'find ~/.local/share/banana-code/checkpoints -name ended'))
    .not.toBe('');
  machine.write({ mine: 'b\n' });

  const { stdout } = await machine.run(['undo', '--yes']);

  expect(stdout).toContain('mine: changed after the turn was cut short');
  expect([machine.read('f'), machine.read('mine')]).toEqual(['one\n', 'b\n']);
});

test.each(['rev-parse', 'check-ignore'])(
  'kill -9 at the %s of a checkpoint leaves every repository as it was, and the next turn can be undone',
  async (step) => {
    const machine = createMachine({ f: 'one\n', 'inner/g': 'one\n' });

    bash(
      machine,
      `(cd inner; git init -q; ${COMMIT}); git init -q; ${COMMIT}; echo stashed > f
      git -c user.name=a -c user.email=a@example.com stash -q; echo staged > f; git add f; mkdir ~/bin`,
    );

    // A git that dies at that step, and takes the program with it.
    const dying = `#!/bin/sh
      case "$*" in *${step}*) kill -9 $PPID $$;; esac
      exec '${bash(machine, 'command -v git').trim()}' "$@"\n`;
    const before = treeOf(machine.project);

    writeFileSync(join(machine.home, 'bin/git'), dying, { mode: 0o755 });

    const killed = await startTurn(machine, 'rm f', { PATH: `${machine.home}/bin:${machine.env.PATH}` });

    expect((await killed.finished).code).toBe(null);
    expect(treeOf(machine.project)).toEqual(before);

    await (await startTurn(machine, 'rm f inner/g')).finished;
    expect((await machine.run(['undo', '--yes'])).code).toBe(0);
    expect(treeOf(machine.project)).toEqual(before);
  },
);
