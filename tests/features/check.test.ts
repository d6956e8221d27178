import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, resultsSent, serverFlags, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const DONE = { text: 'Done.' };
const CHECK = 'grep -q right f || { echo "f is wrong"; exit 7; }';

test('a failure goes back to the model, and the receipt shows the pass', async () => {
  const server = await modelServer([
    { calls: [write('f', 'wrong')] },
    DONE,
    { calls: [write('f', 'right')] },
    DONE,
  ]);
  const chat = await openChat(createMachine(), server, { yolo: true, check: CHECK });

  expect(await chat.send('Go')).toEqual({ outcome: 'done', text: 'Done.' });
  expect(server.requests[2]?.messages.at(-1)?.text).toMatch(/Exit code 7\nf is wrong[\s\S]*round 1 of 3/);
  expect(chat.events.find(({ type }) => type === 'receipt')).toMatchObject({
    receipt: { checks: [{ command: CHECK, exitCode: 0, stale: false, required: true }] },
  });
});

test.each([
  ['only talked', [DONE]],
  ['ran a command that changed nothing', [{ calls: [shell('node -e 0')] }, DONE]],
])('a turn that %s is not checked', async (_name, replies) => {
  const machine = createMachine();

  await (
    await openChat(machine, await modelServer(replies), { yolo: true, interactive: true, check: 'touch ran' })
  ).send('Go');

  expect(existsSync(join(machine.project, 'ran'))).toBe(false);
});

test.each([
  ['run', ['run', '--prompt', 'Go']],
  ['-p', ['-p', 'Go', '--yolo']],
])('%s exits with 4 when the check still fails after its rounds', async (_name, args) => {
  const machine = createMachine();
  const server = await modelServer([{ calls: [shell('echo wrong > f')] }, DONE, DONE]);

  machine.configure({ checkRounds: 1 });

  const { code, stderr } = await machine.run([
    ...args,
    '--check',
    CHECK,
    '--llm-url',
    server.url,
    '--llm-model',
    'm',
  ]);

  expect(code).toBe(4);
  expect(stderr).toContain('The check still fails');
  expect(server.requests).toHaveLength(3);
});

test.each([
  ['is sent back, and the run exits with 4', {}, ['--check', CHECK], 4, 2],
  ['passes when the check does', {}, ['--check', 'true'], 0, 1],
  ['is not sent back by a check in the settings, but the run exits with 4', { check: CHECK }, [], 4, 1],
])('in a script, a model that edits nothing %s', async (_name, settings, flags, exitCode, requests) => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'The tests pass now.' }, DONE]);

  machine.configure({ checkRounds: 1, ...settings });

  expect((await machine.run(['run', '--prompt', 'Go', ...flags, ...serverFlags(server)])).code).toBe(
    exitCode,
  );
  expect(server.requests).toHaveLength(requests);
});

test('with checkAlways off, a script is told that the check was not run', async () => {
  const machine = createMachine();
  const flags = serverFlags(await modelServer([DONE]));

  machine.configure({ checkAlways: false });

  const { code, stderr } = await machine.run(['run', '--prompt', 'Go', '--check', CHECK, ...flags]);

  expect(code).toBe(0);
  expect(stderr).toContain('No file changed, so the check was not run');
});

test("a pipe hides no failure, in the model's commands or in the user's check", async () => {
  const machine = createMachine({ 'package.json': '{ "scripts": { "test": "exit 5", "lint": "true" } }' });
  const calls = [shell('test -d nope && node --test'), shell('npm run lint && npm test 2>&1 | tail -5')];
  const server = await modelServer([{ calls }, DONE]);

  machine.configure({ checkRounds: 0 });

  const { code, stdout } = await machine.run([
    'run',
    '--prompt',
    'Go',
    '--check',
    'npm t | tail',
    ...serverFlags(server),
  ]);

  expect(code).toBe(4);
  expect(resultsSent(server)[1]).toMatch(/^Exit code 0\n[\s\S]*`npm test` failed, with exit code 5/);
  expect(parseLines(stdout).at(-2).data.checks).toEqual([
    { command: 'npm run lint', exit_code: 0, stale: false, masked: false },
    { command: 'npm t | tail', exit_code: 5, stale: false, masked: false },
  ]);
});

test('with checkAlways, a model that only talked is sent back to make the change', async () => {
  const machine = createMachine();
  const server = await modelServer([DONE, { calls: [write('f', 'wrong')] }, DONE, DONE]);

  machine.configure({ check: CHECK, checkAlways: true, checkRounds: 2 });

  expect(await (await openChat(machine, server, { yolo: true })).send('Go')).toMatchObject({
    failedCheck: CHECK,
  });
  expect(server.requests[1]?.messages.at(-1)?.text).toContain('No file has changed');
  expect(server.requests[3]?.messages.at(-1)?.text).toMatch(/round 2 of 2/);
  expect(server.requests[3]?.messages.at(-1)?.text).not.toContain('No file has changed');
});

test('checkAlways leaves an answer in ask mode alone', async () => {
  const machine = createMachine();

  machine.configure({ check: CHECK, checkAlways: true });

  const chat = await openChat(machine, await modelServer([DONE]));

  await chat.command('/ask');
  expect(await chat.send('Why?')).toEqual({ outcome: 'done', text: 'Done.' });
});

test('each turn has its own rounds, and a check that hangs is a failure', async () => {
  const machine = createMachine();
  const server = await modelServer([
    { calls: [write('f', '1')] },
    DONE,
    DONE,
    { calls: [write('g', '2')] },
    DONE,
    DONE,
  ]);

  machine.configure({ check: 'sleep 60', checkRounds: 1, checkTimeoutSeconds: 1 });

  const chat = await openChat(machine, server, { yolo: true });

  expect(await chat.send('One')).toMatchObject({ failedCheck: 'sleep 60' });
  expect(await chat.send('Two')).toMatchObject({ failedCheck: 'sleep 60' });
  expect(server.requests).toHaveLength(6);
});

test('an interrupt stops the check and the turn', async () => {
  const server = await modelServer([{ calls: [write('f', '1')] }, DONE]);
  const chat = await openChat(createMachine(), server, { yolo: true, check: 'echo started; sleep 60' });

  chat.client.subscribe((event) => event.type === 'tool_output' && chat.client.interrupt(chat.id));

  expect(await chat.send('Go')).toEqual({ outcome: 'interrupted' });
});
