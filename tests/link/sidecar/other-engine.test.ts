/** Our client against small engines that share no code with ours. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openRunLog } from '../../../src/cli/run-log-file.ts';
import { Translation } from '../../../src/link/sidecar/translation.ts';
import { WireError } from '../../../src/protocol/stdio-wire.ts';
import { parseLines, serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { isRunning } from '../../support/processes.ts';
import { writeProgram } from '../../support/stdio.ts';
import { startTerminal } from '../../support/terminal.ts';

const KEY = 'sk-test-0123456789abcdefghij';

/** `turn` is the body of an async function that runs at each `chat.start`. */
function engine(machine: ReturnType<typeof createMachine>, turn: string) {
  return writeProgram(
    machine,
    'engine.cjs',
    `#!${process.execPath}
const { writeFileSync } = require('node:fs');
const waiting = {};
const send = (value) => console.log(JSON.stringify(value));
const emit = (type, data) => send({ type, session_id: 'theirs', data });
const next = (key) => new Promise((resolve) => { waiting[key] = resolve; });
const call = (method, params) => { send({ id: 'e', method, params }); return next('e'); };
const save = (value) => writeFileSync('saved.json', JSON.stringify(value));
require('node:readline').createInterface({ input: process.stdin }).on('line', async (text) => {
  const line = JSON.parse(text);
  if (line.method !== 'chat.start') return waiting[line.method ?? line.id]?.(line);
  send({ id: line.id, result: { session_id: 'theirs' } });
  ${turn}
});`,
  );
}

async function run(turn: string, flags: string[] = [], machine = createMachine(), env = {}) {
  const result = await machine.run(['run', '--prompt', 'go', '--sidecar', engine(machine, turn), ...flags], {
    env,
  });

  return { ...result, lines: parseLines(result.stdout), saved: () => JSON.parse(machine.read('saved.json')) };
}

test('a missing engine and a flag that it cannot honour are errors, and --sidecar beats the variable', async () => {
  const machine = createMachine({ plain: '' });
  const env = { BANYA_CORE_BIN: './gone' };
  const failure = (words: string) => ({ code: 1, stdout: '', stderr: expect.stringContaining(words) });

  expect(await machine.run(['run', '--prompt', 'go'], { env })).toEqual(
    failure('./gone as the engine: it does not exist'),
  );
  expect(await machine.run(['-p', 'go', '--sidecar', 'plain'])).toEqual(failure('not executable'));
  expect(await run('', ['--sandbox'], machine, env)).toMatchObject(failure('--sandbox cannot be used'));
});

test.each([
  ['exits', "console.error('last words'); process.exit(7)", /last words.*exit code 7/s],
  ['sends an error and no done', "emit('error', { code: 'odd', message: 'No luck.' })", /\(odd\): No luck/],
  [
    'sends a malformed event',
    "emit('approval_needed', { tool_call_id: 4 })",
    /broke the protocol.*tool_call_id/,
  ],
])('when the engine %s, run ends with code 3 and the cause', async (_name, turn, cause) => {
  const { code, stderr, lines } = await run(turn);

  expect(code).toBe(3);
  expect(stderr).toMatch(cause);
  expect(lines.at(-1).data).toMatchObject({ phase: 'exit', reason: 'error' });
});

test('an engine that ignores chat.cancel is stopped', async () => {
  const { code, saved } = await run('save(process.pid); setInterval(() => {}, 1000)', ['--timeout', '1s']);

  expect(code).toBe(2);
  expect(isRunning(saved())).toBe(false);
});

test('shell.run gives both outputs, times out, hides keys and obeys deny rules, as approvals do', async () => {
  const machine = createMachine({ 'a.txt': KEY });

  machine.configure({ permissions: { deny: ['rm'] } });

  const { saved, code, stderr } = await run(
    `console.log('a banner');
    const replies = [
      await call('shell.run', { command: 'echo "out$OPENAI_API_KEY"; cat a.txt >&2; exit 4' }),
      await call('shell.run', { command: 'sleep 60', timeout_ms: 50 }),
      await call('shell.run', { command: 'rm a.txt' }),
      await call('llm.cancel', { request_id: 'none' }),
      await call('other'),
    ];
    for (const command of ['rm a.txt', 'ls']) {
      emit('approval_needed', { tool_call_id: command, tool_name: 'bash', command });
      replies.push((await next('approval.respond')).params);
    }
    save(replies);
    emit('done');`,
    [],
    machine,
    { OPENAI_API_KEY: KEY },
  );

  expect(code).toBe(0);
  expect(stderr).toContain('a line that is not a JSON object');
  expect(saved()).toMatchObject([
    { result: { exit_code: 4, stdout: 'out\n', stderr: expect.stringContaining('hidden') } },
    { result: { exit_code: -1, timed_out: true } },
    { error: { code: 'shell_backend_error', message: expect.stringContaining('rule') } },
    { result: { cancelled: false } },
    { error: { code: 'method_not_implemented' } },
    { session_id: 'theirs', tool_call_id: 'rm a.txt', approved: false },
    { session_id: 'theirs', tool_call_id: 'ls', approved: true },
  ]);
  expect(existsSync(join(machine.project, 'a.txt'))).toBe(true);
});

test('llm.chat pairs calls with results for a strict provider, and its text is shown when the engine sends none', async () => {
  const machine = createMachine();
  const server = await modelServer([{ text: 'From the model.' }]);
  const messages = [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'go' },
    {
      role: 'assistant',
      tool_calls: ['a', 'b'].map((id) => ({ id, function: { name: 'look', arguments: '{}' } })),
    },
    { role: 'tool', tool_call_id: 'b', content: 'second' },
    { role: 'tool', tool_call_id: 'lost', content: 'stray' },
  ];
  const params = JSON.stringify({ messages, tools: [{ function: { name: 'look' } }] });
  const path = engine(machine, `save([await call('llm.chat', ${params}), process.env]); emit('done');`);
  const flags = ['-p', 'go', '--sidecar', path];
  const { stdout } = await machine.run(
    [...flags, '--provider', 'claude', '--llm-key', KEY, ...serverFlags(server)],
    {
      env: { BANYA_MAIN_PROVIDER: 'gemini', BANYA_MAIN_API_KEY: 'for-gemini' },
    },
  );
  const [reply, env] = JSON.parse(machine.read('saved.json'));

  expect(stdout).toBe('From the model.\n');
  expect(reply.result).toEqual({ content: 'From the model.', finish_reason: 'stop' });
  expect(server.requests[0].system).toContain('Be brief.');
  expect(server.requests[0].messages.slice(2)).toMatchObject([
    { callId: 'a', isError: true },
    { callId: 'b', text: 'second' },
    { role: 'user', text: 'stray' },
  ]);
  expect(env).toMatchObject({ BANYA_MAIN_PROVIDER: 'claude', BANYA_MAIN_ENDPOINT: server.url });
  expect(JSON.stringify(env)).not.toMatch(new RegExp(`${KEY}|for-gemini`));

  await machine.run(flags);
  expect(JSON.parse(machine.read('saved.json'))[0].error.code).toBe('no_llm_backend');
});

test("a chat logs the engine's stderr without keys, and starts an engine again that has ended", async () => {
  const machine = createMachine();
  const logs = join(machine.home, '.local/share/banana-code/logs');
  const path = engine(
    machine,
    `console.error('noise ${KEY}');
    if (line.params.message === 'crash') process.exit(9);
    emit('content_delta', { content: 'Still here.' });
    emit('done');`,
  );
  const terminal = startTerminal(machine, ['--sidecar', path], {
    env: { OPENAI_API_KEY: KEY },
    columns: 200,
  });

  await terminal.waitFor('MODE');
  terminal.send('crash');
  await terminal.waitFor('exit code 9');
  terminal.send('again');
  await terminal.waitFor('Still here.');
  terminal.send('/exit');
  await terminal.exit();

  expect(terminal.text()).not.toContain('noise');
  expect(terminal.text()).toContain('Cost: unknown');
  expect(readdirSync(logs)).toEqual([expect.stringMatching(/^sidecar-\d{8}-\d{6}\.log$/)]);
  expect(readFileSync(join(logs, readdirSync(logs)[0]), 'utf8').match(/noise \[.*hidden/g)).toHaveLength(2);
});

test('with BANYA_SIDECAR_STDERR=inherit it stays on the terminal, and there is no log', async () => {
  const machine = createMachine();
  const terminal = startTerminal(
    machine,
    ['--sidecar', engine(machine, "console.error('noise'); emit('done')")],
    {
      env: { BANYA_SIDECAR_STDERR: 'inherit' },
    },
  );

  await terminal.waitFor('MODE');
  terminal.send('go');
  await expect.poll(terminal.output).toContain('noise');
  expect(existsSync(join(machine.home, '.local/share/banana-code/logs'))).toBe(false);
});

test('invoked as banya, the log goes to the folder of that name', async () => {
  const machine = createMachine();
  const log = await openRunLog(
    {
      host: { env: machine.env, home: machine.home, cwd: machine.project },
      commandName: 'banya',
      interactive: true,
      choice: {},
    },
    new Date(2026, 0, 2, 3, 4, 5),
  );

  log.add('no newline');
  log.close();

  expect(
    readFileSync(join(machine.home, '.local/share/banya/logs/sidecar-20260102-030405.log'), 'utf8'),
  ).toBe('no newline');
});

test('any sequence of events is translated or refused by name, and no call ends before it starts', () => {
  const type = fc.constantFrom(
    'stream_start',
    'content_delta',
    'content_done',
    'tool_call_start',
    'tool_call_delta',
    'tool_call_done',
    'meta',
    'other',
  );
  const field = fc.constantFrom('id', 'name', 'args', 'status', 'content', 'phase', 'result');
  const value = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom('a', 'running', 'retry', 'receipt') },
    fc.jsonValue({ maxDepth: 1 }),
  );
  const event = fc.record({
    type,
    data: fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.dictionary(field, value)),
  });

  fc.assert(
    fc.property(fc.array(event, { minLength: 10 }), (events) => {
      const translation = new Translation();
      const ours = events.flatMap((each) => {
        try {
          return translation.translate(each);
        } catch (error) {
          expect(error).toBeInstanceOf(WireError);

          return [];
        }
      });
      const open = new Set();

      for (const each of ours) {
        if (each.type === 'tool_start') {
          open.add(each.call.id);
        } else if (each.type === 'message' && each.message.role === 'tool') {
          expect(open.delete(each.message.callId)).toBe(true);
        }
      }
    }),
    { seed: 8102, numRuns: 200 },
  );
});
