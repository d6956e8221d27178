import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseRequest } from '../../../src/features/attempts/request.ts';
import { sayInEnglish } from '../../../src/i18n/language.ts';
import { serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { startTerminal } from '../../support/terminal.ts';
import { REVISE } from '../review/stage.ts';
import { calls, contest, serverFor } from './stage.ts';

const TWO = { a: [calls(write('f', 'right\n'))], b: [calls(write('f', 'right\ntoo\n'))] };
const OBJECTION = JSON.parse(REVISE.text).summary;

test.each([
  ['2 --check "pytest" Mend it', { count: 2, check: 'pytest' }, 'Mend it'],
  [
    `--check='npm test | tail' --models a,b 4 Mend`,
    { count: 4, check: 'npm test | tail', models: ['a', 'b'] },
    'Mend',
  ],
  ['--check “npm test” Mend', { count: 3, check: 'npm test' }, 'Mend'],
  ['--check "pytest -k \\"a b\\"" 2 3 bugs', { count: 2, check: 'pytest -k "a b"' }, '3 bugs'],
  ['Add a --check flag', { count: 3 }, 'Add a --check flag'],
  ['2 -- Run prettier --check "src"', { count: 2 }, 'Run prettier --check "src"'],
])('/attempts reads %s', (typed, attempts, text) => {
  expect(parseRequest(typed, sayInEnglish)).toEqual({ send: { text, attempts } });
});

test.each(['2 --chek pytest Mend', '2 --check "pytest Mend', '--check pytest', 'Mend it --check "pytest"'])(
  '/attempts %s gets the usage, and no flag joins the task',
  (typed) => {
    expect(parseRequest(typed, sayInEnglish)).toEqual({ text: expect.stringMatching(/^Usage/) });
  },
);

test.each([
  ['y', true],
  ['n', false],
])(
  'when the critic rejects both attempts, its objections show and the answer %s decides',
  async (key, isApplied) => {
    const machine = createMachine();
    const server = await serverFor(TWO, () => REVISE);
    const terminal = startTerminal(machine, ['--yolo', ...serverFlags(server)]);

    await terminal.waitFor('MODE');
    terminal.send('/attempts --models a,b --check "grep -q right f" Mend it');
    await terminal.waitFor('or a letter');

    expect(terminal.text()).toContain(OBJECTION);
    expect(server.requests[0]?.messages.at(-1)?.text).not.toContain('--check');

    terminal.type(key);
    await terminal.waitFor(
      isApplied ? /passed[\s\S]*Applied attempt 1/ : /passed[\s\S]*nothing\s+was\s+applied/,
    );

    expect(existsSync(join(machine.project, 'f'))).toBe(isApplied);
  },
);

test.each([
  ['different patches', TWO, []],
  ['equal patches under --critic', { a: TWO.a, b: TWO.a }, ['--critic']],
])('a run applies none of the %s that the critic rejects', async (_name, scripts, flags) => {
  const { code, report, text, machine } = await contest(scripts, { flags, judge: () => REVISE });
  const rejected = { critic_passed: false, critic_feedback: expect.stringContaining(OBJECTION) };

  expect(code).toBe(3);
  expect(report).toMatchObject({ winner: null, applied: false, attempts: [rejected, rejected] });
  expect(text).toContain(OBJECTION);
  expect(text).toContain('To apply attempt 1 yourself');
  expect(text).not.toContain('✓');
  expect(existsSync(join(machine.project, 'f'))).toBe(false);
});

test('a protected file stays out of the saved patch, and its copy is kept', async () => {
  const machine = createMachine({ '.env': 'PASSWORD=first-secret\n' });
  const { report, text } = await contest(
    { a: [calls(shell('echo PASSWORD=second-secret > .env; echo a > f'))] },
    { machine, flags: ['--yolo', '--check', 'false'] },
  );
  const [{ patch, worktree }] = report.attempts;

  expect(readFileSync(patch, 'utf8')).toContain('+++ b/f');
  expect(readFileSync(patch, 'utf8')).not.toContain('secret');
  expect(readFileSync(join(worktree, '.env'), 'utf8')).toContain('second-secret');
  expect(text).toContain('`.env`');
});
