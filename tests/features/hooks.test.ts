import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, resultsSent, serverFlags, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { filler } from '../support/filler.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning } from '../support/processes.ts';

const DONE = { text: 'Done.' };

async function chatWith(hooks: object, script, options = {}) {
  const machine = createMachine();
  const server = await modelServer(script);

  machine.configure({ hooks });

  const chat = await openChat(machine, server, { yolo: true, ...options });

  return { machine, server, chat, has: (name: string) => existsSync(join(machine.project, name)) };
}

test('a hook reads the call as JSON, and exit code 2 blocks it with a reason, only for the tools that match', async () => {
  const command = 'cat > input.json; echo "Ask Sam first." >&2; exit 2';
  const { machine, server, chat, has } = await chatWith(
    { beforeTool: [{ matcher: 'write_file|execute', command }] },
    [{ calls: [write('a.txt', 'one'), shell('touch b.txt')] }, DONE],
  );

  await chat.send('Go');

  expect([has('a.txt'), has('b.txt')]).toEqual([false, true]);
  expect(resultsSent(server)[0]).toContain('a hook blocked this call. Ask Sam first.');
  expect(JSON.parse(machine.read('input.json'))).toEqual({
    hook_event_name: 'beforeTool',
    session_id: chat.id,
    cwd: machine.project,
    tool_name: 'write_file',
    tool_input: { filepath: 'a.txt', content: 'one' },
    paths: [join(machine.project, 'a.txt')],
  });
});

test.each([
  ['fails', { command: 'echo broken >&2; exit 1' }, 'exited with code 1.\nbroken'],
  ['is not installed', { command: 'no-such-guard' }, 'exited with code 127'],
  ['is killed', { command: 'kill -KILL $$' }, 'ended by SIGKILL'],
  ['times out', { command: 'sleep 600', timeout: 0.2 }, 'did not end within 0.2 s'],
  ['prints a block', { command: `echo '{"decision":"block","reason":"No."}'` }, 'blocked this call. No.'],
  [
    'prints a denial',
    { command: `echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'` },
    'blocked this call',
  ],
])('a call does not run when the hook before it %s', async (_how, hook, cause) => {
  const { server, chat, has } = await chatWith({ beforeTool: [hook] }, [
    { calls: [write('a.txt', filler(100_000))] },
    DONE,
  ]);

  await chat.send('Go');

  expect(has('a.txt')).toBe(false);
  expect(resultsSent(server)[0]).toContain(cause);
});

test('a hook that passes approves nothing', async () => {
  const { chat, has } = await chatWith(
    { beforeTool: [{ command: 'true' }] },
    [{ calls: [write('../a.txt', 'one')] }, DONE],
    {
      yolo: false,
      answer: () => ({ decision: 'deny' }),
    },
  );

  await chat.send('Go');

  expect([chat.questions.length, has('../a.txt')]).toEqual([1, false]);
});

test('hooks after a call add to its result, see no keys, and only warn when they fail', async () => {
  const key = 'sk-0123456789abcdefghij';
  const { machine, server, chat } = await chatWith(
    {
      afterTool: [
        { command: 'cat > seen; env >> seen; echo Tidy.' },
        { command: 'exit 7' },
        { command: 'echo Line 1 is long. >&2; exit 2' },
      ],
    },
    [{ calls: [read('a.txt')] }, DONE],
    { env: { OPENAI_API_KEY: key, GROQ_API_KEY: `${key}-groq` } },
  );

  machine.write({ 'a.txt': `hello ${key}` });
  await chat.send('Go');

  expect(resultsSent(server)[0]).toMatch(/hello.*A hook adds:\nTidy\..*found a problem:\nLine 1 is long\./s);
  expect(chat.notices).toContain('The hook `exit 7` failed. It exited with code 7.');
  expect(machine.read('seen')).toContain('hello');
  expect(machine.read('seen')).not.toContain(key);
});

test("a formatter's changes are shown to the model, do not stop its next edit, and are undone with the turn", async () => {
  const command = 'tr a-z A-Z < a.txt > t && mv t a.txt && echo ran > other.txt';
  const { machine, server, chat, has } = await chatWith(
    { afterTool: [{ matcher: 'write_file|patch_file', command }] },
    [
      { calls: [write('a.txt', 'one\n')] },
      { calls: [write('a.txt', 'two\n')] },
      { calls: [patch('a.txt', 'TWO', 'three')] },
      DONE,
    ],
    { answer: (question) => (question.kind === 'confirm' ? true : question.options[0].value) },
  );

  machine.write({ 'other.txt': 'mine' });
  await chat.send('Go');

  expect(machine.read('a.txt')).toBe('THREE\n');
  expect(resultsSent(server)[0]).toMatch(/A hook then changed a.txt..*-one\n\+ONE/s);
  expect(resultsSent(server).join()).not.toContain('have not seen');

  await chat.command('/undo');

  expect([has('a.txt'), machine.read('other.txt')]).toEqual([false, 'mine']);
});

test('a hook at the end of a turn sends the model back to work until it passes', async () => {
  const { server, chat } = await chatWith(
    { turnEnd: [{ command: 'test -f a.txt || { echo a.txt is missing >&2; exit 2; }' }] },
    [DONE, { calls: [write('a.txt', 'one')] }, { text: 'Really done.' }],
  );

  expect(await chat.send('Go')).toEqual({ outcome: 'done', text: 'Really done.' });
  expect(server.requests[1].messages.at(-1).text).toContain('a.txt is missing');
});

test('a hook that is never content gets five rounds a turn, and the user is told', async () => {
  const { chat } = await chatWith({ turnEnd: [{ command: 'echo More. >&2; exit 2' }] }, () => DONE);

  await chat.send('Go');
  await chat.send('Again');

  expect(chat.events.filter(({ type }) => type === 'step_start')).toHaveLength(12);
  expect(chat.notices).toContain('A hook still objects after 5 rounds, so the turn ends here: More.');
});

test.each([
  ['exits', 'sleep 600 & echo $! > pid'],
  ['is interrupted', 'trap "" TERM; sleep 600 & echo $! > p; mv p pid; wait'],
])('what a hook started is ended when it %s', async (how, command) => {
  const { machine, chat, has } = await chatWith({ turnEnd: [{ command }] }, [DONE]);
  const turn = chat.send('Go');

  if (how === 'is interrupted') {
    await expect.poll(() => has('pid')).toBe(true);
    chat.client.interrupt(chat.id);
  }

  await turn;

  expect(isRunning(Number(machine.read('pid')))).toBe(false);
});

test("a project's hooks need trust, are shown whole in the question, and add to the user's", async () => {
  const command = 'echo project >> ran # x://$(true)@y';
  const machine = createMachine({
    '.banana/settings.local.json': JSON.stringify({ hooks: { turnEnd: [{ command }] } }),
  });
  const server = await modelServer(() => DONE);

  machine.configure({ hooks: { turnEnd: [{ command: 'echo user >> ran' }] } });
  await machine.run(['-p', 'Go', ...serverFlags(server)]);

  expect(machine.read('ran')).toBe('user\n');

  const chat = await openChat(machine, server, { answer: () => true });

  await chat.send('Go');

  expect(chat.questions[0].details).toContain(`hooks.turnEnd: adds "${command}"\n  ! This runs`);
  expect(machine.read('ran')).toBe('user\nuser\nproject\n');
});

test.each([
  [{ PreToolUse: [] }, '"hooks.PreToolUse" must be one of beforeTool, afterTool, beforePrompt'],
  [
    { beforeTool: [{ command: 'true', match: 'a' }] },
    '"hooks.beforeTool.0.match" must be one of command, timeout, matcher',
  ],
  [
    { beforeTool: [{ command: 'true', matcher: '(' }] },
    '"hooks.beforeTool.0.matcher" must be a regular expression',
  ],
])('the faulty hooks %j stop the start', async (hooks, cause) => {
  await expect(chatWith(hooks, [])).rejects.toThrow(cause);
});
