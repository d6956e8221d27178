import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { parseArguments } from '../../src/cli/arguments.ts';
import { createMachine, PROGRAM } from '../support/machine.ts';

const parse = (...argv: string[]) => parseArguments('banana', '0', argv);

test('run has the documented defaults', async () => {
  expect((await parse('run')).flags).toMatchObject({
    timeout: 600_000,
    idleAbort: 180_000,
    thinkingAbort: 300_000,
    autoApprove: true,
  });
});

test.each([
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['1.5m', 90_000],
  ['250ms', 250],
  ['0', 0],
])('the duration %s is %i ms', async (text, timeout) => {
  expect((await parse('run', `--timeout=${text}`)).flags).toMatchObject({ timeout });
});

test("booleans take =false, and Banya's critic flags are accepted", async () => {
  const { flags } = await parse(
    'run',
    '--auto-approve=false',
    '--critic',
    '--no-patch-nudge=false',
    '--critic-max-rounds',
    '2',
  );

  expect(flags).toMatchObject({ autoApprove: false, critic: true });
});

test('shared flags work on either side of a subcommand, and a prompt may look like a flag', async () => {
  expect(await parse('--llm-url', 'u', 'run', '--llm-model', 'm', '--prompt', '--yolo')).toMatchObject({
    command: 'run',
    flags: { llmUrl: 'u', llmModel: 'm', prompt: '--yolo' },
  });
});

test('the text of -p may come after other flags, and may be the name of a command', async () => {
  expect(await parse('-p', '--yolo', 'fix it')).toMatchObject({
    command: 'print',
    text: 'fix it',
    flags: { yolo: true },
  });
  expect(await parse('-p', 'version')).toMatchObject({ command: 'print', text: 'version' });
});

test.each([
  [['--nope'], /unknown option/],
  [['fix the bug'], /unknown command.*-p/],
  [['--theme', 'blue'], /dark, light/],
  [['run', '--timeout', '90'], /like 90s/],
  [['run', '--timeout', '999h'], /longest duration/],
  [['run', '--auto-approve=maybe'], /true or false/],
  [['run'], /--prompt or --prompt-file/],
  [['run', '--prompt-file', 'absent.txt'], /absent\.txt.*no such file/],
  [['run', '--prompt', 'x', '--workspace', 'absent'], /Cannot work in .*absent: it does not exist/],
  [[], /needs a terminal/],
])('%j exits 1 and names the cause', async (argv, message) => {
  expect(await createMachine().run(argv)).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test.each(['', 'run', 'config', 'version'])('"banana %s --help" prints its usage', async (command) => {
  const { code, stdout } = await createMachine().run([command, '--help'].filter(Boolean));

  expect(code).toBe(0);
  expect(stdout).toContain(`Usage: banana ${command}`);
});

test('both names print the version', async () => {
  const machine = createMachine();
  const program = PROGRAM.replace('banana.js', 'banya.js');

  expect((await machine.run(['--version'])).stdout).toBe(`banana ${manifest.version}\n`);
  expect((await machine.run(['version'], { program })).stdout).toBe(`banya ${manifest.version}\n`);
});

test.each([
  [['--api', '0', '--worktree'], '--worktree'],
  [['core', '--sidecar', 'other'], '--sidecar'],
  [['acp', '--worktree'], '--worktree'],
])('a server refuses a flag that it would ignore: %j', async (args, flag) => {
  expect(await createMachine().run(args)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(`${flag} is for the chat`),
  });
});
