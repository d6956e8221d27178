import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { attachTo } from '../../src/link/attach.ts';
import { findDirectories } from '../../src/platform/environment.ts';
import { listOpenChats } from '../../src/platform/open-chats.ts';
import { parseLines, resultsSent, serverFlags, shell, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';
import { isRunning } from '../support/processes.ts';
import { KEYS, startTerminal } from '../support/terminal.ts';
import { criticAt } from './review/stage.ts';

const WAITS = 'while [ ! -e go ]; do sleep 0.05; done';
const STARTS_JOB = { calls: [{ name: 'execute_command', args: { command: WAITS, background: true } }] };

async function setUp(script: Script, env: Record<string, string> = {}) {
  const machine = createMachine();
  const server = await modelServer(script);

  Object.assign(machine.env, env);

  const directories = findDirectories({ env: machine.env, cwd: machine.project, home: machine.home });
  const open = () => listOpenChats(directories);
  const only = () => open()[0] ?? expect.unreachable('No chat is open.');

  onTestFinished(() => {
    for (const { pid } of open()) {
      process.kill(pid, 'SIGKILL');
    }
  });

  async function start(...flags: string[]) {
    const { code, stdout, stderr } = await machine.run([
      'run',
      '--background',
      '--prompt',
      'Tidy up',
      ...serverFlags(server),
      ...flags,
    ]);

    expect(code, stderr).toBe(0);
    expect(parseLines(stdout)).toMatchObject([{ type: 'meta', data: { phase: 'start' } }]);

    return parseLines(stdout)[0].data.session_id as string;
  }

  async function chat(...flags: string[]) {
    const terminal = startTerminal(machine, [...serverFlags(server), ...flags]);

    await terminal.waitFor('Enter send');
    terminal.send('Tidy up');

    return terminal;
  }

  const reaches = (state: string, kind = 'background') => expect.poll(open).toMatchObject([{ state, kind }]);
  const said = () => server.requests.at(-1)?.messages.map(({ text }) => text) ?? [];

  return { machine, server, directories, open, only, start, chat, reaches, said };
}

async function commitAll(machine: ReturnType<typeof createMachine>) {
  machine.write({ 'old.txt': 'old' });
  await machine.run(['-c', 'git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a'], {
    executable: '/bin/sh',
  });
}

/** A question takes keys only a moment after it appears. */
async function approve(terminal: ReturnType<typeof startTerminal>, key = KEYS.enter) {
  await expect.poll(terminal.screen).toMatch(/Esc/);
  terminal.type(key);
}

describe('run --background', () => {
  test('goes on after the command has exited, is listed, and takes further messages', async () => {
    const { machine, start, reaches, said } = await setUp([
      { calls: [shell(`${WAITS}; echo once >> ran`)] },
      { text: 'Done.' },
      { calls: [write('later.txt', 'later')] },
      { text: 'Done again.' },
    ]);
    const id = await start();

    expect(JSON.parse((await machine.run(['ps', '--json'])).stdout)).toEqual([
      { id, title: 'Tidy up', workspace: machine.project, state: 'working' },
    ]);
    expect((await machine.run(['send', id.slice(0, 6), 'Use', 'tabs'])).stdout).toContain('next step');

    machine.write({ go: '' });
    await reaches('idle');
    expect(said().at(-1)).toBe('Use tabs');
    expect((await machine.run(['send', id, '-'], { stdin: 'One more' })).stdout).toBe('Started a turn.\n');
    await reaches('idle');
    expect([machine.read('ran'), machine.read('later.txt')]).toEqual(['once\n', 'later']);
  });

  test('a request waits for a person past the time limit, and any of several terminals answers it', async () => {
    const { machine, start, reaches, only } = await setUp([
      { text: 'Let me write.', calls: [write('a.txt', 'a')] },
      { text: 'All written.' },
    ]);
    const id = await start('--auto-approve=false', '--timeout', '3s');

    await reaches('waiting');
    expect((await machine.run(['ps'])).stdout).toMatch(/waiting .*Tidy up\n.*↳ Write.*a\.txt/);

    const [first, second] = [startTerminal(machine, ['attach', id]), startTerminal(machine, ['ps'])];

    await second.waitFor('Enter attach');
    second.type(KEYS.enter);
    await first.waitFor(/Tidy up[\s\S]*Let me write[\s\S]*Allow/);
    await second.waitFor('Allow');
    await expect.poll(() => Date.now() - Date.parse(only().openedAt)).toBeGreaterThan(3000);
    await approve(second);
    await first.waitFor('All written.');
    first.send('/exit');
    expect(await first.exit()).toEqual({ code: 0, restored: true });
    await reaches('idle');
    expect(machine.read('a.txt')).toBe('a');

    await machine.run(['stop', id]);
    await second.waitFor('The chat has ended.');
  });

  test('a mistake is reported by the command itself, and leaves nothing running', async () => {
    const { machine, open } = await setUp([]);
    const result = await machine.run(['run', '--background', '--prompt', 'Hello']);

    expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/model/i) });
    expect(open()).toEqual([]);
    expect(await machine.run(['send', 'beef', 'Hello'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No chat has an id'),
    });
  });

  test('stop ends what the chat started', async () => {
    const { machine, start, open } = await setUp([{ calls: [shell('echo $$ > pid; sleep 300')] }]);
    const id = await start('--yolo');

    await expect.poll(() => machine.read('pid')).toMatch(/\d\n/);
    expect((await machine.run(['stop', id])).code).toBe(0);
    expect([open(), isRunning(Number(machine.read('pid')))]).toEqual([[], false]);
  });

  test('a killed chat leaves no entry, and two senders bring back one chat with its limits', async () => {
    const { machine, directories, start, open, only, reaches, said } = await setUp(({ messages }) =>
      messages.length === 1 ? { calls: [shell('echo once >> ran; sleep 300')] } : { stall: 'before_headers' },
    );
    const id = await start('--thinking-abort', '0', '--idle-abort', '4s');

    await expect.poll(() => machine.read('ran')).toBe('once\n');
    process.kill(only().pid, 'SIGKILL');
    await expect.poll(open).toEqual([]);
    expect(readdirSync(join(directories.config, 'chats', '.open'))).toEqual([]);

    const sent = await Promise.all(['First', 'Second'].map((text) => machine.run(['send', id, text])));

    expect(sent.map(({ code }) => code)).toEqual([0, 0]);
    await expect.poll(said).toEqual(expect.arrayContaining(['First', 'Second']));
    await reaches('idle');
    expect(only()).toMatchObject({ id, problem: expect.stringContaining('--idle-abort') });
    expect(machine.read('ran')).toBe('once\n');
  }, 60_000);

  test("a job's end wakes it, and the time limits hold for that turn", async () => {
    const { machine, server, start, only, reaches, said } = await setUp([
      STARTS_JOB,
      { text: 'It is building.' },
      { stall: 'before_headers' },
    ]);

    await start('--thinking-abort', '5s');
    await reaches('idle');
    expect(resultsSent(server)[0]).toContain('even after your turn');

    machine.write({ go: '' });
    await expect.poll(() => said().at(-1)).toContain('has ended');
    expect(server.requests.at(-1)?.system).toContain('stopped after 10 minutes');
    expect(said().join()).not.toContain('no longer applies');
    await expect.poll(() => only().problem).toContain('--thinking-abort');
  });

  test('with --patch-out the model is told to wait for its jobs, so that the patch is whole', async () => {
    const { machine, server, start, reaches } = await setUp([STARTS_JOB, { text: 'It is building.' }]);

    await start('--patch-out', join(machine.home, 'out.patch'), '--no-patch-nudge');
    await reaches('idle');
    expect(resultsSent(server)[0]).toContain('Nothing wakes you');
  });

  test('a turn that begins while the critic judges the task has time limits of its own', async () => {
    const critic = await modelServer([{ stall: 'before_headers' }]);
    const { machine, start, only } = await setUp(
      [{ calls: [write('a.txt', 'a')] }, { text: 'Done.' }, { stall: 'before_headers' }],
      criticAt(critic),
    );
    const id = await start('--idle-abort', '5s');

    await expect.poll(() => critic.requests).toHaveLength(1);
    await machine.run(['send', id, 'One more']);
    await expect.poll(() => only().problem).toContain('--idle-abort');
  });

  test('a cap holds while nobody watches and after a return, until a new one is given', async () => {
    const { machine, server, start, only, reaches } = await setUp(() => ({
      calls: [shell(`echo ${server.requests.length}`)],
      usage: { input: 1_000_000 },
    }));

    machine.configure({ models: { 'llm-server/scripted': { price: { input: 1, output: 0 } } } });

    const id = await start('--max-cost', '1.5');

    await reaches('idle');
    await machine.run(['stop', id]);
    await machine.run(['send', id, 'Go on']);
    await reaches('idle');
    expect([server.requests.length, only().problem]).toEqual([2, expect.stringContaining('cap')]);
    await startTerminal(machine, ['attach', id]).waitFor(/cap[\s\S]*approves its own requests/);
    await machine.run(['stop', id]);
    await machine.run(['send', '--max-cost', '2.5', id, 'Go on']);
    await reaches('idle');
    expect(server.requests).toHaveLength(3);
  });

  test('an idle chat exits, and attach brings it back', async () => {
    const clock = join(import.meta.dirname, '../support/quick-clock.cjs');
    const { machine, start, open } = await setUp([{ text: 'Nothing to do.' }], {
      NODE_OPTIONS: `--require "${clock}"`,
    });
    const id = await start();

    await expect.poll(open).toEqual([]);
    await startTerminal(machine, ['attach', id]).waitFor(/Nothing to do\.[\s\S]*Attached/);
  });

  test('--worktree works in a copy, and stop says where', async () => {
    const { machine, start, reaches } = await setUp([
      { calls: [write('new.txt', 'new')] },
      { text: 'Done.' },
    ]);

    await commitAll(machine);

    const id = await start('--worktree');

    await reaches('idle');

    const [, copy = ''] = /kept in (.*)/.exec((await machine.run(['stop', id])).stderr) ?? [];

    expect([copy, machine.project].map((folder) => existsSync(join(folder, 'new.txt')))).toEqual([
      true,
      false,
    ]);
  });
});

describe('the socket', () => {
  test('is owner-only under a long path, wants the token, and no key is shown or saved', async () => {
    const key = 'sk-kept-out-of-sight-0123456789';
    const { machine, server, directories, start, only, reaches } = await setUp(() => ({ text: 'Done.' }), {
      BANANA_CONFIG_DIR: `../${'설정 '.repeat(20)}folder`,
    });
    const id = await start('--llm-key', key);

    await reaches('idle');

    const chat = only();
    const address = chat.socket?.address ?? '';
    const files = readdirSync(directories.config, { recursive: true, encoding: 'utf8' })
      .map((name) => join(directories.config, name))
      .concat(`/proc/${chat.pid}/cmdline`)
      .filter((path) => existsSync(path) && statSync(path).isFile());

    expect([address, join(address, '..')].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    expect(files.filter((path) => readFileSync(path, 'utf8').includes(key))).toEqual([]);
    await expect(attachTo({ ...chat, socket: { address, token: 'wrong' } })).rejects.toThrow();
    expect((await machine.run(['send', id, 'Again'])).code).toBe(0);
    await expect.poll(() => server.requests[1]?.headers.authorization).toBe(`Bearer ${key}`);
  });

  test('a chat of another version is named as such, and can still be stopped', async () => {
    const { machine, start, only, reaches } = await setUp([{ text: 'Done.' }]);
    const id = await start();

    await reaches('idle');

    const chat = only();

    writeFileSync(
      join(chat.socket?.address ?? '', `../${id}.${chat.pid}.json`),
      JSON.stringify({ ...chat, version: '9.0.0' }),
    );
    expect((await machine.run(['send', id, 'Hello'])).stderr).toMatch(/runs in Banana 9\.0\.0.*banana stop/);
    await machine.run(['stop', id]);
    expect(isRunning(chat.pid)).toBe(false);
  });
});

describe('/background', () => {
  test('takes a pending approval along, with the calls after it and the grants', async () => {
    const { machine, server, chat, reaches, only } = await setUp([
      {
        calls: [write('a.txt', 'a'), shell('echo once >> count'), write('b.txt', 'b')],
      },
      { text: 'All done.' },
    ]);

    machine.configure({ permissions: { ask: ['execute_command'] } });

    const terminal = await chat();

    await terminal.waitFor('Allow');
    await approve(terminal, KEYS.down + KEYS.enter);
    await terminal.waitFor(/echo once[\s\S]*Allow/);
    await reaches('waiting', 'terminal');
    await expect.poll(terminal.screen).toMatch(/Esc/);
    terminal.type('/');
    await terminal.waitFor('› /');
    terminal.send('background');
    expect(await terminal.exit()).toEqual({ code: 0, restored: true });
    expect(terminal.text()).toContain(`banana attach ${only().id}`);
    await reaches('waiting');

    const attached = startTerminal(machine, ['--resume']);

    await attached.waitFor('Attach to it?');
    attached.type(KEYS.enter);
    await attached.waitFor('Allow');
    await approve(attached);
    await attached.waitFor('All done.');
    expect([machine.read('count'), machine.read('b.txt'), server.requests.length]).toEqual([
      'once\n',
      'b',
      2,
    ]);
    expect(resultsSent(server).join()).not.toContain('Not run');
  });

  test("can be typed slowly at the model's question, in a worktree, and the chat comes back after a stop", async () => {
    const question = { name: 'ask_user', args: { question: 'Which style?', options: ['Short', 'Long'] } };
    const { machine, server, chat, reaches, only } = await setUp([
      { calls: [question] },
      { text: 'Short it is.' },
      { calls: [write('new.txt', 'new')] },
      { text: 'Written.' },
    ]);

    await commitAll(machine);

    const terminal = await chat('--worktree', '--yolo');

    await terminal.waitFor('Type to search');
    terminal.type('/background');
    await terminal.waitFor('Pause typing');
    await expect.poll(terminal.screen).not.toContain('Pause typing');
    terminal.send('');
    await terminal.exit();
    await reaches('waiting');

    const { id, workspace, waitsFor } = only();
    const attached = startTerminal(machine, ['attach', id]);

    expect([waitsFor, server.requests.length]).toEqual(['Which style?', 1]);
    expect(workspace).not.toBe(machine.project);
    await attached.waitFor('Type to search');
    attached.type(KEYS.enter);
    await attached.waitFor('Short it is.');
    await machine.run(['stop', id]);
    await machine.run(['send', id, 'Write it']);
    await reaches('idle');
    expect([only().workspace, machine.project].map((folder) => existsSync(join(folder, 'new.txt')))).toEqual([
      true,
      false,
    ]);
  });

  test('lets a running command end, though the terminal closes, and keeps a queued message', async () => {
    const { machine, server, chat, reaches, said } = await setUp([
      { calls: [shell(`echo once >> first; ${WAITS}; echo finished`), shell('echo once >> second')] },
      { text: 'All done.' },
    ]);
    const terminal = await chat('--yolo');

    await expect.poll(() => machine.read('first')).toBe('once\n');
    terminal.send('Use tabs');
    terminal.send('/background');
    await terminal.waitFor('You can close');
    terminal.close();
    machine.write({ go: '' });
    await reaches('idle');
    expect([machine.read('first'), machine.read('second')]).toEqual(['once\n', 'once\n']);
    expect(resultsSent(server)[0]).toContain('finished');
    expect(said().filter((text) => text === 'Use tabs')).toHaveLength(1);
    expect(isRunning(terminal.pid())).toBe(false);
  });

  test('asks the model again for a reply that was streaming, and still runs the check', async () => {
    const { machine, server, chat, reaches } = await setUp([
      { calls: [write('a.txt', 'a')] },
      { text: 'Half a thou', stall: 'mid_stream' },
      { text: 'A whole thought.' },
    ]);
    const terminal = await chat('--yolo', '--check', 'echo checked >> checks');

    await terminal.waitFor('Half a thou');
    terminal.send('/background');
    await terminal.exit();
    await reaches('idle');
    expect(server.requests[2]?.raw).toBe(server.requests[1]?.raw);
    expect(machine.read('checks')).toBe('checked\n');
    expect(terminal.text()).not.toContain('Interrupted');
  });

  test('asks before it stops a job, and tells the model', async () => {
    const job = { name: 'execute_command', args: { command: 'sleep 300', background: true } };
    const { machine, chat, reaches, only, said } = await setUp([
      { calls: [job] },
      { text: 'Started.' },
      { text: 'Yes.' },
    ]);
    const terminal = await chat('--yolo');

    await terminal.waitFor('Started.');
    terminal.send('/background');
    await terminal.waitFor('cannot move');
    await approve(terminal, 'y');
    await terminal.exit();
    await machine.run(['send', only().id, 'Is it up?']);
    await reaches('idle');
    expect(said().join('\n')).toMatch(/stopped these jobs.*\nsleep 300/);
  });

  test('an ordinary chat can be attached to, is followed through /clear, and ends with its terminal', async () => {
    const { machine, chat, reaches, only, open } = await setUp([{ text: 'Hello.' }, { text: 'Afresh.' }]);
    const terminal = await chat();

    await terminal.waitFor('Hello.');
    await reaches('idle', 'terminal');

    const attached = startTerminal(machine, ['attach', only().id], { env: { BANANA_PLAIN: '1' } });

    await attached.waitFor('Attached.');
    terminal.send('/clear');
    await attached.waitFor('New chat.');
    attached.send('Again');
    await terminal.waitFor('Afresh.');
    terminal.close();
    await attached.waitFor('The chat has ended.');
    await expect.poll(open).toEqual([]);
  });
});
