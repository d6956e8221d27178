import { expect, test } from 'vitest';
import { hookSettingsSchema, matcherPattern } from '../../src/config/hook-settings.ts';
import { readAnswer } from '../../src/features/hooks/answer.ts';
import { patch, resultsSent, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { runCalls, terminal } from './headless.ts';

const BLOCK = `echo '{"decision":"block","reason":null}'`;

function withHooks(...beforeTool: object[]) {
  const machine = createMachine({ 'a.txt': 'one\n' });

  machine.configure({ hooks: { beforeTool } });

  return machine;
}

test('a matcher with spaces and a block with no reason both hold, and a stray name is warned about', async () => {
  const machine = withHooks({ matcher: 'write_file | patch_file | wirte_file', command: BLOCK });
  const calls = [write('b.txt', ''), patch('a.txt', 'one', 'two'), shell('touch c.txt')];
  const { results, stderr, has } = await runCalls(machine, calls);

  expect(results.slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining('a hook blocked this call')));
  expect([has('b.txt'), machine.read('a.txt'), has('c.txt')]).toEqual([false, 'one\n', true]);
  expect(stderr.match(/The hook matcher .*/g)).toEqual([
    'The hook matcher "wirte_file" matches no tool on offer. The nearest is write_file.',
  ]);
});

test.each([
  ...['write_file, patch_file', 'write_file patch_file', ' ( write | patch )_file ', 'WRITE_FILE|Patch_File'],
  ...[
    '*_file',
    'write_*|patch_*',
    'tool:write_file|tool:patch_file',
    '/^(write|patch)_file$/',
    '\\w{4,5}_file',
  ],
])('the matcher %j is for both writing tools, and not for commands', (matcher) => {
  const matches = ['write_file', 'patch_file', 'execute_command'].map((name) =>
    matcherPattern(matcher).test(name),
  );

  expect(matches).toEqual([true, true, false]);
});

test.each(['Bash(git push *)', 'execute_command(git push)', 'write_file('])(
  'the matcher %j is refused',
  (matcher) => {
    expect(hookSettingsSchema.safeParse({ beforeTool: [{ matcher, command: 'true' }] }).success).toBe(false);
  },
);

test.each([
  ...['{"decision":"Block"}', '{"Decision":" deny ","reason":{"rule":1}}', '\ufeff{"decision":"block"}\r\n'],
  ...['Checking "a {\n{\n  "decision": "block"\n}\ndone', '```json\n{"decision":"block"}\n```'],
  ...[
    '{"decision":"allow"}\n{"decision":"block"}',
    '[{"decision":"block"}]',
    '\x1b[31m{"decision":"block"}\x1b[0m',
  ],
  ...[
    "{'decision': 'block'}",
    '{decision:block}',
    '{"decision":"block","reason":"no "x""}',
    'BLOCK',
    'Denied: no',
  ],
  ...[
    '{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":null}}',
    '{"block":true}',
  ],
  ...['{"permission_decision":"deny"}', '{"permission":"deny"}', '{"decision":{"behavior":"deny"}}'],
  ...['{"continue":false}', '{"allow":false}', '{"action":"block"}', JSON.stringify('{"decision":"block"}')],
])('the output %j blocks', (stdout) => {
  expect(readAnswer(stdout, '', true).decision).toBe('block');
});

test.each([
  ...['', 'ok', 'Checked 3 blocks', '{}', '{"decision":"approve"}', '{"decision":null}', '{"block":false}'],
  ...['{"continue":true,"status":"fine"}', '{"tool_input":{"decision":"block","content":"decision: block"}}'],
  ...['{"decision":"allow","reason":"nothing to block"}', '[INFO] checked {a,b}'],
])('the output %j lets the call go on', (stdout) => {
  expect(readAnswer(stdout, '', true).decision).toBe('allow');
});

test.each([
  '{"decision":"blok"}',
  '{"decision":false}',
  '{"decision":"bl',
  '{"hookSpecificOutput":{"updatedInput":{}}}',
])('the output %j is not understood', (stdout) => {
  expect(readAnswer(stdout, '', true).decision).toBe('unclear');
});

test('after a call, plain words and a wish to stop are no objection', () => {
  for (const stdout of ['Blocked: 0 files', '{"continue":false}', '{"ok":false}']) {
    expect(readAnswer(stdout, '', false).decision, stdout).toBe('allow');
  }
});

test('an answer that is not understood blocks the call with a warning, and "ask" needs a person', async () => {
  const machine = withHooks(
    { matcher: 'write_file', command: `echo '{"decision":"maybe"}'` },
    { matcher: 'execute_command', command: `echo '{"decision":"ask","reason":"It deploys."}'` },
  );
  const { results, stderr, has } = await runCalls(machine, [write('b', ''), shell('touch b')], ['--yolo']);

  expect(has('b')).toBe(false);
  expect(stderr).toContain('Its answer is not understood: {"decision":"maybe"}');
  expect(results[1]).toContain('It deploys. Only a person');
});

test('a person is asked once about a call that a hook leaves to them', async () => {
  const machine = withHooks({ command: `echo '{"decision":"ask"}'` });
  const server = await modelServer([{ calls: [shell('echo 1 > b')] }, { text: 'Done.' }]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'once' }) });

  await chat.send('Go');

  expect(chat.questions).toMatchObject([{ personOnly: true, sessionScope: undefined }]);
  expect(machine.read('b')).toBe('1\n');
});

test.each(['execute_command', 'Bash'])(
  'a hook for %s sees what a terminal starts, and what is typed',
  async (matcher) => {
    const command = `grep -q '"tool_name":"${matcher}".*"command":"touch b"' && exit 2; exit 0`;
    const type = (input: string) => ({ name: 'send_to_terminal', args: { sessionId, input } });
    const script = [() => terminal('touch b'), () => terminal('sh'), () => type('tou'), () => type('ch b\n')];
    let sessionId = '';
    const server = await modelServer(({ messages }) => {
      sessionId ||= /sessionId\W+([\w-]+)/.exec(messages.at(-1)?.text ?? '')?.[1] ?? '';

      const next = script.shift();

      return next ? { calls: [next()] } : { text: 'Done.' };
    });

    await (await openChat(withHooks({ matcher, command }), server, { yolo: true })).send('Go');

    expect(resultsSent(server).map((text) => text.includes('a hook blocked'))).toEqual([
      true,
      false,
      false,
      true,
    ]);
  },
);

test("a hook for Claude Code's Edit gets the fields that it reads", async () => {
  const machine = withHooks({ matcher: 'Edit|Write', command: 'cat > input.json' });

  await runCalls(machine, [patch('a.txt', 'one', 'two')]);

  expect(JSON.parse(machine.read('input.json'))).toMatchObject({
    tool_name: 'Edit',
    called_as: 'patch_file',
    tool_input: { file_path: `${machine.project}/a.txt`, old_string: 'one', new_string: 'two' },
  });
});
