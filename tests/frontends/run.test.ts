import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, patch, read, resultsSent, serverFlags, shell, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';
import { isRunning } from '../support/processes.ts';

const DONE = { text: 'Done.' };
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$/;

async function run(script: Script, flags: string[] = [], machine = createMachine()) {
  const server = await modelServer(script);
  const result = await machine.run(['run', '--prompt', 'go', ...serverFlags(server), ...flags]);
  const lines = parseLines(result.stdout);

  return {
    ...result,
    machine,
    server,
    lines,
    exit: lines.at(-1).data,
    dataOf: (type: string) => lines.filter((line) => line.type === type).map(({ data }) => data),
  };
}

test.each(['llm-server', 'claude', 'ollama'])(
  'through %s, a task reads, edits and checks a file',
  async (provider) => {
    const machine = createMachine({ 'sum.js': 'console.log(2 - 3);\n' });
    const script = [
      { calls: [read('sum.js')] },
      { calls: [patch('sum.js', '2 - 3', '2 + 3'), shell('node sum.js')] },
      DONE,
    ];
    const { code, server } = await run(script, ['--provider', provider], machine);

    expect(code).toBe(0);
    expect(machine.read('sum.js')).toBe('console.log(2 + 3);\n');
    expect(resultsSent(server)[2]).toMatch(/^Exit code 0\s+5\b/);
  },
);

test('the stream has the documented lines in order, between start and exit', async () => {
  const { lines, dataOf, stderr } = await run([
    { text: 'Let me see.', calls: [shell('echo hi | tee out')] },
    DONE,
  ]);
  const kinds = lines.map(({ type, data }) => (type === 'meta' ? data.phase : type));
  const sessionId = lines[0].data.session_id;
  const [call] = dataOf('tool_call_start');

  expect(kinds.filter((kind, index) => kind !== kinds[index - 1] && kind !== 'tool_call_delta')).toEqual([
    'start',
    ...['stream_start', 'content_delta', 'content_done'],
    ...['tool_call_start', 'approval_needed', 'tool_call_done'],
    ...['stream_start', 'content_delta', 'content_done'],
    'done',
    'patch_refresh_skip',
    'receipt',
    'exit',
  ]);
  expect(lines[0]).toEqual({ type: 'meta', data: { phase: 'start', session_id: sessionId, elapsed_ms: 0 } });
  expect(lines.at(-1).data).toEqual({
    phase: 'exit',
    reason: 'done',
    session_id: sessionId,
    elapsed_ms: expect.any(Number),
  });
  expect(lines.filter(({ type, session_id }) => type !== 'meta' && session_id !== sessionId)).toEqual([]);
  expect(
    dataOf('content_delta')
      .map(({ content }) => content)
      .join(''),
  ).toBe('Let me see.Done.');
  expect(dataOf('approval_needed')).toMatchObject([
    { tool_call_id: call.id, tool_name: 'execute_command', command: 'echo hi | tee out' },
  ]);
  expect(dataOf('tool_call_done')).toEqual([
    {
      id: call.id,
      name: 'execute_command',
      args: { command: 'echo hi | tee out' },
      status: 'done',
      result: expect.stringContaining('hi'),
      started_at: expect.stringMatching(RFC_3339),
      ended_at: expect.stringMatching(RFC_3339),
    },
  ]);
  expect(stderr).toBe('');
});

test('--auto-approve=false denies without waiting', async () => {
  const { code, machine, dataOf } = await run(
    [{ calls: [write('a.txt', 'a')] }, DONE],
    ['--auto-approve=false'],
  );

  expect(code).toBe(0);
  expect(dataOf('tool_call_done')).toMatchObject([
    { status: 'failed', error: expect.stringContaining('denied') },
  ]);
  expect(existsSync(join(machine.project, 'a.txt'))).toBe(false);
});

test('a deny rule holds although every approval is given', async () => {
  const machine = createMachine({ 'a.txt': 'a' });

  machine.configure({ permissions: { deny: ['rm'] } });

  const { dataOf } = await run([{ calls: [shell('true && rm a.txt')] }, DONE], ['--yolo'], machine);

  expect(dataOf('tool_call_done')).toMatchObject([{ status: 'failed' }]);
  expect(machine.read('a.txt')).toBe('a');
});

test('a stream cut inside a call is retried: the marker voids its text, and the call runs once', async () => {
  const reply = { text: 'Adding.', calls: [shell('echo x >> count')] };
  const { code, lines, machine } = await run([{ ...reply, cut: 'mid_arguments' }, reply, DONE]);
  const retry = lines.findIndex(({ data }) => data?.phase === 'retry');

  expect(code).toBe(0);
  expect(lines.slice(retry, retry + 2)).toMatchObject([
    { data: { attempt: 1, reason: expect.any(String) } },
    { type: 'stream_start' },
  ]);
  expect(lines.filter(({ type }) => type === 'tool_call_start')).toHaveLength(1);
  expect(machine.read('count')).toBe('x\n');
});

test('a provider failure exits 3, with JSON alone on stdout and no stack trace', async () => {
  const { code, exit, dataOf, stderr } = await run([{ fail: { status: 401 } }]);

  expect(code).toBe(3);
  expect(dataOf('error')).toEqual([{ code: 'auth', message: exit.error }]);
  expect(exit.reason).toBe('error');
  expect(stderr).toBe(`banana: ${exit.error}\n`);
});

test('--timeout ends a running command and exits 2', async () => {
  const { code, exit, machine } = await run(
    [{ calls: [shell('echo $$ > pid; sleep 600')] }],
    ['--timeout', '4s'],
  );

  expect([code, exit.reason]).toEqual([2, 'timeout']);
  expect(isRunning(Number(machine.read('pid')))).toBe(false);
});

test('text does not put off --idle-abort', async () => {
  const { code, exit } = await run(
    [{ text: 'Thinking aloud', stall: 'mid_stream' }],
    ['--idle-abort', '500ms'],
  );

  expect([code, exit.reason]).toEqual([2, 'idle_abort']);
});

test.each(['ask', 'plan'])('--idle-abort does not apply in %s mode', async (mode) => {
  const { exit } = await run(
    [{ stall: 'before_headers' }],
    ['--prompt-type', mode, '--idle-abort', '1ms', '--timeout', '500ms'],
  );

  expect(exit.reason).toBe('timeout');
});

test("--thinking-abort counts the model's time between calls, not a tool's", async () => {
  const { code, exit, dataOf } = await run(
    [{ calls: [shell('sleep 3')] }, { stall: 'before_headers' }],
    ['--thinking-abort', '2s'],
  );

  expect(dataOf('tool_call_done')).toMatchObject([{ status: 'done' }]);
  expect([code, exit.reason]).toEqual([2, 'idle_abort']);
  expect(exit.error).toContain('--thinking-abort');
});

test('a signal ends the turn, and the exit marker is still last', async () => {
  const server = await modelServer([{ stall: 'before_headers' }]);
  const { child, finished } = createMachine().start(['run', '--prompt', 'go', ...serverFlags(server)]);

  await expect.poll(() => server.requests.length).toBe(1);
  child.kill('SIGTERM');

  const { code, stdout } = await finished;

  expect(code).toBe(143);
  expect(parseLines(stdout).at(-1).data).toMatchObject({ phase: 'exit', reason: 'error' });
});

test('a reader that goes away stops the run without a stack trace', async () => {
  const server = await modelServer(() => ({ calls: [shell(`echo ${server.requests.length}`)] }));
  const { child, finished } = createMachine().start(['run', '--prompt', 'go', ...serverFlags(server)]);

  child.stdout.once('data', () => child.stdout.destroy());

  expect(await finished).toMatchObject({ code: 141, stderr: 'banana: Standard output was closed.\n' });
});

test('the task can come from a file or stdin, --prompt beats both, and --workspace moves the work', async () => {
  const machine = createMachine({ 'my task.txt': '\uFEFFfrom the file', 'sub/keep': '' });
  const server = await modelServer(({ messages }) =>
    messages.length > 1 ? DONE : { calls: [write('out', messages[0]?.text ?? '')] },
  );
  const taskOf = async (flags: string[], stdin?: string) => {
    // A file that the model has not read cannot be replaced.
    rmSync(join(machine.project, 'sub/out'), { force: true });
    await machine.run(['run', '--workspace', 'sub', ...serverFlags(server), ...flags], { stdin });

    return machine.read('sub/out');
  };

  expect(await taskOf(['--prompt-file', 'my task.txt'])).toBe('from the file');
  expect(await taskOf(['--prompt-file', '-'], 'from stdin')).toBe('from stdin');
  expect(await taskOf(['--prompt-file', 'my task.txt', '--prompt', 'from the flag'])).toBe('from the flag');
});

test('--resume carries on the chat that the start marker named', async () => {
  const first = await run([DONE, DONE]);
  const second = await first.machine.run(['run', '--prompt', 'more', '--resume', first.exit.session_id]);

  expect(parseLines(second.stdout)[0].data.session_id).toBe(first.exit.session_id);
  expect(first.server.requests[1]?.messages.map(({ text }) => text)).toEqual(['go', 'Done.', 'more']);
});
