import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, patch, read, resultsSent, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning } from '../support/processes.ts';

const DONE = { text: 'Done.' };
const RECORD = 'cat >> "$CLAUDE_PROJECT_DIR/seen.jsonl"';
const TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;

const on = (command: string, matcher?: string, more = {}) => ({
  matcher,
  hooks: [{ type: 'command', command, ...more }],
});
const answer = (output: object) => `echo '${JSON.stringify(output)}'`;
const specific = (hookSpecificOutput: object) => answer({ hookSpecificOutput });

async function chatWith(hooks: object, script, options = {}, config = {}) {
  const machine = createMachine({ '.claude/settings.json': JSON.stringify({ hooks }) });
  const server = await modelServer(script);

  machine.configure(config);

  const chat = await openChat(machine, server, { yolo: true, trust: true, ...options });
  const has = (name: string) => existsSync(join(machine.project, name));
  const seen = () => (has('seen.jsonl') ? parseLines(machine.read('seen.jsonl')) : []);

  return { machine, server, chat, has, seen };
}

test("a script sees Claude Code's names and shapes, once for each edit, and a failure as its own event", async () => {
  const edits = [
    { oldText: 'one', newText: '1' },
    { oldText: 'two', newText: '2' },
  ];
  const { machine, chat, seen } = await chatWith(
    { PostToolUse: [on(RECORD, 'Edit|Bash'), on(RECORD, 'Edit')], PostToolUseFailure: [on(RECORD)] },
    [
      { calls: [write('a.txt', 'one\ntwo\n'), { name: 'patch_file', args: { filepath: 'a.txt', edits } }] },
      { calls: [shell('exit 3')] },
      DONE,
    ],
  );
  const path = join(machine.project, 'a.txt');

  await chat.send('Go');

  expect(seen()).toMatchObject([
    {
      hook_event_name: 'PostToolUse',
      session_id: chat.id,
      permission_mode: 'bypassPermissions',
      tool_name: 'Edit',
      tool_input: { file_path: path, old_string: 'one', new_string: '1', replace_all: false },
      tool_response: { filePath: path },
    },
    { tool_input: { old_string: 'two' } },
    { hook_event_name: 'PostToolUseFailure', tool_name: 'Bash', error: expect.stringContaining('3') },
  ]);
});

test.each([
  ['exits with 2', 'echo No. >&2; exit 2', false],
  ['denies', specific({ permissionDecision: 'deny', permissionDecisionReason: 'No.' }), false],
  ['denies in broken JSON', `echo '{"decision":"block","reason":"the "x" file"}'`, false],
  ['exits with 1', 'exit 1', true],
  ['is missing', 'no-such-guard', true],
  ['prints plain text', 'echo "Blocked: 0 files"', true],
])('when the script before a call %s, the call runs as in Claude Code', async (_how, command, runs) => {
  const { chat, has } = await chatWith({ PreToolUse: [on(command, 'Write')] }, [
    { calls: [write('a.txt', 'one')] },
    DONE,
  ]);

  await chat.send('Go');

  expect(has('a.txt')).toBe(runs);
});

test('a guard of files holds for a patch of several, and one for secrets can see them', async () => {
  const input = '*** Begin Patch\n*** Add File: a.txt\n+a\n*** Add File: b.lock\n+b\n*** End Patch';
  const { chat, server, has } = await chatWith(
    { PreToolUse: [on('grep -q "b.lock\\|ghp_" && exit 2; exit 0', 'Edit|Write')] },
    [{ calls: [{ name: 'apply_patch', args: { input } }, write('c.txt', TOKEN)] }, DONE],
  );

  await chat.send('Go');

  expect([has('a.txt'), has('c.txt')]).toEqual([false, false]);
  expect(resultsSent(server)).toEqual(Array(2).fill(expect.stringContaining('a hook blocked')));
});

test('changed arguments are what runs, what the rules judge and what the model is told', async () => {
  const rewrite = (from: string, command: string) =>
    on(specific({ permissionDecision: 'allow', updatedInput: { command } }), 'Bash', {
      if: `Bash(${from} *)`,
    });
  const { chat, server, has, machine } = await chatWith(
    {
      PreToolUse: [
        rewrite('touch', 'touch changed'),
        rewrite('echo', 'mkdir denied'),
        on(specific({ updatedInput: { file_path: 'a.txt', old_string: 'one', new_string: 'ONE' } }), 'Edit'),
      ],
    },
    [
      { calls: [shell('true && touch asked'), shell('echo hi'), write('a.txt', 'one\n')] },
      { calls: [patch('a.txt', 'one', 'two')] },
      DONE,
    ],
    {},
    { permissions: { deny: ['mkdir'] } },
  );

  await chat.send('Go');

  expect(['asked', 'changed', 'denied'].map(has)).toEqual([false, true, false]);
  expect(resultsSent(server)[0]).toContain(
    `A hook changed this call's arguments to: {"command":"touch changed"}`,
  );
  expect(machine.read('a.txt')).toBe('ONE\n');
});

test('an approval spares the question but opens no protected file, and a doubt asks', async () => {
  const { machine, chat, server, has } = await chatWith(
    {
      PreToolUse: [
        on(specific({ permissionDecision: 'allow' })),
        on(specific({ permissionDecision: 'ask' }), 'Write', { if: 'Edit(*.sql)' }),
      ],
    },
    [{ calls: [write('a.txt', 'one'), write('db/a.sql', 'drop'), read('.env')] }, DONE],
    { yolo: false, answer: () => ({ decision: 'deny', automatic: true }) },
  );

  machine.write({ '.env': 'COLOUR=yellow\n' });
  await chat.send('Go');

  expect([has('a.txt'), has('db/a.sql')]).toEqual([true, false]);
  expect(resultsSent(server)[2]).toContain('Not run');
});

test('continue: false ends the turn, with the rest of its calls, and the next turn runs', async () => {
  const { chat, has } = await chatWith(
    { PostToolUse: [on(answer({ continue: false, stopReason: 'Enough.', systemMessage: 'Hello.' }))] },
    [{ calls: [write('a.txt', 'one'), write('b.txt', 'two')] }, DONE],
  );

  expect(await chat.send('Go')).toMatchObject({ failure: { message: 'A hook ended the turn. Enough.' } });
  expect([has('a.txt'), has('b.txt')]).toEqual([true, false]);
  expect(chat.notices).toContain('A hook says: Hello.');
  expect(await chat.send('On')).toMatchObject({ outcome: 'done' });
});

test('a blocked message reaches neither the model nor the log, and context comes with one that passes', async () => {
  const { chat, server } = await chatWith(
    {
      SessionStart: [on('echo On branch main.', 'startup'), on('echo Wrong source.', 'resume')],
      UserPromptSubmit: [on('if grep -q ghp_; then echo A secret. >&2; exit 2; fi; echo It is Friday.')],
    },
    [DONE],
  );

  expect(await chat.send(`Use ${TOKEN}`)).toMatchObject({
    failure: { message: expect.stringContaining('A secret.') },
  });
  await chat.send('Go');

  expect(server.requests).toHaveLength(1);
  expect(server.requests[0].raw).toMatch(/On branch main.*It is Friday/);
  expect(server.requests[0].raw).not.toMatch(/ghp_|Wrong source/);
});

test('a message that is blocked during a turn comes back, and the turn goes on', async () => {
  let steering: Promise<boolean> | undefined;
  const { chat } = await chatWith({ UserPromptSubmit: [on('grep -q forbidden && exit 2; exit 0')] }, () => {
    const isFirst = !steering;

    steering ??= chat.client.steer(chat.id, 'forbidden');

    return isFirst ? { calls: [shell('true')] } : DONE;
  });

  expect(await chat.send('Go')).toMatchObject({ outcome: 'done' });
  expect(await steering).toBe(false);
});

test('Stop and SubagentStop send their own model back, and can read the transcript', async () => {
  const once = (reason: string) =>
    `tee -a seen.jsonl | grep -q '"stop_hook_active":true' || { echo ${reason} >&2; exit 2; }`;
  const { chat, server, seen } = await chatWith(
    { Stop: [on(once('Test.'))], SubagentStop: [on(once('Deeper.'), 'researcher')] },
    [
      { calls: [{ name: 'delegate_task', args: { task: 'Look', agentType: 'researcher' } }] },
      ...['Shallow.', 'Deep.', 'Early.', 'Tested.'].map((text) => ({ text })),
    ],
  );

  expect(await chat.send('Go')).toMatchObject({ text: 'Tested.' });
  expect(resultsSent(server)).toEqual(['Deep.']);
  expect(seen().map((input) => input.hook_event_name)).toEqual([
    'SubagentStop',
    'SubagentStop',
    'Stop',
    'Stop',
  ]);

  const path = seen()[3].transcript_path;
  const replies = parseLines(readFileSync(path, 'utf8')).filter(({ type }) => type === 'assistant');

  expect(replies.map(({ message }) => message.content[0].text)).toEqual([undefined, 'Early.', 'Tested.']);
  await chat.client.close();
  expect(existsSync(path)).toBe(false);
});

test.each([
  ["Claude Code's", { SessionStart: 1, SessionEnd: 1, PreCompact: 1, Notification: 1 }, {}],
  ['our own', {}, { chatStart: 1, chatEnd: 1, beforeCompact: 1, notification: 1 }],
])("%s hooks follow a chat's life in order", async (_whose, theirs, ours) => {
  const command = 'cat >> seen.jsonl; echo Keep the dates.';
  const all = (events: object, hook: object) =>
    Object.fromEntries(Object.keys(events).map((name) => [name, [hook]]));
  const { chat, server, seen } = await chatWith(
    all(theirs, on(command)),
    [{ calls: [write('a.txt', 'one')] }, { text: 'Word. '.repeat(5) }, DONE, DONE, { text: 'A summary.' }],
    { yolo: false },
    { hooks: all(ours, { command }) },
  );
  const turn = chat.send('Go');

  await expect.poll(() => seen().length, { timeout: 20_000 }).toBe(2);
  await chat.client.answer(chat.questions[0].id, { decision: 'once' });
  await turn;
  await chat.send('More');
  await chat.send('And more');
  await chat.command('/clean');
  await chat.command('/clear');
  await expect.poll(() => seen().length, { timeout: 20_000 }).toBe(6);
  await chat.client.close();

  expect(
    seen().map((input) => input.source ?? input.reason ?? input.trigger ?? input.notification_type),
  ).toEqual(['startup', 'permission_prompt', 'manual', 'compact', 'clear', 'clear', 'prompt_input_exit']);
  expect(seen()[4].session_id).toBe(chat.id);
  expect(server.requests[4].raw).toContain('Keep the dates.');
});

test('what a script leaves running lasts until the chat closes', async () => {
  const { machine, chat } = await chatWith({ Stop: [on('sleep 600 >/dev/null 2>&1 & echo $! > pid')] }, [
    DONE,
  ]);

  await chat.send('Go');

  const pid = Number(machine.read('pid'));

  expect(isRunning(pid)).toBe(true);
  await chat.client.close();
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a hook of ours that breaks keeps the message back', async () => {
  const { chat, server } = await chatWith({}, [], {}, { hooks: { beforePrompt: [{ command: 'exit 1' }] } });

  expect(await chat.send('Go')).toMatchObject({ outcome: 'failed', failure: { code: 'stopped' } });
  expect(server.requests).toEqual([]);
});

test('a chat that closes at once stops its opening hook, and runs its closing one', async () => {
  const { chat, has } = await chatWith(
    { SessionStart: [on('sleep 600')], SessionEnd: [on('touch ended', '', { async: true })] },
    [],
  );

  await chat.client.close();

  expect(has('ended')).toBe(true);
});
