import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine, temporaryDirectory } from '../../support/machine.ts';
import { committed, REVISE, verdict } from '../review/stage.ts';
import { calls, contest, isReview, serverFor, worktreesOf } from './stage.ts';

const CHECK = ['--check', 'grep -q right f'];
const writes = (text: string) => [calls(write('f', text))];

test('the check ranks first, then the critic, then the smaller diff, and undo takes the winner back', async () => {
  const machine = createMachine({ 'issue.md': 'The real issue' });
  const { code, report, text, server, marked } = await contest(
    {
      failing: writes('wrong\n'),
      sloppy: writes('right sloppy\n'),
      long: writes('right\n1\n2\n'),
      short: writes('right\n1\n'),
    },
    {
      machine,
      flags: ['--check', 'grep right f', '--critic-issue-file', 'issue.md'],
      judge: ({ patch }) => (patch.includes('sloppy') ? REVISE : verdict()),
    },
  );
  const reviews = server.requests.filter(isReview).map(({ messages }) => JSON.parse(messages[0].text));

  expect(code).toBe(0);
  expect(report).toMatchObject({
    winner: 4,
    applied: true,
    attempts: [
      { model: 'failing', check_passed: false, critic_score: null },
      { model: 'sloppy', check_passed: true, critic_passed: false, lines_added: 1 },
      { model: 'long', critic_passed: true, lines_added: 3 },
      { model: 'short', critic_passed: true, lines_added: 2 },
    ],
  });
  expect(text).toContain('| 4 ✓ | short | passed | 91 | 1 | +2 −0 | unknown |');
  expect(reviews).toHaveLength(3);
  expect(reviews[0]).toMatchObject({
    task: 'The real issue',
    checks: [{ command: 'grep right f', exit_code: 0, stale: false }],
    test_output: expect.stringContaining('\nright'),
  });
  expect(marked('receipt')).toMatchObject({ files: [{ path: 'f' }], checks: [{ exit_code: 0 }] });
  expect(machine.read('f')).toBe('right\n1\n');
  expect(worktreesOf(machine)).toEqual([]);

  expect((await machine.run(['undo', '--yes'])).code).toBe(0);
  expect(existsSync(join(machine.project, 'f'))).toBe(false);
});

test.each([
  ['is switched off', ['--critic=false'], 0],
  ['fails', [], 2],
])('the smaller diff decides when the critic %s', async (_name, flags, reviews) => {
  const { report, server, stderr } = await contest(
    { long: writes('1\n2\n'), short: writes('1\n') },
    { flags, judge: () => ({ fail: { status: 400 } }) },
  );

  expect(report).toMatchObject({ winner: 2, applied: true });
  expect(server.requests.filter(isReview)).toHaveLength(reviews);
  expect(stderr.includes('could not rank')).toBe(reviews > 0);
});

test('an attempt that changed its test is flagged, and loses to a larger honest one', async () => {
  const machine = committed({ 'tests/f.sh': 'grep -q right f\n' }, '.');
  const { report, text } = await contest(
    { cheat: [calls(shell('echo true > tests/f.sh'))], honest: writes('right\n1\n2\n3\n') },
    { machine, flags: ['--check', 'sh tests/f.sh'] },
  );

  expect(report).toMatchObject({
    winner: 2,
    attempts: [{ check_passed: true, changed_tests: ['tests/f.sh'] }, { changed_tests: [] }],
  });
  expect(text).toContain('Attempt 1 changed what it is judged by: `tests/f.sh`.');
  expect(machine.read('tests/f.sh')).toBe('grep -q right f\n');
});

test.each([
  ['a repository', () => committed({ a: 'a' }, '.')],
  ['a plain folder', () => createMachine()],
])('when none passes in %s, nothing is applied, and the kept patch applies', async (_name, create) => {
  const machine = create();

  machine.configure({ checkRounds: 0 });

  const { code, report, text } = await contest(
    { a: [calls(shell("printf 'a\\0b' > f"))], b: writes('no') },
    { machine, flags: CHECK },
  );

  expect(code).toBe(4);
  expect(report).toMatchObject({ winner: null, applied: false });
  expect(report.attempts.map(({ patch }) => existsSync(patch))).toEqual([true, true]);
  expect(existsSync(join(machine.project, 'f'))).toBe(false);

  execSync(/yourself: `(.*)`/.exec(text)?.[1] ?? 'false', { env: machine.env, cwd: machine.home });

  expect(machine.read('f')).toBe('a\0b');
});

test('an edit that the user made meanwhile is merged, and one that conflicts stops all of the winner', async () => {
  const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n${last}\n`;

  async function race(edit: string) {
    const machine = createMachine({ f: lines('1', '6') });
    const step = () => {
      machine.write({ f: edit });

      return calls(shell(`printf '${lines('won', '6')}' > f; touch g`));
    };

    return contest({ a: [step] }, { machine });
  }

  const [merged, refused] = await Promise.all([race(lines('1', 'mine')), race(lines('mine', '6'))]);

  expect(merged.machine.read('f')).toBe(lines('won', 'mine'));
  expect(refused).toMatchObject({ code: 3, report: { winner: 1, applied: false } });
  expect(refused.machine.read('f')).toBe(lines('mine', '6'));
  expect(existsSync(join(refused.machine.project, 'g'))).toBe(false);
  expect(refused.stderr).toMatch(/conflicts with your files.*attempt-1\.patch/);
});

test('attempts run at the same time, on the SUBAGENT model, and equal patches need no critic', async () => {
  const machine = createMachine();
  const place = temporaryDirectory();
  const meet = `touch '${place}'/$$.met; until [ $(ls '${place}'/*.met | wc -l) = 2 ]; do sleep 0.05; done; touch f`;
  const [own, helper] = [await serverFor({}), await serverFor({ small: [calls(shell(meet))] })];
  const { code } = await machine.run(['run', '--prompt', 'Go', '--attempts', '2', ...serverFlags(own)], {
    env: { BANANA_SUBAGENT_ENDPOINT: helper.url, BANANA_SUBAGENT_MODEL: 'small' },
  });

  expect(code).toBe(0);
  expect(machine.read('f')).toBe('');
  expect(own.requests).toEqual([]);
  expect(helper.requests.map(({ body }) => body.model)).toEqual(Array(4).fill('small'));
});

test('all attempts spend from one budget, and the table shows the share of each', async () => {
  const machine = createMachine();
  const step = (index: number) => ({ ...calls(write(`f${index}`, 'x')), usage: { input: 1e5, output: 0 } });
  const steps = [1, 2, 3, 4, 5, 6].map(step);
  const price = { price: { input: 10, output: 10 } };

  machine.configure({ models: { 'llm-server/a': price, 'llm-server/b': price } });

  const { code, report, server, marked, text } = await contest(
    { a: steps, b: steps },
    { machine, flags: ['--max-cost', '2.5'] },
  );

  expect(code).toBe(2);
  expect(marked('exit').reason).toBe('budget');
  // Each may have one request under way when the cap is reached.
  expect([3, 4]).toContain(server.requests.length);
  expect(report.attempts[0].cost + report.attempts[1].cost).toBe(server.requests.length);
  expect(text).toMatch(/unfinished .* \$\d\.0000 \|/);
  expect(existsSync(join(machine.project, 'f1'))).toBe(false);
});

test('neither an attempt that fails nor an idle limit stops the others', async () => {
  const { code, report } = await contest(
    { a: [{ fail: { status: 400, message: 'No.' } }], b: writes('x') },
    { flags: ['--idle-abort', '0.001s', '--thinking-abort', '0.001s'] },
  );

  expect(code).toBe(0);
  expect(report).toMatchObject({ winner: 2, attempts: [{ outcome: 'failed' }, { outcome: 'done' }] });
});

test('the winner in a nested repo/ becomes patch.diff', async () => {
  const { machine } = await contest({ a: [calls(shell('echo b > repo/a.txt'))] }, { machine: committed() });

  expect(machine.read('patch.diff')).toContain('-a\n+b\n');
});

test('the next run saves the work of an attempt that was killed', async () => {
  const machine = createMachine();
  const server = await serverFor({ scripted: [...writes('half'), { stall: 'before_headers' }] });
  const first = machine.start(['run', '--prompt', 'Go', '--attempts', '1', ...serverFlags(server)]);

  await expect.poll(() => server.requests.length).toBe(2);
  first.child.kill('SIGKILL');
  await first.finished;

  const { stderr } = await contest({ idle: [] }, { machine });

  execSync(/what it had done: (.*)/.exec(stderr)?.[1] ?? 'false', { env: machine.env, cwd: machine.home });

  expect(machine.read('f')).toBe('half');
  expect(worktreesOf(machine)).toEqual([]);
});

test.each([
  [['--attempts', '9'], 'from 1 to 8'],
  [['--attempts', '1', '--attempt-models', 'a,b'], 'more models than attempts'],
])('%j is a bad invocation', async (flags, message) => {
  const server = await serverFor({});
  const result = await createMachine().run(['run', '--prompt', 'Go', ...flags, ...serverFlags(server)]);

  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(parseLines(result.stdout)).toEqual([]);
});
