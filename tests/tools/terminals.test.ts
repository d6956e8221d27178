import { expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { pidIn, stubborn } from '../workspace/living.ts';
import { createProject } from './project.ts';

/** Starts a terminal. A loaded machine may need several calls to show what an idle one shows in one. */
async function start(command: string, project = createProject()) {
  let latest = await project.call('execute_command_in_terminal', { command });
  let unread = latest.text;
  const sessionId = unread.match(/sessionId: ([0-9a-f-]{36})/)?.[1];

  async function send(input: string) {
    latest = await project.call('send_to_terminal', { sessionId, input });
    unread += `\n${latest.text}`;

    return latest;
  }

  /** All that was returned since the last time, once it matches. */
  async function until(pattern: RegExp) {
    for (let round = 0; round < 20 && !pattern.test(unread) && /^Still/.test(latest.text); round += 1) {
      await project.call('execute_command', { command: 'true' });
      await send('');
    }

    const text = unread;

    unread = '';
    expect(text).toMatch(pattern);

    return text;
  }

  return {
    ...project,
    sessionId,
    send,
    until,
    stop: () => project.call('terminate_terminal_session', { sessionId }),
  };
}

test('a command that ends returns its exit code and its last output', async () => {
  const { until } = await start('test -t 0 && test -t 1 && seq 900; exit 4');

  expect(await until(/Exit code 4/)).toMatch(/\n1\n2\n[\s\S]*\n900\n/);
});

test('a question is answered, and only new output comes back', async () => {
  const { send, until } = await start('echo Welcome; read -p "Name? " name; echo "Hello $name"; cat');

  await until(/Welcome\nName\?/);
  await send('Ada\\n');
  expect(await until(/Name\? Ada\n[\s\S]*Hello Ada/)).not.toContain('Welcome');
  await send('a\\\\nb\n');
  await until(/a\\nb/);
  await send('\u0003');
  await until(/Ended by SIGINT|Exit code 130/);
  expect((await send('late\n')).text).toContain('input was not sent');
});

test('lines that scrolled off between calls come back once each', async () => {
  const { send, until } = await start('stty -echo; seq 100; read; seq 101 200; read');
  const numbers = (text) => text.match(/^\d+$/gm).map(Number);

  expect(numbers(await until(/^100$/m))).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
  await send('\n');
  expect(numbers(await until(/^200$/m))).toEqual(Array.from({ length: 100 }, (_, index) => index + 101));
});

test('the model sees the rendered screen, with wrapped lines whole', async () => {
  const long = 'word '.repeat(60).trim();
  const { until } = await start(String.raw`printf 'old\nkept\n\033[2A\033[2K\033[1mnew\033[0m\n\n${long}\n'`);

  expect(await until(/Exit code/)).toContain(`new\nkept\n${long}`);
});

test('a full-screen program is shown whole after each key, and Enter is a carriage return', async () => {
  const draw = String.raw`printf '\033[?1049h\033[HTitle\033[3;1Hready'`;
  const { send, until } = await start(`stty raw -echo; ${draw}; head -c 1 | od -An -tx1; cat`);

  await until(/Title\n\nready/);
  await send('\n');
  await until(/Title\n\nready +0d/);
});

test('a query for the cursor position is answered', async () => {
  const { until } = await start(
    String.raw`stty -echo; printf 'ab\033[6n'; read -rd R at; echo " at $(echo $at | cut -c3-)"`,
  );

  await until(/ab at 1;3/);
});

test('a server keeps running until it is terminated with all its children', async () => {
  const { path, stop, until } = await start(`${stubborn('child')} & echo listening; ${stubborn('server')}`);
  const pids = await Promise.all([pidIn(path('child')), pidIn(path('server'))]);

  await until(/listening/);
  expect(pids.map(isRunning)).toEqual([true, true]);
  expect(await stop()).toEqual({ isError: false, text: expect.stringMatching(/^Terminated/) });
  expect(pids.map(isRunning)).toEqual([false, false]);
});

test('typing needs consent, while polling and terminating do not', async () => {
  const { prepare, sessionId } = await start('echo up; cat');

  expect((await prepare('send_to_terminal', { sessionId, input: 'y\\n' })).effects).toEqual([
    { kind: 'terminal_input', sessionId, command: 'echo up; cat', input: 'y\n' },
  ]);
  expect((await prepare('send_to_terminal', { sessionId, input: '' })).effects).toEqual([]);
  expect((await prepare('terminate_terminal_session', { sessionId })).effects).toEqual([]);
});

test('the sixth poll running is refused, until input or another command comes between', async () => {
  const { send, call } = await start('while :; do echo tick; sleep 0.5; done');

  for (const between of [() => send('x'), () => call('execute_command', { command: 'true' })]) {
    const polls = await Promise.all(Array.from({ length: 6 }, () => send('')));

    expect(polls.filter(({ isError }) => isError)).toEqual([
      { isError: true, text: expect.stringContaining('5 times') },
    ]);
    await between();
  }

  expect((await send('')).isError).toBe(false);
});

test('a flood returns its end, capped', async () => {
  const { until } = await start('seq 1000000; echo done');
  const text = await until(/Exit code 0/);

  expect(text).toMatch(/Earlier output left out[\s\S]*\n1000000\ndone/);
  expect(text.split(/Still running|Exit code/).every((result) => result.length < 17_000)).toBe(true);
});

test('much input for a program that is not reading blocks nothing, and arrives later', async () => {
  const { send, until, write } = await start(
    'stty raw -echo; echo ready; until [ -e go ]; do sleep 0.05; done; head -c 200000 | wc -c',
  );

  await until(/ready/);
  expect((await send('x'.repeat(200_000))).text).toMatch(/^Still running/);
  write({ go: '' });
  await until(/200000/);
});

test('a ninth terminal is refused, and an unknown id lists those that run', async () => {
  const project = createProject();
  const terminals = await Promise.all(Array.from({ length: 8 }, () => start('echo up; cat', project)));
  const another = () => project.call('execute_command_in_terminal', { command: 'true' });

  expect((await another()).text).toContain('At most 8');
  expect((await project.call('send_to_terminal', { sessionId: 'x', input: '' })).text).toContain(
    terminals[3].sessionId,
  );
  await terminals[0].stop();
  expect((await another()).isError).toBe(false);
});

test('an interrupt while a terminal starts ends it', async () => {
  const { call, path } = createProject();
  const controller = new AbortController();
  const starting = call('execute_command_in_terminal', { command: 'echo $$ > pid; sleep 300' }, controller);
  const pid = await pidIn(path('pid'));

  controller.abort();
  expect((await starting).text).toMatch(/^Interrupted/);
  expect(isRunning(pid)).toBe(false);
});
