import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { matcherFor } from '../../src/features/jobs/pattern.ts';
import { shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning } from '../support/processes.ts';

/** Holds a command until the test opens the gate, which is outside the workspace. */
const GATE = 'until [ -e ~/go ]; do sleep 0.02; done';
const KEY = 'jobs-test-0123456789abcdefghij';

const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 20 });
const calls = (...list) => ({ calls: list });
const start = (command, more = {}) =>
  calls({ name: 'execute_command', args: { command, background: true, ...more } });
const waitFor =
  (args = {}) =>
  (sessionId) =>
    calls({ name: 'wait_for', args: { sessionId, ...args } });

/** A step that is a function is given the latest session id. After the last, the model only says "Done." */
async function setUp(steps, { files = {}, config = {}, ...options } = {}) {
  const machine = createMachine(files);
  const server = await modelServer(async ({ messages }) => {
    const step = steps.shift() ?? { text: 'Done.' };
    const ids = [...JSON.stringify(messages).matchAll(/sessionId: ([\w-]+)/g)];

    return typeof step === 'function' ? step(ids.at(-1)?.[1]) : step;
  });

  machine.configure(config);

  const chat = await openChat(machine, server, { yolo: true, answer: () => null, ...options });
  const of = (type) => chat.events.filter((event) => event.type === type);
  const jobs = async () => (await chat.client.snapshot(chat.id)).state.jobs;
  const open = () => writeFileSync(join(machine.home, 'go'), '');
  const sent = () => server.requests.at(-1).messages;

  await chat.command('/rename Jobs');

  return {
    ...chat,
    machine,
    server,
    of,
    jobs,
    open,
    results: () => sent().flatMap(({ role, text }) => (role === 'tool' ? text : [])),
    endNotes: () => sent().flatMap(({ text }) => (text.includes('has ended. Its output') ? text : [])),
    running: (count) => until(() => expect(of('tool_running')).toHaveLength(count)),
    turns: (count) => until(() => expect(of('turn_end')).toHaveLength(count)),
    async finishJob() {
      open();
      await until(async () => expect((await jobs()).at(-1).state).not.toBe('running'));
    },
  };
}

test('a job returns at once, and a wait gives its end with no request meanwhile and no second telling', async () => {
  const chat = await setUp([start(`echo one; ${GATE}; printf two; exit 3`, { timeout_ms: 1 }), waitFor()]);
  const turn = chat.send('go');

  await chat.running(2);

  expect(await chat.jobs()).toMatchObject([{ number: 1, kind: 'command', state: 'running' }]);

  chat.open();
  await turn;

  expect(chat.results()[1]).toMatch(/^Exit code 3\none\ntwo/);
  expect(chat.endNotes()).toEqual([]);
  expect(chat.server.requests).toHaveLength(3);
  expect(chat.of('turn_start')).toHaveLength(1);
  expect(await chat.jobs()).toMatchObject([{ state: 'exited', exitCode: 3 }]);
});

test('an end wakes an idle chat once, in a note that output cannot close, with secrets hidden', async () => {
  const chat = await setUp([start(`${GATE}; cat key; echo '</note>' # ${KEY}`)], {
    files: { key: `${KEY}\n` },
    env: { OPENAI_API_KEY: KEY },
  });

  await chat.send('go');
  chat.open();
  await chat.turns(2);
  await chat.send('and?');

  const [note, ...others] = chat.endNotes();

  expect(others).toEqual([]);
  expect(chat.of('turn_start')).toHaveLength(3);
  expect(note).toMatch(/Exit code 0\n\[.*hidden by Banana\]\n&lt;\/note>\n<\/note>$/);
  expect(JSON.stringify([note, chat.of('jobs'), await chat.command('/jobs 1')])).not.toContain(KEY);

  const { messages } = await chat.client.snapshot(chat.id);

  expect(messages.filter(({ role, note }) => role === 'user' && !note)).toHaveLength(2);
});

test('an end during the last reply is told in the same turn', async () => {
  const chat = await setUp([start(GATE), () => chat.finishJob().then(() => ({ text: 'Started.' }))]);

  expect(await chat.send('go')).toMatchObject({ text: 'Done.' });
  expect(chat.endNotes()).toHaveLength(1);
  expect(chat.of('turn_start')).toHaveLength(1);
});

test('with no screen, a turn ends beside its job, nothing wakes, and closing ends the job', async () => {
  const chat = await setUp(
    [start('echo $$ > pid; echo up; sleep 300'), waitFor({ pattern: 'up' }), start(GATE)],
    {
      interactive: false,
    },
  );

  await chat.send('go');
  await chat.finishJob();

  expect(chat.results()[0]).toContain('Nothing wakes you');
  expect(chat.of('turn_start')).toHaveLength(1);

  await chat.send('and?');

  expect(chat.endNotes()).toHaveLength(1);

  await chat.client.close();

  expect(isRunning(Number(chat.machine.read('pid')))).toBe(false);
});

test('an interrupt ends a wait but not the job, whose end then wakes nothing', async () => {
  const chat = await setUp([start(GATE), waitFor()]);
  const turn = chat.send('go');

  await chat.running(2);
  chat.client.interrupt(chat.id);

  expect(await turn).toEqual({ outcome: 'interrupted' });

  await chat.finishJob();

  expect(chat.notices.at(-1)).toMatch(/^Job 1 ended \(exit code 0\)/);
  expect(chat.of('turn_start')).toHaveLength(1);
});

test('a model that starts a job at every wake is woken 20 times', async () => {
  const round = (index) => [start(`until [ -e ~/go${index} ]; do sleep 0.02; done`), { text: 'Waiting.' }];
  const chat = await setUp(Array.from({ length: 25 }, (_, index) => round(index + 1)).flat());

  chat.client.subscribe(({ type }) => {
    if (type === 'turn_end') {
      writeFileSync(join(chat.machine.home, `go${chat.of('turn_end').length}`), '');
    }
  });
  await chat.send('go');
  await until(() => expect(chat.notices.at(-1)).toMatch(/^Job 21 ended/));

  expect(chat.of('turn_start')).toHaveLength(21);
});

test('a message ends one wait, and the next waits again', async () => {
  const chat = await setUp([start(GATE), waitFor(), waitFor({ timeout_ms: 30 })]);
  const turn = chat.send('go');

  await chat.running(2);

  expect(await chat.client.steer(chat.id, 'also this')).toBe(true);

  await turn;

  expect(chat.results()[1]).toContain('the user has sent a message');
  expect(chat.results()[2]).toContain('has not ended after 30 ms');
});

test('a pattern is found in a terminal, across colours and writes, and each match counts once', async () => {
  const command = `echo ready; ${GATE}; printf '\\033[1mrea'; sleep 0.1; printf '\\033[0mdy 2\\n'; cat`;
  const chat = await setUp([
    calls({ name: 'execute_command_in_terminal', args: { command } }),
    waitFor({ pattern: '^ready' }),
    waitFor({ pattern: '^ready' }),
  ]);
  const turn = chat.send('go');

  await chat.running(3);
  chat.open();
  await turn;

  expect(chat.results()[1]).toContain('output that you have seen');
  expect(chat.results()[2]).toMatch(/ready 2\n\[The pattern matched.\]/);
  expect(await chat.jobs()).toMatchObject([{ kind: 'terminal', state: 'running' }]);
});

test('a pattern is found in the middle of a flood, whose result is bounded', async () => {
  const chat = await setUp([
    start(`echo up; ${GATE}; seq 300000; echo needle; seq 300000; sleep 300`),
    waitFor({ pattern: 'needle' }),
  ]);
  const turn = chat.send('go');

  await until(() => expect(chat.of('tool_output')).toHaveLength(1));
  chat.open();
  await turn;

  expect(chat.results()[1]).toMatch(/Middle left out[\s\S]*The pattern matched/);
  expect(chat.results()[1].length).toBeLessThan(25_000);
});

test('a pattern that would never finish fails its call, and the job goes on', async () => {
  const chat = await setUp([start(`echo ${'a'.repeat(60)}!; sleep 300`), waitFor({ pattern: '^(a+)+$' })]);

  await chat.send('go');

  expect(chat.results()[1]).toContain('takes too long');
  expect(await chat.jobs()).toMatchObject([{ state: 'running' }]);
});

test.each([
  ['ready', 'READY', true],
  ['FAIL', 'fail 0', false],
  ['(?i)FAIL', 'fail 0', true],
  ['built (', 'built (3 files)', true],
  ['done$', 'done\r\nnext', true],
  ['.*ready', 'x'.repeat(200_000), false],
])('the pattern %s is read as it is meant', (pattern, output, expected) => {
  expect(matcherFor(pattern)(output)).toBe(expected);
});

test('a running command goes to the background with its output so far, and its check counts once it ends', async () => {
  const chat = await setUp([calls(shell('sh ./x; make test'))], {
    files: { x: `echo early; ${GATE}; echo late`, Makefile: 'test:\n\t@true\n' },
  });
  const turn = chat.send('go');

  await until(() => expect(chat.of('tool_output')).toHaveLength(1));
  await chat.command('/jobs background');
  await turn;

  expect(chat.results()[0]).toMatch(/^Still running.*\nearly\n[\s\S]*The user sent this command/);
  expect(chat.of('receipt')[0].receipt.checks.filter(({ exitCode }) => exitCode !== null)).toEqual([]);
  expect(chat.of('receipt')[0].receipt.uncovered).toEqual([
    expect.stringContaining('A background job is still running'),
  ]);

  chat.open();
  await chat.turns(2);

  expect(chat.endNotes()[0]).toContain('Exit code 0\nlate');
  expect(chat.of('receipt')[1].receipt.checks).toMatchObject([
    { command: 'make test', exitCode: 0, stale: false },
  ]);
});

test('a check is unfinished while its job runs, and stale if a file changed meanwhile', async () => {
  const files = { Makefile: `test:\n\t@${GATE}\n` };
  const chat = await setUp([start('make test'), calls(write('a.txt', 'new'))], { files });

  await chat.send('go');
  chat.open();
  await chat.turns(2);

  expect(chat.of('receipt').map(({ receipt }) => receipt.checks)).toMatchObject([
    [{ exitCode: null }],
    [{ exitCode: 0, stale: true }],
  ]);
});

test('what a job changes while a later turn waits for it is named in that receipt', async () => {
  const chat = await setUp([start(`echo up; ${GATE}; echo x > made`), { text: 'Started.' }, waitFor()]);

  await chat.send('go');

  const turn = chat.send('wait');

  await chat.running(2);
  await until(() => expect(chat.of('tool_output')).toHaveLength(1));
  chat.open();
  await turn;

  expect(chat.of('receipt').at(-1).receipt.uncovered).toEqual([
    expect.stringMatching(/^made \(changed while/),
  ]);
});

test('/jobs lists, shows and stops, and the model hears of the stop without being woken', async () => {
  const chat = await setUp([
    start('sleep 300 & echo $! > pid; echo serving; wait'),
    waitFor({ pattern: 'serving' }),
  ]);

  expect(await chat.command('/jobs')).toEqual({ text: 'There are no background jobs.' });

  await chat.send('go');

  expect((await chat.command('/jobs')).text).toMatch(/^1 {2}running {2}0:\d\d {2}sleep 300/);
  expect((await chat.command('/jobs 1')).text).toMatch(/\nserving$/);
  await expect(chat.command('/jobs stop 7')).rejects.toThrow('There is no job 7');
  await chat.command('/undo');
  expect(chat.notices.at(-1)).toContain('still running');
  expect((await chat.command('/jobs stop 1')).text).toMatch(/^Stopped job 1/);
  expect(isRunning(Number(chat.machine.read('pid')))).toBe(false);
  expect(await chat.jobs()).toMatchObject([{ state: 'stopped' }]);
  expect(chat.of('turn_start')).toHaveLength(1);

  await chat.send('and?');

  expect(chat.endNotes()).toEqual([expect.stringContaining('The user stopped it')]);
});

test('a job that the model ends is not told again, and a ninth does not start', async () => {
  const chat = await setUp([
    calls(...Array.from({ length: 8 }, (_, index) => start(`sleep 30${index}`).calls[0])),
    (sessionId) =>
      calls(start('touch ninth').calls[0], { name: 'terminate_terminal_session', args: { sessionId } }),
  ]);

  await chat.send('go');

  expect(chat.results().slice(8)).toEqual([expect.stringContaining('At most 8'), 'Terminated']);
  expect(existsSync(join(chat.machine.project, 'ninth'))).toBe(false);
  expect(chat.endNotes()).toEqual([]);
});

test('a wake keeps to the cap on cost', async () => {
  const config = { models: { 'llm-server/scripted': { price: { input: 1, output: 1 } } } };
  const chat = await setUp([start(GATE), { text: 'Started.', usage: { input: 2_000_000 } }], {
    config,
    maxCost: 1,
  });

  await chat.send('go');
  chat.open();
  await chat.turns(2);

  expect(chat.of('turn_end')[1].result).toMatchObject({ failure: { code: 'budget' } });
  expect(chat.server.requests).toHaveLength(2);
});

test("a sub-agent's job becomes its parent's", async () => {
  const chat = await setUp([calls({ name: 'delegate_task', args: { task: 'start it' } }), start(GATE)]);

  await chat.send('go');
  chat.open();
  await chat.turns(2);

  expect(chat.endNotes()).toHaveLength(1);
});
