import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApi } from '../../support/api.ts';
import { read, resultsSent, serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';

async function serve(script: Script, files: Record<string, string> = {}) {
  const machine = createMachine(files);
  const model = await modelServer(script);
  const api = await startApi(machine, serverFlags(model));

  return { machine, model, api, client: await api.connect() };
}

test('a turn streams its session, text and tools, expands mentions, and is saved', async () => {
  const { api, client, model } = await serve(
    [{ calls: [read('b.txt')] }, { text: 'Both are fruit.' }, { text: 'Yes.' }],
    { 'a.txt': 'apple', 'b.txt': 'banana' },
  );
  const done = await client.chat('Compare @a.txt with b.txt');
  const { sessionId } = done;
  const frames = client.frames.filter(({ type }) => type !== 'chunk');

  expect(frames).toEqual([
    { type: 'auth_success' },
    { type: 'session_started', sessionId, title: 'Compare @a.txt with b.txt' },
    { type: 'tool_start', tool: 'read_file' },
    { type: 'tool_end', result: expect.stringContaining('banana') },
    { type: 'done', finalResponse: 'Both are fruit.', usage: null, sessionId, generatedImages: [] },
  ]);
  expect(client.frames.map(({ content }) => content ?? '').join('')).toBe('Both are fruit.');
  expect(model.requests[0]?.raw).toContain('apple');

  expect(await client.chat('Sure?')).toMatchObject({ finalResponse: 'Yes.', sessionId });
  expect(client.frames.filter(({ type }) => type === 'session_started')).toHaveLength(1);

  const sessions = [
    {
      uuid: sessionId,
      title: 'Compare @a.txt with b.txt',
      updatedAt: expect.stringMatching(/^\d{4}-.*Z$/),
      provider: 'llm-server',
      model: 'scripted',
    },
  ];

  expect(await client.request({ type: 'list_sessions' })).toEqual({ type: 'sessions_list', sessions });
  expect((await api.http('/api/sessions')).body).toEqual(sessions);
});

test('a ticket shows the diff or the command, and is denied, allowed once or allowed for the session', async () => {
  const calls = [
    write('a.txt', 'one\n'),
    shell('touch ran'),
    write('b.txt', 'two\n'),
    write('c.txt', 'three\n'),
  ];
  const { machine, client } = await serve([...calls.map((call) => ({ calls: [call] })), { text: 'Done.' }]);
  const answers = [{ allowed: false, session: true }, { allowed: true }, { allowed: true, session: true }];

  await client.chat('Go', () => answers.shift() ?? {});

  expect(client.frames.filter(({ type }) => type.startsWith('permission'))).toMatchObject([
    { action: 'Write File', details: expect.stringMatching(/^a\.txt\n\n.*@@.*\+one/s) },
    { action: 'Execute Command', details: 'touch ran', ticketId: expect.stringMatching(/^[\da-f-]{36}$/) },
    { action: 'Write File' },
  ]);
  expect(
    ['a.txt', 'ran', 'b.txt', 'c.txt'].filter((name) => existsSync(join(machine.project, name))),
  ).toEqual(['ran', 'b.txt', 'c.txt']);
});

test('a ticket says when only a person may approve it', async () => {
  const machine = createMachine();
  const model = await modelServer([
    { calls: [shell('$(echo rm) a')] },
    { calls: [shell('touch a')] },
    { text: 'Done.' },
  ]);

  machine.configure({ permissions: { deny: ['rm'] } });

  const client = await (await startApi(machine, serverFlags(model))).connect();

  await client.chat('Go', () => ({ allowed: false }));

  const tickets = client.frames.filter(({ type }) => type === 'permission_requested');

  expect(tickets.map(({ personOnly }) => personOnly)).toEqual([true, undefined]);
});

test('connections share no workspace, setting, grant or ticket', async () => {
  const { machine, api, client } = await serve(({ messages }) =>
    messages.at(-1)?.role === 'tool'
      ? { text: 'Done.' }
      : { calls: [write(`${messages.at(-1)?.text}`, 'x')] },
  );
  const other = await api.connect();
  const path = temporaryDirectory();

  await client.request({ type: 'set_workspace', path });
  await client.chat('first.txt', () => ({ allowed: true, session: true }));
  await client.request({ type: 'update_config', config: { yolo: true } });
  other.send({ type: 'chat', text: 'second.txt' });

  const { ticketId } = await other.until('permission_requested');
  const stolen = await client.request({ type: 'permission_response', ticketId, allowed: true });

  expect(stolen).toEqual({ type: 'error', message: expect.stringContaining('nothing was allowed') });
  expect(existsSync(join(machine.project, 'second.txt'))).toBe(false);

  other.send({ type: 'permission_response', ticketId, allowed: true });
  await other.until('done');

  expect(machine.read('second.txt')).toBe('x');
  expect([path, machine.project].map((root) => existsSync(join(root, 'first.txt')))).toEqual([true, false]);
});

test('cancel stops the turn, its ticket and the turns that wait, and the next one works', async () => {
  const { client, model } = await serve([
    { text: 'Half a rep', stall: 'mid_stream' },
    { calls: [write('a.txt', 'x')] },
    { text: 'Again.' },
  ]);

  client.send({ type: 'chat', text: 'One' });
  client.send({ type: 'chat', text: 'Never sent' });
  await expect.poll(() => client.frames.map(({ content }) => content ?? '').join('')).toBe('Half a rep');
  client.send({ type: 'cancel' });

  expect(await client.until('done')).toMatchObject({ cancelled: true, finalResponse: 'Half a rep' });
  expect(await client.until('done')).toMatchObject({ cancelled: true, finalResponse: '' });

  client.send({ type: 'chat', text: 'Two' });

  const { ticketId } = await client.until('permission_requested');

  expect(await client.request({ type: 'list_memories' })).toMatchObject({ type: 'memories_list' });
  expect(await client.request({ type: 'cancel' })).toEqual({ type: 'permission_closed', ticketId });
  expect(await client.until('done')).toMatchObject({ cancelled: true });
  expect(await client.chat('Three')).toMatchObject({ finalResponse: 'Again.' });
  expect(model.requests.at(-1)?.raw).not.toContain('Never sent');
});

test('a provider that fails is an error, and a reply that is tried again says what to discard', async () => {
  const { client } = await serve([
    { fail: { status: 401, message: 'Bad key' } },
    { text: 'First try', cut: 'before_finish' },
    { text: 'Second try' },
  ]);

  expect(await client.chat('Hello')).toEqual({ type: 'error', message: expect.stringContaining('Bad key') });
  expect(await client.chat('Hello')).toMatchObject({ finalResponse: 'Second try' });
  expect(client.frames).toContainEqual(expect.objectContaining({ type: 'retry', discard: 'First try' }));
});

test('a client that drops has its ticket denied, and finds every finished step in the same chat', async () => {
  const { machine, api, client, model } = await serve(
    [{ text: 'Reading.', calls: [read('a.txt')] }, { calls: [write('b.txt', 'x')] }, { text: 'Back.' }],
    { 'a.txt': 'apple' },
  );

  client.send({ type: 'chat', text: 'Go' });

  const { sessionId } = await client.until('session_started');
  const again = await api.connect();

  await client.until('permission_requested');
  client.socket.terminate();

  expect(await again.request({ type: 'load_session', sessionId })).toMatchObject({
    sessionId,
    title: 'Go',
    messages: [
      { role: 'user', content: 'Go' },
      { role: 'assistant', content: 'Reading.', tool_calls: [{ function: { name: 'read_file' } }] },
      { role: 'tool', content: expect.stringContaining('apple') },
      { role: 'assistant' },
      { role: 'tool' },
    ],
  });
  expect(await again.chat('Go on')).toMatchObject({ finalResponse: 'Back.', sessionId });
  expect(resultsSent(model)[0]).toContain('apple');
  expect(existsSync(join(machine.project, 'b.txt'))).toBe(false);
});

test('a chat that a live socket has is copied, and one that a silent socket has is taken over', async () => {
  const { api, client } = await serve(() => ({ text: 'Hello.' }));
  const { sessionId } = await client.chat('Hi');
  const other = await api.connect();
  const copy = await other.request({ type: 'load_session', sessionId });

  expect(copy.messages).toHaveLength(2);
  expect(copy.sessionId).not.toBe(sessionId);

  client.socket.pause();

  expect(await other.request({ type: 'load_session', sessionId })).toMatchObject({ sessionId });

  client.socket.resume();

  expect(await client.chat('Still here')).toMatchObject({ finalResponse: 'Hello.' });
});

test('an id that is unknown, partial or a path is an error, and the chat goes on', async () => {
  const { machine, client } = await serve(() => ({ text: 'Hello.' }));
  const { sessionId } = await client.chat('Hi');

  writeFiles(machine.configDirectory, { 'outside.json': '{"uuid":"outside","messages":[]}' });

  for (const id of ['nothing', sessionId.slice(0, 8), '../outside', `../chats/${sessionId}`]) {
    expect((await client.request({ type: 'load_session', sessionId: id })).message).toContain(
      'no saved chat',
    );
  }

  expect(await client.chat('Again')).toMatchObject({ sessionId });
});

test('requests that are sent together run in order: a new workspace keeps the chat, and clearing ends it', async () => {
  const { api, client, model } = await serve(() => ({ text: 'Hello.' }));
  const path = temporaryDirectory();

  writeFiles(path, { 'BANANA.md': 'Rules of the second folder' });

  for (const frame of [
    { type: 'chat', text: 'Remember quince' },
    { type: 'update_config', config: { askMode: true, model: 'other' } },
    { type: 'set_workspace', path: 'relative' },
    { type: 'set_workspace', path: join(path, 'missing') },
    { type: 'set_workspace', path },
    { type: 'chat', text: 'Two' },
    { type: 'clear_history' },
    { type: 'chat', text: 'Three' },
  ]) {
    client.send(frame);
  }

  const { sessionId } = await client.until('done');

  expect((await client.until()).message).toContain('absolute path');
  expect((await client.next()).message).toContain('does not exist');
  expect(await client.next()).toEqual({ type: 'workspace_updated', path });
  expect(await client.until('done', 'session_started')).toMatchObject({ type: 'done', sessionId });
  expect(await client.next()).toEqual({ type: 'history_cleared' });
  expect((await client.until('session_started')).sessionId).not.toBe(sessionId);

  await client.until('done');

  expect(
    model.requests.map(({ raw, body, toolNames }) => [
      body.model,
      raw.includes('quince'),
      raw.includes('second folder'),
      toolNames.includes('write_file'),
    ]),
  ).toEqual([
    ['scripted', true, false, true],
    ['other', true, true, false],
    ['other', false, true, false],
  ]);
  expect((await api.http('/api/docs')).body).toEqual({ docs: 'Rules of the second folder' });
});

test('clean summarises a chat of more than two messages, and init writes BANANA.md', async () => {
  const { machine, client, model } = await serve(
    ({ toolNames }) => ({ text: toolNames.length > 0 ? 'A long answer. '.repeat(200) : 'The gist of it.' }),
    { 'main.py': 'print(1)' },
  );

  await client.chat('One');

  expect((await client.request({ type: 'clean' })).message).toContain('more than two messages');

  await client.chat('Two');
  await client.chat('Three');

  const cleaned = await client.request({ type: 'clean' });

  expect(cleaned).toMatchObject({ type: 'clean_complete', summary: expect.stringContaining('gist') });
  expect(cleaned.messages[0]).toEqual({ role: 'system', content: cleaned.summary });
  expect(cleaned.messages.length).toBeLessThan(6);
  expect(await client.request({ type: 'init' })).toEqual({
    type: 'init_complete',
    summary: 'The gist of it.',
  });
  expect(machine.read('BANANA.md')).toContain('The gist of it.');

  await client.chat('Four');

  expect(model.requests.at(-1)?.raw).toContain('BANANA.md');
});

test('facts are added, listed and deleted', async () => {
  const { client } = await serve([]);
  const { id, ...added } = await client.request({ type: 'add_memory', fact: 'Likes tabs' });

  expect(added).toEqual({ type: 'memory_added', fact: 'Likes tabs' });
  expect((await client.request({ type: 'list_memories' })).memories).toEqual([
    { id, fact: 'Likes tabs', createdAt: expect.any(String) },
  ]);
  expect(await client.request({ type: 'delete_memory', id })).toEqual({ type: 'memory_deleted', id });
  expect((await client.request({ type: 'delete_memory', id })).message).toContain('No fact has the id');
});
