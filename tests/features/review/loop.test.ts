import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { committed, criticAt, DONE, PASS, REVISE, run, shownTo } from './stage.ts';

const edit = (text: string, path = 'f') => [{ calls: [shell(`echo ${text} > ${path}`)] }, DONE];

test('a demand to revise becomes a turn of the same chat, and a pass ends the run', async () => {
  const { code, phases, marked, agent, critic, machine } = await run(
    [...edit('one', 'repo/a.txt'), ...edit('two', 'repo/a.txt')],
    [REVISE, PASS],
    { machine: committed() },
  );
  const [{ session_id }] = marked('start');
  const size = machine.read('patch.diff').length;

  expect(code).toBe(0);
  expect(phases).toEqual(['start', 'patch_refresh', 'critic', 'patch_refresh', 'critic', 'receipt', 'exit']);
  expect(marked('critic')).toEqual([
    { phase: 'critic', round: 1, ok: false, feedback: 'Off by one. | Use <=; Test it', session_id },
    { phase: 'critic', round: 2, ok: true, feedback: 'Fine.', session_id },
  ]);
  expect(marked('patch_refresh')[1]).toMatchObject({ bytes: size, files: 1, wrote: true, patch_size: size });
  expect(agent.requests[2]?.messages.at(-1)?.text).toContain('Use <=; Test it');
  expect(shownTo(critic, 1)).toMatchObject({
    task: 'Mend it',
    patch: expect.stringContaining('-a\n+two\n'),
    files: [{ path: 'a.txt', text: 'two\n' }],
  });
  expect(marked('receipt')[0].files).toEqual([
    { path: 'repo/a.txt', change: 'modified', added: 1, removed: 1 },
  ]);
});

test.each(['1', '0'])(
  'with --critic-max-rounds %s, one review spends the budget and the run still succeeds',
  async (rounds) => {
    const { code, phases } = await run(edit('x'), [REVISE], { flags: ['--critic-max-rounds', rounds] });

    expect(code).toBe(0);
    expect(phases.slice(1, -2)).toEqual(['patch_refresh_skip', 'critic', 'critic_revise_budget_exhausted']);
  },
);

test('two unchanged patches in a row are a stall, which is not a pass', async () => {
  const { marked, critic } = await run([...edit('x'), DONE, DONE], [REVISE, REVISE], {
    flags: ['--critic-max-rounds', '9'],
  });

  expect(critic.requests).toHaveLength(2);
  expect(marked('critic')[2]).toEqual({
    phase: 'critic',
    round: 3,
    ok: false,
    reason: 'ship_it_after_stall',
    stalled_rounds: 2,
    session_id: expect.any(String),
  });
});

test("a critic's failure is reported and leaves the exit code alone", async () => {
  const { code, marked, stderr } = await run(edit('x'), [
    { fail: { status: 400, message: 'No such judge' } },
  ]);

  expect(code).toBe(0);
  expect(marked('critic_error')).toMatchObject([
    { round: 1, error: expect.stringContaining('No such judge') },
  ]);
  expect(stderr).toContain('not reviewed');
});

test('a revision that fails ends the loop with its exit code', async () => {
  const { code, critic, marked } = await run([...edit('x'), { fail: { status: 400 } }], [REVISE, PASS]);

  expect(code).toBe(3);
  expect(critic.requests).toHaveLength(1);
  expect(marked('receipt')[0].files).toMatchObject([{ path: 'f' }]);
});

test.each([
  ['nothing changed', [DONE], []],
  ['the mode has no rounds', edit('x'), ['--prompt-type', 'plan', '--yolo']],
])('the review is skipped when %s', async (_name, script, flags) => {
  const { marked, critic } = await run(script, [PASS], { flags });

  expect(marked('critic_skip')).toHaveLength(1);
  expect(critic.requests).toEqual([]);
});

test('--critic=false beats a critic provider, and no patch file is written unasked', async () => {
  const { phases, machine } = await run(edit('x'), [PASS], { flags: ['--critic=false'] });

  expect(phases).toEqual(['start', 'patch_refresh_skip', 'receipt', 'exit']);
  expect(existsSync(join(machine.project, 'patch.diff'))).toBe(false);
});

test('a repo/ with no patch gets two nudges, and no more', async () => {
  const { code, marked, agent } = await run([DONE, DONE, DONE], undefined, { machine: committed() });

  expect(code).toBe(0);
  expect(marked('nudge')).toMatchObject([1, 2].map((attempt) => ({ attempt, max: 2, prev_exit: 'done' })));
  expect(agent.requests[1]?.messages.at(-1)?.text).toContain('no patch');
});

test.each([
  [['--no-patch-nudge'], {}],
  [['--prompt-type', 'ask'], {}],
  [[], { BANYA_MAX_NO_PATCH_NUDGES: '0' }],
])('there is no nudge with %j %j', async (flags, env) => {
  const { phases } = await run([DONE], undefined, { machine: committed(), flags, env });

  expect(phases).toEqual(['start', 'patch_refresh', 'exit']);
});

test('a nudge has its own time limit, and follows a turn that ran out of time', async () => {
  const { code, marked } = await run(
    (request) => (request.raw.includes('no patch') ? { stall: 'before_headers' } : DONE),
    undefined,
    {
      machine: committed(),
      flags: ['--nudge-timeout', '300ms'],
    },
  );

  expect(code).toBe(2);
  expect(marked('nudge').map(({ prev_exit }) => prev_exit)).toEqual(['done', 'timeout']);
  expect(marked('exit')).toMatchObject([
    { reason: 'timeout', error: expect.stringContaining('--nudge-timeout') },
  ]);
});

test.each([
  ['changes nothing', [DONE], 4, 7],
  ['mends it', edit('right'), 0, 0],
])(
  'when the check fails and the revision %s, the exit code and receipt say so',
  async (_name, revision, exitCode, checkCode) => {
    const machine = createMachine();
    const check = 'grep -q right f || { echo "f is wrong"; exit 7; }';

    machine.configure({ check, checkRounds: 0 });

    const { code, marked, critic } = await run([...edit('wrong'), ...revision], [REVISE, PASS], { machine });

    expect(code).toBe(exitCode);
    expect(marked('receipt')).toMatchObject([
      { checks: [{ command: check, exit_code: checkCode, stale: false }] },
    ]);
    expect(shownTo(critic)).toMatchObject({
      checks: [{ exit_code: 7 }],
      test_output: expect.stringContaining('7\nf is wrong'),
    });
  },
);

test("one receipt sums the turns: net changes, checks that a later turn outdated, and the critic's cost", async () => {
  const machine = createMachine({ Makefile: 'test:\n\t@true\n' });
  const price = (dollars: number) => ({ price: { input: dollars * 100_000, output: 0 } });

  machine.configure({ models: { 'llm-server/scripted': price(1), 'llm-server/judge': price(100) } });

  const { marked } = await run(
    [
      { calls: [write('f', 'f\n'), write('draft', 'x'), shell('make test')] },
      DONE,
      { calls: [shell('rm draft; echo g >> f')] },
      DONE,
    ],
    [REVISE, PASS],
    { machine },
  );

  expect(marked('receipt')).toMatchObject([
    {
      files: [{ path: 'f', change: 'added', added: 2 }],
      checks: [{ command: 'make test', stale: true }],
      cost: 204,
    },
  ]);
});

test("the critic's cost counts toward the cap", async () => {
  const machine = createMachine();

  machine.configure({ models: { 'llm-server/judge': { price: { input: 1_000_000, output: 0 } } } });

  const { code, marked } = await run(edit('x'), [REVISE], { machine, flags: ['--max-cost', '5'] });

  expect(code).toBe(2);
  expect(marked('exit')).toMatchObject([{ reason: 'budget' }]);
});

test("the critic gets the issue file, and none of the agent's words, the keys or a protected file", async () => {
  const machine = committed({ 'repo/a.txt': 'a\n', 'issue.md': '\uFEFFThe real issue' });
  const [subagentKey, banyaKey] = ['sk-subagent-0123456789', 'sk-banya-01234567890123'];

  machine.configure({ subagent: { provider: 'claude', apiKey: subagentKey } });
  machine.write({
    '../home/.config/banya/config.yaml': `subagent:\n  provider: gemini\n  api_key: ${banyaKey}\n`,
    'repo/a.txt': `${subagentKey} ${banyaKey}\n`,
    'repo/.env': 'PASSWORD=hunter2\n',
  });

  const { critic } = await run([{ reasoning: 'My thoughts', text: 'My boast' }], [PASS], {
    machine,
    flags: ['--critic-issue-file', 'issue.md'],
  });
  const [request] = critic.requests;

  expect(shownTo(critic)).toMatchObject({ task: 'The real issue', patch: expect.stringContaining('b/.env') });
  expect(request?.toolNames).toEqual([]);
  expect(request?.raw + JSON.stringify(request?.headers)).not.toMatch(
    /My thoughts|My boast|sk-subagent|sk-banya|hunter2/,
  );
});

test('a missing issue file stops the run before it costs anything', async () => {
  const { code, stderr, agent } = await run([DONE], [PASS], { flags: ['--critic-issue-file', 'lost.md'] });

  expect([code, agent.requests.length]).toEqual([1, 0]);
  expect(stderr).toContain('lost.md');
});

test('a signal during a review ends the run with its exit marker', async () => {
  const [agent, critic] = [await modelServer(edit('x')), await modelServer([{ stall: 'before_headers' }])];
  const { child, finished } = createMachine().start(['run', '--prompt', 'Go', ...serverFlags(agent)], {
    env: criticAt(critic),
  });

  await expect.poll(() => critic.requests.length, { timeout: 50_000 }).toBe(1);
  child.kill('SIGINT');

  const { code, stdout } = await finished;

  expect(code).toBe(130);
  expect(parseLines(stdout).at(-1).data).toMatchObject({ phase: 'exit', reason: 'error' });
});
