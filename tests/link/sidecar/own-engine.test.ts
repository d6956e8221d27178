/** Our client against our engine. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, patch, read, serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { isRunning } from '../../support/processes.ts';
import { coreWrapper } from '../../support/stdio.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';

const DONE = { text: 'All done.' };
const HOSTED = ['--host-llm', '--host-shell'];

async function run(script: Script, flags: string[], machine = createMachine(), engineFlags = HOSTED) {
  const server = await modelServer(script);
  const env = { BANYA_CORE_BIN: coreWrapper(machine, engineFlags) };
  const result = await machine.run(['run', '--prompt', 'go', ...serverFlags(server), ...flags], { env });
  const lines = parseLines(result.stdout);
  const dataOf = (kind: string) =>
    lines.filter(({ type, data }) => (data?.phase ?? type) === kind).map(({ data }) => data);

  return { ...result, machine, server, lines, dataOf };
}

test.each([[HOSTED], [[]]])(
  'run reads, edits and checks a file through banana core %j',
  async (engineFlags) => {
    const { code, machine, lines, dataOf, server } = await run(
      [
        { calls: [read('sum.js')] },
        { calls: [patch('sum.js', '2 - 3', '2 + 3'), shell('node sum.js')] },
        DONE,
      ],
      [],
      createMachine({ 'sum.js': 'console.log(2 - 3);\n' }),
      engineFlags,
    );

    expect(code).toBe(0);
    expect(machine.read('sum.js')).toBe('console.log(2 + 3);\n');
    expect(dataOf('tool_call_done')[2].result).toMatch(/^Exit code 0\s+5\b/);
    expect(
      dataOf('content_delta')
        .map(({ content }) => content)
        .join(''),
    ).toBe(DONE.text);
    expect(dataOf('receipt')).toMatchObject([
      { files: [{ path: 'sum.js', change: 'modified' }], cost: null },
    ]);
    expect(lines.at(-1).data).toMatchObject({ phase: 'exit', reason: 'done' });
    expect(server.requests).toHaveLength(3);
  },
);

test('a denial and a failure of our model reach run as they would with no sidecar', async () => {
  const { code, machine, dataOf } = await run(
    [{ calls: [shell('touch made')] }, { fail: { status: 401 } }],
    ['--auto-approve=false'],
  );

  expect(code).toBe(3);
  expect(dataOf('error')).toMatchObject([{ code: 'auth' }]);
  expect(existsSync(join(machine.project, 'made'))).toBe(false);
});

test('--max-cost holds for the calls that we host', async () => {
  const machine = createMachine({ 'a.txt': '' });

  machine.configure({ models: { 'llm-server/scripted': { price: { input: 1, output: 1 } } } });

  const costly = { calls: [read('a.txt')], usage: { output: 1_000_000 } };
  const { code, server, dataOf } = await run([costly, DONE], ['--max-cost', '0.5'], machine);

  expect(code).toBe(2);
  expect(dataOf('exit')).toMatchObject([{ reason: 'budget' }]);
  expect(server.requests).toHaveLength(1);
});

test('a signal ends the turn and the command that we run for the engine', async () => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [shell('echo $$ > pid; sleep 60')] }]);
  const flags = ['--sidecar', coreWrapper(machine, HOSTED), ...serverFlags(server)];
  const { child, finished } = machine.start(['run', '--prompt', 'go', ...flags]);

  await expect.poll(() => existsSync(join(machine.project, 'pid')) && machine.read('pid')).toMatch(/\n/);
  child.kill('SIGINT');

  expect((await finished).code).toBe(130);
  expect(isRunning(Number(machine.read('pid')))).toBe(false);
});

test("in a repo/ workspace the engine is nudged and reviewed, and the critic's @ names no file", async () => {
  const machine = createMachine({ 'repo/a.txt': 'old\n', 'private.txt': 'kept to itself' });
  const scores = { correctness: 1, completeness: 1, code_quality: 1, best_practices: 1 };
  const verdict = {
    text: JSON.stringify({ ok: false, summary: 'See @private.txt now', scores, issues: [] }),
  };
  const git = (...words: string[]) =>
    execFileSync('git', words, { cwd: join(machine.project, 'repo'), env: machine.env });

  git('init', '-q', '-b', 'main');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');

  const { code, dataOf, server } = await run(
    [DONE, { calls: [write('repo/b.txt', 'new\n')] }, DONE, verdict, DONE, verdict],
    ['--critic', '--critic-max-rounds', '2'],
    machine,
  );

  expect(code).toBe(0);
  expect(dataOf('nudge')).toHaveLength(1);
  expect(dataOf('critic')).toMatchObject([{ round: 1 }, { round: 2 }]);
  expect(machine.read('patch.diff')).toContain('+new');
  expect(server.requests[4].raw).toContain('@private.txt');
  expect(server.requests[4].raw).not.toContain('kept to itself');
});

test('the chat asks for approval, is interrupted, and resumes from the engine', async () => {
  const machine = createMachine();
  const server = await modelServer([
    { calls: [write('a.txt', 'fresh words')] },
    DONE,
    { stall: 'before_headers' },
    { text: 'Back again.' },
  ]);
  const flags = ['--sidecar', coreWrapper(machine, HOSTED), ...serverFlags(server)];
  const terminal = startTerminal(machine, flags);

  await terminal.waitFor('MODE');
  terminal.send('first request');
  await terminal.waitFor('or a letter');
  expect(terminal.text()).toContain('fresh words');
  terminal.type('y');
  await terminal.waitFor(DONE.text);
  expect(machine.read('a.txt')).toBe('fresh words');

  terminal.send('wait');
  await expect.poll(() => server.requests).toHaveLength(3);
  terminal.type(KEYS.escape);
  await terminal.waitFor('Interrupted.');
  await expect.poll(() => server.requests[2].abandoned).toBe(true);
  terminal.send('/undo');
  await terminal.waitFor('no command /undo with an external engine');
  terminal.send('/exit');
  expect(await terminal.exit()).toEqual({ code: 0, restored: true });

  const later = startTerminal(machine, [...flags, '--resume']);

  await later.waitFor(/first request.*All done.*MODE/s);
  later.send('/ask more');
  await later.waitFor('Back again.');
  expect(server.requests[3].raw).toContain('first request');
  expect(server.requests[3].toolNames).not.toContain('write_file');
  later.send('/clear');
  later.send('/chats');
  await later.waitFor(/Saved chats.*first request/s);
});
