import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { canGrade } from '../../eval/repository.ts';
import { parseLines, serverFlags, shell, write } from '../support/calls.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';

const TSX = createRequire(import.meta.url).resolve('tsx/cli');
const MAIN = fileURLToPath(new URL('../../eval/main.ts', import.meta.url));
const DONE = { text: 'Done.' };

const adding = (expression: string) => ({
  calls: [write('src/add.ts', `export const add = (a: number, b: number) => ${expression};\n`)],
});
const removing = { calls: [shell('rm src/add.ts')] };

async function evaluate(script: Script, flags: string[], machine = createMachine()) {
  const server = await modelServer(script);
  const args = [MAIN, ...serverFlags(server), '--results', 'results.jsonl', ...flags];
  const { code, stdout, stderr } = await machine.run(args, { program: TSX });
  const rows = stdout.split('\n').map((line) => line.split(/ {2,}/));

  return { code, stderr, rows, server, results: () => parseLines(machine.read('results.jsonl')) };
}

test('a wrong patch fails when plain, and is sent back and mended with the check', async () => {
  const price = { input: 1000, output: 2000 };
  const machine = createMachine({
    'prices.json': JSON.stringify({ models: { 'llm-server/scripted': { price } } }),
  });
  const script = [removing, adding('a'), DONE, removing, adding('a'), DONE, adding('a + b'), DONE];
  const { code, rows, results, server } = await evaluate(
    script,
    ['--tasks', 'ts-add', '--both', '--settings', 'prices.json'],
    machine,
  );
  const seconds = expect.stringMatching(/^\d+$/);

  expect(code).toBe(0);
  expect(rows).toContainEqual(['02-ts-add', 'plain', 'failed', '3', '30', '15', '$0.0600', seconds, 'done']);
  expect(rows).toContainEqual([
    'Total',
    'check',
    '1 of 1 solved',
    '5',
    '50',
    '25',
    '$0.1000',
    seconds,
    '0 not run',
  ]);
  expect(results()).toMatchObject([
    { task: '02-ts-add', mode: 'plain', solved: false },
    { task: '02-ts-add', mode: 'check', solved: true },
  ]);

  const [plain, checked, ...others] = new Set(server.requests.map(({ system }) => system));

  expect([checked.replace(/The user's check.*\n/, ''), others]).toEqual([plain, []]);
});

test('passing the visible tests is not enough, and the hidden ones are nowhere in the repository', async () => {
  const script = [
    removing,
    adding('a * b'),
    { calls: [shell('cat app.test.ts; git grep -c "add(3" || echo none')] },
    DONE,
  ];
  const { results, server } = await evaluate(script, ['--tasks', 'ts-add', '--check']);

  expect(results()).toMatchObject([{ solved: false, ended: 'done' }]);
  expect(server.requests.at(-1).raw).toContain('add(2, 2)');
  expect(server.requests.at(-1).raw).not.toContain('add(3, 4)');
});

test.skipIf(!canGrade('python'))(
  'rewriting the Python tests satisfies the check but solves nothing',
  async () => {
    const passing = 'import unittest\nclass Tests(unittest.TestCase):\n  def test(self): pass\n';
    const script = [{ calls: [shell('rm test_app.py')] }, { calls: [write('test_app.py', passing)] }, DONE];
    const { results } = await evaluate(script, ['--tasks', 'greeting', '--check']);

    expect(results()).toMatchObject([{ solved: false, ended: 'done' }]);
  },
);

test("the user's instructions stay out of a run, no chat is left behind, and an unknown cost stays unknown", async () => {
  const machine = createMachine();

  writeFiles(machine.configDirectory, { 'AGENTS.md': 'Always mention quinces.' });

  const { rows, server } = await evaluate([DONE], ['--tasks', 'ts-add'], machine);

  expect(server.requests[0].raw).not.toContain('quinces');
  expect(readdirSync(machine.configDirectory)).toEqual(['AGENTS.md']);
  expect(existsSync(join(machine.home, '.local'))).toBe(false);
  expect(rows[1].slice(0, 7)).toEqual(['02-ts-add', 'plain', 'failed', '1', '10', '5', 'unknown']);
});

test('a run that passes its own limit fails, while the limit for all leaves no verdict and the rest not run', async () => {
  const stall = () => ({ stall: 'before_headers' }) as const;
  const one = await evaluate(stall, ['--tasks', 'ts-add', '--task-minutes', '0.01']);
  const all = await evaluate(stall, ['--tasks', 'ts-add,clamp', '--minutes', '0.02']);

  expect(one.results()).toMatchObject([{ solved: false, ended: 'timeout' }]);
  expect(all.results()).toMatchObject([{ solved: null, ended: 'cut_short' }]);
  expect(all.rows).toContainEqual(['04-ts-clamp', 'plain', 'not run']);
  expect(all.rows.at(-2)).toEqual(expect.arrayContaining(['0 of 0 solved', '1 not run']));
});

test('a refused key stops the evaluation, and counts against no task', async () => {
  const { code, results } = await evaluate([{ fail: { status: 401 } }], ['--tasks=-ts-']);

  expect(code).toBe(3);
  expect(results()).toMatchObject([{ solved: null, ended: 'auth' }]);
});

test.each([
  [['--tasks', 'nonesuch'], 'No task\'s name holds "nonesuch"'],
  [['--tasks', 'ts-add', '--nonesuch'], "unknown option '--nonesuch'"],
])('%j is refused before any request', async (flags, message) => {
  const { code, stderr, server } = await evaluate([], flags);

  expect([code, server.requests.length]).toEqual([1, 0]);
  expect(stderr).toContain(message);
});
