import { spawnSync } from 'node:child_process';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { expect, onTestFinished, test } from 'vitest';
import { parseArguments } from '../../src/cli/arguments.ts';
import { completionsFor } from '../../src/cli/completion/candidates.ts';
import { commandOf, createMachine } from '../support/machine.ts';
import { writeProgram } from '../support/stdio.ts';

const SHELLS = {
  bash: ['--norc', 'PS1="> "; eval "$(banana completion bash)"'],
  'bash without compopt': ['--norc', 'PS1="> "; enable -n compopt; eval "$(banana completion bash)"'],
  zsh: ['-f', 'PS1="> "; autoload -U compinit; compinit -u; eval "$(banana completion zsh)"'],
  fish: [
    '--no-config',
    'function fish_prompt; echo -n "> "; end; set fish_autosuggestion_enabled 0; banana completion fish | source',
  ],
};

/** What is typed before Tab, and the line after it. */
const LINES = [
  ['mcp rem', 'mcp remove'],
  ['run --prompt-type pl', 'run --prompt-type plan'],
  ['--theme=li', '--theme=light'],
  ['run --prompt-file my', 'run --prompt-file my\\ task.txt'],
  ['undo --workspace=s', 'undo --workspace=src/'],
];

async function offered(line: string) {
  const { grammar, words } = await parseArguments('banana', '0', ['__complete', ...line.split(' ')]);

  return completionsFor(grammar, words).replace(/\t.*/g, '').trim().split('\n').join(' ');
}

test.each([
  ['co', 'words core config completion'],
  ['help mo', 'words models'],
  ['completion ', 'words bash zsh fish'],
  ['--yolo mcp add --tr', 'words --transport'],
  ['mcp add -t s', 'words stdio sse'],
  ['--model run --prompt-f', 'words'],
  ['--resume --yo', 'words --yolo'],
  ['run --critic=f', 'words false'],
  ['run --prompt-file = ', 'file'],
  ['run --prompt ', 'words'],
  ['nonsense ', 'words'],
])('"%s" is completed from the grammar', async (line, expected) => {
  expect(await offered(line)).toBe(expected);
});

test('an unknown shell is refused, naming the known ones', async () => {
  expect(await createMachine().run(['completion', 'tcsh'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('bash, zsh, fish'),
  });
});

for (const [name, [flag, setUp]] of Object.entries(SHELLS)) {
  const [program] = name.split(' ');
  const isMissing = spawnSync(program, ['--version']).error !== undefined;

  test.skipIf(isMissing)(`Tab in ${name} completes commands, choices, files and folders`, async () => {
    const machine = createMachine({ 'my task.txt': '', 'setup.py': '', 'src/a.js': '' });
    const env = { ...machine.env, PATH: `${machine.home}:${machine.env.PATH}`, TERM: 'xterm' };
    const screen = new xterm.Terminal({ cols: 200, allowProposedApi: true });
    const shell = spawn(program, [flag], { cols: 200, cwd: machine.project, env });
    const { active } = screen.buffer;
    const line = () =>
      active
        .getLine(active.baseY + active.cursorY)
        ?.translateToString()
        .trim();

    onTestFinished(() => shell.kill('SIGKILL'));
    writeProgram(machine, 'banana', `#!/bin/sh\nexec '${commandOf().join("' '")}' "$@"\n`);
    shell.onData((data) => screen.write(data));
    screen.onData((reply) => shell.write(reply));
    await expect.poll(line).not.toBe('');
    shell.write(`${setUp}\r`);

    for (const [typed, completed] of LINES) {
      await expect.poll(line).toBe('>');
      shell.write(`banana ${typed}\t`);
      await expect.poll(line).toBe(`> banana ${completed}`);
      shell.write('\x15');
    }
  });
}
