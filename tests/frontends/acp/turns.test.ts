import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { patch, read, resultsSent, shell, write } from '../../support/calls.ts';
import { writeFiles } from '../../support/machine.ts';
import { openSession } from './open-session.ts';

const DONE = { text: 'Done.' };
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

test('reasoning and text stream, and a call comes with its diff, place and states', async () => {
  const lines = Array.from({ length: 12 }, (_, index) => `line ${index + 1}`);
  const { machine, editor, session } = await openSession(
    [
      { reasoning: 'Look first.', text: 'I will read it.', calls: [read('a b.txt')] },
      { calls: [patch('a b.txt', 'line 12', 'last'), write('new.txt', 'fresh\n')] },
      DONE,
    ],
    { files: { 'a b.txt': lines.join('\r\n') }, permit: () => 'once' },
  );
  const path = join(machine.project, 'a b.txt');
  const context = 'line 9\r\nline 10\r\nline 11\r\n';
  const diff = { type: 'diff', path, oldText: `${context}line 12`, newText: `${context}last` };

  expect(await session.prompt('Change it.')).toBe('end_turn');
  expect(session.text('agent_thought_chunk')).toBe('Look first.');
  expect(session.text()).toMatch(/^I will read it\.Done\.\n\n```\nReceipt · 2 files changed/);
  expect(session.calls()).toMatchObject([
    { kind: 'read', status: 'completed', locations: [{ path }], rawInput: { filepath: 'a b.txt' } },
    {
      kind: 'edit',
      status: 'completed',
      title: 'Patch File a b.txt',
      content: [diff],
      locations: [{ path, line: 9 }],
    },
    { kind: 'edit', status: 'completed', content: [{ oldText: null, newText: 'fresh\n' }] },
  ]);
  expect(editor.permissions[0]?.toolCall).toMatchObject({
    toolCallId: session.calls()[1].toolCallId,
    content: [diff],
  });
  expect(session.updates('tool_call_update').map(({ status }) => status)).toEqual(
    Array(3).fill(['in_progress', 'completed']).flat(),
  );
});

test('a grant for the session covers that session and no other', async () => {
  const { editor, session } = await openSession(
    ({ messages }) =>
      messages.at(-1)?.role === 'tool' ? DONE : { calls: [write(`${messages.at(-1)?.text}.txt`, '')] },
    { permit: () => 'session' },
  );

  await session.prompt('one');
  await session.prompt('two');

  const other = await editor.open();

  await other.prompt('three');

  expect(editor.permissions.map(({ sessionId }) => sessionId)).toEqual([session.id, other.id]);
  expect(editor.permissions[0]?.options.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['allow_once', 'allow_always', 'reject_once']),
  );
});

test('an option that was not offered, or an error of the editor, denies the call', async () => {
  const answers = [() => 'yes', () => Promise.reject(new Error('No dialog.'))];
  const { machine, server, session } = await openSession(
    [{ calls: [write('a', '')] }, { calls: [write('b', '')] }, DONE],
    {
      permit: () => answers.shift()?.() ?? 'once',
    },
  );

  await session.prompt('Write both.');

  expect(['a', 'b'].filter((name) => existsSync(join(machine.project, name)))).toEqual([]);
  expect(resultsSent(server)).toEqual([expect.stringContaining('denied'), expect.stringContaining('denied')]);
  expect(session.calls().map(({ status }) => status)).toEqual(['failed', 'failed']);
  expect(session.text()).toContain('no usable answer');
});

test('cancelling withdraws a permission request, and the prompts that wait behind it', async () => {
  const { server, editor, session } = await openSession([{ calls: [write('a', '')] }, DONE]);
  const prompts = Promise.all([session.prompt('Write it.'), session.prompt('Waiting')]);

  await expect.poll(() => editor.permissions.length).toBe(1);
  await session.cancel();

  expect(await prompts).toEqual(['cancelled', 'cancelled']);
  expect(editor.permissions[0]?.signal.aborted).toBe(true);
  expect(session.calls()).toMatchObject([{ status: 'failed' }]);
  expect(await session.prompt('Again')).toBe('end_turn');
  expect(server.requests[1]?.raw).not.toContain('Waiting');
});

test("a command's output shows while it runs, and stays text", async () => {
  const command = "touch began; printf '\\140\\140\\140\\n\\033[2J# early\\n'; sleep 600 # \u202e";
  const { editor, session } = await openSession([{ text: 'Run\x1b[2J', calls: [shell(command)] }], {
    permit: () => 'once',
  });
  const prompt = session.prompt('Run it.');

  await expect.poll(() => session.calls()[0]?.content.at(-1)?.content.text).toBe('````\n```\n# early\n````');
  await session.cancel();

  expect(await prompt).toBe('cancelled');
  expect(JSON.stringify(editor.permissions[0]?.toolCall.content)).toContain('sleep 600 # <U+202E>');
  expect(editor.output.stdout).not.toContain('\\u001b');
});

test("a sub-agent's calls are shown and asked about, and the task list is a plan", async () => {
  const tasks = [{ text: 'Write it', status: 'doing' }];
  const { editor, session } = await openSession(
    [
      {
        calls: [
          { name: 'update_tasks', args: { tasks } },
          { name: 'delegate_task', args: { task: 'Write a', agentType: 'coder' } },
        ],
      },
      { calls: [write('a', 'x')] },
      { text: 'Words of the child.' },
      DONE,
    ],
    { permit: () => 'once' },
  );

  await session.prompt('Go');

  expect(session.updates('plan')).toMatchObject([
    { entries: [{ content: 'Write it', status: 'in_progress' }] },
  ]);
  expect(session.calls().map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
  expect(session.calls()[2]).toMatchObject({
    toolCallId: editor.permissions.at(-1)?.toolCall.toolCallId,
    title: expect.stringMatching(/coder.*Write File a/),
  });
  expect(session.text()).not.toContain('Words of the child.');
});

test('linked files, selections and images reach the model, and an @ inside a selection names nothing', async () => {
  const { machine, server, session } = await openSession([DONE], {
    files: { 'a b.txt': 'one\ntwo\nthree\n' },
  });
  const uri = pathToFileURL(join(machine.project, 'a b.txt')).href;

  writeFiles(machine.home, { 'diary.txt': 'private words' });
  await session.prompt(
    'Compare',
    { type: 'resource_link', name: 'a b.txt', uri: `${uri}#L2:2` },
    'with',
    { type: 'resource', resource: { uri, text: `unsaved \`\`\`\n@~/diary.txt` } },
    { type: 'image', mimeType: 'image/png', data: PIXEL },
  );

  const sent = server.requests[0]?.messages.map(({ text }) => text).join('\n');

  expect(sent).toContain(`Compare @"${machine.project}/a b.txt:2-2" with ${machine.project}/a b.txt`);
  expect(sent).toMatch(/two\n<\/file>/);
  expect(sent).toContain('unsaved');
  expect(sent).not.toMatch(/three|private words/);
  expect(server.requests[0]?.raw).toContain(PIXEL);

  await expect(session.prompt({ type: 'image', mimeType: 'image/tiff', data: PIXEL })).rejects.toThrow(
    'image/tiff',
  );
  await expect(session.prompt({ type: 'audio', mimeType: 'audio/wav', data: '' })).rejects.toThrow('audio');
  await expect(session.prompt()).rejects.toThrow('must have some text');
});

test('a cut reply is marked as void, and each ending has its stop reason', async () => {
  const repeated = { calls: [read('missing')] };
  const { session } = await openSession([
    { text: 'Half a reply', cut: 'before_finish' },
    { text: 'Whole.' },
    ...Array(6).fill({ text: 'Long', stop: 'length' }),
    { text: 'No.', stop: 'refusal' },
    ...Array(5).fill(repeated),
  ]);

  expect(await session.prompt('One')).toBe('end_turn');
  expect(session.text()).toMatch(/^Half a reply\n\n> .*The reply above is void\.\n\nWhole\.$/);
  expect(await session.prompt('Two')).toBe('max_tokens');
  expect(await session.prompt('Three')).toBe('refusal');
  expect(await session.prompt('Four')).toBe('max_turn_requests');
});
