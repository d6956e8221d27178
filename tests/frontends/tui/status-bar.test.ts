import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { serverFlags, write } from '../../support/calls.ts';
import { createMachine, PROGRAM } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { startTerminal } from '../../support/terminal.ts';
import { idleAfter, runs, TAKES_KEYS } from './open-chat.ts';

const MODELS = { 'llm-server/scripted': { contextWindow: 100_000, price: { input: 1, output: 1 } } };
const HELLO = { text: 'Hello.', usage: { input: 50_000, output: 0 } };

async function openOnBranch(script: Script, { args = [] as string[], config = {}, program = PROGRAM } = {}) {
  const machine = createMachine();
  const git = (...words: string[]) => execFileSync('git', words, { cwd: machine.project, env: machine.env });

  git('init', '-q', '-b', 'trunk');
  machine.configure({ models: MODELS, ...config });

  const terminal = startTerminal(machine, [...serverFlags(await modelServer(script)), ...args], {
    columns: 200,
    env: { NO_COLOR: '1' },
    program,
  });
  const bar = () => terminal.text().match(/^.*MODE.*$/m)?.[0];

  await expect.poll(bar).toContain('trunk');

  return { terminal, bar, git };
}

test('the bar has the branch, the permissions, the share of context and the cost, and no id, clock or connection', async () => {
  const { terminal, bar } = await openOnBranch([HELLO]);

  expect(bar()).toMatch(/project │ trunk │ llm-server │ scripted │ AGENT MODE │ asks first$/);
  terminal.send('hi');
  await terminal.waitFor(idleAfter('Hello.'));

  expect(bar()).toMatch(
    /project │ trunk │ llm-server │ scripted │ AGENT MODE │ asks first │ context 50% │ \$0\.0500$/,
  );
  expect(terminal.text()).toContain('Enter send · Shift+Tab mode · /help\n');

  terminal.resize(65, 30);
  await expect.poll(bar).toBe('  trunk │ AGENT MODE │ asks first │ context 50% │ $0.0500');
});

test('as banya the bar has every segment in a wide window, and keeps the mode and YOLO in a narrow one', async () => {
  const { terminal, bar } = await openOnBranch([HELLO], {
    args: ['--yolo'],
    config: { showTokenCount: true },
    program: PROGRAM.replace('banana.js', 'banya.js'),
  });

  expect(bar()).toContain('○ ready');
  terminal.send('hi');
  await terminal.waitFor(idleAfter('Hello.'));

  expect(bar()).toMatch(
    /project │ trunk │ ● connected │ \S{8} │ llm-server │ scripted │ AGENT MODE │ YOLO │ 50k tokens 50% │ \$0\.0500 │ \d\d:\d\d$/,
  );
  expect(terminal.text()).toMatch(/Enter send .* Ctrl\+T debug · \/settings · \/clear · \/quit/);
  expect(terminal.output()).not.toMatch(/\[[34]8;/);

  terminal.resize(24, 30);
  await expect.poll(bar).toBe('  AGENT MODE │ YOLO');
});

test('the branch follows a switch by the model, and one made in another window', async () => {
  const { terminal, bar, git } = await openOnBranch([runs('git switch -qc 고침'), HELLO], {
    args: ['--yolo'],
  });

  terminal.send('go');
  await expect.poll(bar).toContain('│ 고침 │');
  await terminal.waitFor(idleAfter('Hello.'));
  git('switch', '-qc', 'elsewhere');

  const typeAndLook = () => {
    terminal.type('x');

    return bar();
  };

  await expect.poll(typeAndLook, { interval: 200 }).toContain('│ elsewhere │');
});

test('the permissions follow a grant during the turn, Guard and YOLO', async () => {
  const { terminal, bar } = await openOnBranch([{ calls: [write('a', 'b')] }, { stall: 'before_headers' }]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('a');
  await expect.poll(bar).toContain('MODE │ edits allowed │');
  terminal.send('/yolo');
  await expect.poll(bar).toContain('MODE │ YOLO │');

  expect((await openOnBranch([], { config: { useBananaGuard: true } })).bar()).toMatch(/MODE │ Guard$/);
});
