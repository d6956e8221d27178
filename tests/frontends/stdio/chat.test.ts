import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, resultsSent, serverFlags, shell, write } from '../../support/calls.ts';
import { filler } from '../../support/filler.ts';
import { createMachine } from '../../support/machine.ts';
import { isRunning } from '../../support/processes.ts';
import { startCore } from '../../support/stdio.ts';
import { DONE, openCore } from './open-core.ts';

const STALL = { text: 'Thinking', stall: 'mid_stream' } as const;

test('chat.start is answered before its events, which come in order and name the session', async () => {
  const { core, server } = await openCore([{ text: 'Let me see.', calls: [read('a.txt')] }, DONE], {
    files: { 'a.txt': 'alpha\n', 'my notes.md': 'beta\n' },
  });
  const { sessionId, events, calls, text } = await core.turn('go', { files: ['my notes.md'] });
  const kinds = events.map(({ type }) => type).filter((type) => type !== 'tool_call_delta');

  expect(core.lines[0]).toEqual({ id: 'r1', result: { session_id: sessionId } });
  expect(kinds.filter((kind, index) => kind !== kinds[index - 1])).toEqual([
    ...['stream_start', 'content_delta', 'content_done', 'tool_call_start', 'tool_call_done'],
    ...['stream_start', 'content_delta', 'content_done', 'done'],
  ]);
  expect(events.filter((event) => event.session_id !== sessionId)).toEqual([]);
  expect(calls).toMatchObject([
    { name: 'read_file', status: 'done', result: expect.stringContaining('alpha') },
  ]);
  expect(text).toBe('Let me see.Done.');
  expect(server.requests[0].raw).toContain('beta');
  expect(await core.close()).toMatchObject({ code: 0 });
});

test('a call waits for approval.respond, and only the first answer counts', async () => {
  const { core, machine } = await openCore([
    { calls: [shell('touch yes')] },
    { calls: [shell('touch no')] },
    DONE,
  ]);
  const turn = core.turn('go', { session_id: 's' });
  const respond = ({ data }, approved: boolean, session_id = 's') =>
    core.request('approval.respond', { session_id, tool_call_id: data.tool_call_id, approved });
  const first = await core.waitFor('approval_needed');
  const from = core.lines.length;

  expect(first.data).toMatchObject({ tool_name: 'execute_command', command: 'touch yes' });
  expect((await respond(first, true, 'another')).error.code).toBe('bad_params');
  expect(existsSync(join(machine.project, 'yes'))).toBe(false);
  expect(await Promise.all([respond(first, true), respond(first, false)])).toMatchObject([
    { result: {} },
    { error: { code: 'bad_params' } },
  ]);
  await respond(await core.waitFor('approval_needed', from), false);

  expect((await turn).calls.map(({ status }) => status)).toEqual(['done', 'failed']);
  expect(['yes', 'no'].map((name) => existsSync(join(machine.project, name)))).toEqual([true, false]);
});

test('chat.cancel ends one session, a failure ends with error and done, and the session goes on', async () => {
  const { core, server } = await openCore([STALL, { fail: { status: 401 } }, DONE]);
  const turn = core.turn('go', { session_id: 's' });

  await core.waitFor('content_delta');
  expect((await core.request('chat.cancel', { session_id: 'other' })).result).toEqual({ cancelled: false });
  expect((await core.request('chat.cancel', { session_id: 's' })).result).toEqual({ cancelled: true });
  expect((await turn).error.code).toBe('interrupted');
  await expect.poll(() => server.requests[0].abandoned).toBe(true);

  expect((await core.turn('again', { session_id: 's' })).error.code).toBe('auth');
  expect((await core.turn('again', { session_id: 's' })).text).toBe('Done.');
});

test('sessions are listed, loaded, continued by a later process and deleted', async () => {
  const { core, machine, server } = await openCore([{ calls: [read('a.txt')] }, DONE, DONE], {
    files: { 'a.txt': 'alpha\n' },
  });
  const session = { session_id: 'mine-1' };

  await core.turn('first words', session);
  await core.close();

  const later = startCore(machine, serverFlags(server));

  expect((await later.request('session.list')).result.sessions).toMatchObject([
    { ...session, work_dir: machine.project, preview: 'first words' },
  ]);
  expect((await later.request('session.load', session)).result.messages).toMatchObject([
    { role: 'user', content: 'first words' },
    { role: 'assistant', tool_calls: [{ name: 'read_file', args: { filepath: 'a.txt' }, status: 'done' }] },
    { role: 'assistant', content: 'Done.' },
  ]);

  await later.turn('more', session);
  expect(server.requests[2].raw).toContain('first words');
  expect((await later.request('session.delete', session)).result).toEqual({ deleted: true });
  expect((await later.request('session.delete', session)).result).toEqual({ deleted: false });
  expect((await later.request('session.load', session)).error.code).toBe('bad_params');
});

test('work_dir and prompt_type apply, and a session id that looks like a path names no file', async () => {
  const { core, machine, server } = await openCore([{ calls: [write('b.txt', 'new')] }, DONE, DONE], {
    files: { 'sub dir/a.txt': '' },
    approve: true,
  });
  const session = { session_id: '../../odd' };

  await core.turn('go', { ...session, work_dir: 'sub dir', metadata: null, files: null });
  await core.turn('and?', { ...session, prompt_type: 'ask' });

  expect(machine.read('sub dir/b.txt')).toBe('new');
  expect(server.requests[2].toolNames).not.toContain('write_file');
  expect((await core.request('session.list')).result.sessions[0].session_id).toMatch(/^client-\w+$/);
  expect((await core.request('session.load', session)).result.messages).toHaveLength(5);
  expect((await core.request('chat.start', { message: 'go', work_dir: 'gone' })).error).toEqual({
    code: 'bad_params',
    message: expect.stringContaining('it does not exist'),
  });
});

test("a tool that the client lists is offered, approved and run by the client's tool.call", async () => {
  const calls = ['Seoul', 'Atlantis'].map((city) => ({ name: 'weather', args: { city } }));
  const { core, server } = await openCore([{ calls }, DONE], {
    approve: true,
    host: {
      'tool.call': ({ args }) => (args.city === 'Seoul' ? { result: { rain: 3 } } : { error: 'No city.' }),
    },
  });
  const parameters = { type: 'object', properties: { city: { type: 'string' } } };
  const turn = await core.turn('go', {
    tools: [{ type: 'function', function: { name: 'weather', parameters } }],
  });

  expect(core.asked('tool.call')[0]).toEqual({
    session_id: turn.sessionId,
    id: turn.calls[0].id,
    ...calls[0],
  });
  expect(core.events('approval_needed')).toHaveLength(2);
  expect(resultsSent(server)).toEqual(['{"rain":3}', expect.stringContaining('No city.')]);
});

test('with no model, chat.start says so, while the lists and tool.call work under the usual rules', async () => {
  const machine = createMachine({ 'a.txt': 'alpha\n' });

  machine.configure({ permissions: { deny: ['rm'] } });

  const core = startCore(machine, [], { approve: true });
  const call = async (tool: object) => (await core.request('tool.call', { id: 'c', ...tool })).result;

  expect((await core.request('ping')).result).toEqual({ version: '1.0.0', uptime_ms: expect.any(Number) });
  expect((await core.request('chat.start', { message: 'go' })).error.code).toBe('no_llm_backend');
  expect((await core.request('provider.list')).result.providers).toContainEqual(
    expect.objectContaining({ id: 'ollama', active: false }),
  );
  expect((await core.request('tool.list')).result.tools.map(({ name }) => name)).toContain('patch_file');
  expect((await core.request('mcp.list')).result).toEqual({ servers: [] });

  expect((await call(read('a.txt'))).result).toContain('alpha');
  expect((await call(shell('rm a.txt'))).error).toMatch(/rule/);
  expect((await call({ name: 'nothing' })).error).toContain('nothing');
  expect(core.events('approval_needed')).toEqual([]);

  await call(write('b.txt', 'new'));
  expect(core.events('approval_needed')).toHaveLength(1);
  expect([machine.read('a.txt'), machine.read('b.txt')]).toEqual(['alpha\n', 'new']);
});

test('closing stdin ends the engine and the command that it runs', async () => {
  const { core, machine } = await openCore([{ calls: [shell('echo $$ > pid; sleep 60')] }], {
    approve: true,
  });

  await core.request('chat.start', { message: 'go' });
  await expect.poll(() => existsSync(join(machine.project, 'pid')) && machine.read('pid')).toMatch(/\n/);

  expect((await core.close()).code).toBe(0);
  expect(core.lines.at(-1).type).toBe('done');
  expect(isRunning(Number(machine.read('pid')))).toBe(false);
});

test('a client that does not read holds the turn back, and loses nothing', async () => {
  const long = filler(500_000);
  const { core, server, machine } = await openCore([{ text: long, calls: [write('b.txt', 'new')] }, DONE], {
    flags: ['--yolo'],
  });

  core.child.stdout.pause();

  const turn = core.turn('go');

  await expect.poll(() => existsSync(join(machine.project, 'b.txt'))).toBe(true);
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(server.requests).toHaveLength(1);

  core.child.stdout.resume();
  expect((await turn).text).toBe(long + DONE.text);
});
