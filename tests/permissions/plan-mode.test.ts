import { expect, test } from 'vitest';
import { configureServers, sample } from '../features/mcp/setup.ts';
import { patch, read, resultsSent, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { startLibrary } from '../support/library.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { runCalls, terminal } from './headless.ts';
import { createJudge } from './judge.ts';

const FILES = { 'src/a.txt': 'one\n' };
const PLAN = { text: '1. Change a.txt' };
const ALLOW_ALL = ['tool:write_file', 'tool:patch_file', 'tool:execute_command', 'write:**', 'rm'];

test.each([
  ['--auto-approve', {}, []],
  ['--yolo', {}, ['--yolo']],
  ['Guard and allow rules', { useBananaGuard: true, permissions: { allow: ALLOW_ALL } }, []],
])('a planning run changes nothing under %s, and still reads', async (_name, settings, flags) => {
  const machine = createMachine(FILES);

  machine.configure(settings);

  const { code, results, has } = await runCalls(
    machine,
    [
      ...[read('src/a.txt'), shell('cat src/a.txt'), patch('src/a.txt', 'one', 'two'), write('b.txt', 'b')],
      ...[shell('rm -r src'), terminal('touch c.txt')],
      shell(`node -e "require('fs').writeFileSync('d.txt', '')"`),
    ],
    ['--prompt-type', 'plan', ...flags],
  );

  expect(code).toBe(0);
  expect(machine.read('src/a.txt')).toBe('one\n');
  expect(['b.txt', 'c.txt', 'd.txt'].filter(has)).toEqual([]);
  expect(results.slice(0, 2)).toEqual([expect.stringContaining('one'), expect.stringContaining('one')]);

  for (const result of results.slice(2, 6)) {
    expect(result).toMatch(/^Not run: .*plan mode.*end your turn with the plan/s);
  }
});

test('an MCP tool that may change something waits for the plan, whatever allows it', async () => {
  const machine = createMachine();
  const tools = sample({ tools: ['deploy'] });

  configureServers(machine, { ops: tools.entry });
  machine.configure({ permissions: { allow: ['tool:deploy'] } });

  const { results } = await runCalls(
    machine,
    [{ name: 'deploy', args: {} }],
    ['--prompt-type', 'plan', '--yolo'],
  );

  expect(results[0]).toContain('until the plan is approved');
  expect(tools.calls()).toEqual([]);
});

test('a person approves each edit by itself, and an earlier grant does not count', async () => {
  const machine = createMachine();
  const server = await modelServer([
    ...[{ calls: [write('a', '1')] }, { text: 'Done.' }],
    ...[{ calls: [write('b', '2')] }, { calls: [write('c', '3')] }, { text: 'Done.' }],
  ]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'session' }) });

  await chat.send('Go');
  await chat.command('/plan');
  await chat.send('Go on');

  const alone = { personOnly: true, sessionScope: undefined, reason: expect.stringContaining('plan mode') };

  expect(chat.questions).toMatchObject([{ sessionScope: expect.any(String) }, alone, alone]);
  expect(machine.read('c')).toBe('3');
});

test('after a refused command the plan is asked about, and its approval lifts the hold', async () => {
  const machine = createMachine();
  const make = { calls: [shell('echo 1 > a')] };
  const server = await modelServer([make, PLAN, make, { text: 'Done.' }]);
  const chat = await openChat(machine, server, { mode: 'plan', yolo: true, answer: () => 'approve' });

  await chat.send('Go');

  expect(resultsSent(server)[0]).toContain('until the plan is approved');
  expect(chat.questions).toMatchObject([{ kind: 'select' }]);
  expect(machine.read('a')).toBe('1\n');
});

test('a library callback that approves everything approves no edit of a plan', async () => {
  const machine = createMachine(FILES);
  const server = await modelServer([{ calls: [patch('src/a.txt', 'one', 'two')] }, PLAN]);
  const engine = await startLibrary(machine, server, { mode: 'plan', approve: () => true });

  await (await engine.openChat()).send('Go');

  expect(machine.read('src/a.txt')).toBe('one\n');
});

test('an unproved command runs read-only, and a free terminal or a lack of sandbox needs a person', async () => {
  const permissionState = { mode: 'plan', yolo: true } as const;
  const judge = createJudge(createMachine(), permissionState);
  const typing = { kind: 'terminal_input', sessionId: 't', command: 'bash', input: 'make\n' } as const;

  expect(await judge('npm test')).toMatchObject({ kind: 'allow', terms: { confinement: 'read-only' } });
  expect(await judge(typing)).toMatchObject({ personOnly: true });
  expect(await judge({ kind: 'undeclared', tool: 'x', source: 'the plugin p' })).toMatchObject({
    kind: 'deny',
  });
  expect(await judge({ kind: 'undeclared', tool: 'x', source: 's', readOnly: true })).toMatchObject({
    kind: 'allow',
  });
  expect(
    await createJudge(createMachine(), permissionState, { hasSandbox: false })('npm test'),
  ).toMatchObject({
    personOnly: true,
  });
});

test('a plan that follows an approved edit is still asked about', async () => {
  const server = await modelServer([{ calls: [write('a', '1')] }, PLAN]);
  const chat = await openChat(createMachine(), server, {
    mode: 'plan',
    answer: ({ kind }) => (kind === 'approve' ? { decision: 'once' } : 'later'),
  });

  await chat.send('Go');

  expect(chat.questions.map(({ kind }) => kind)).toEqual(['approve', 'select']);
});
