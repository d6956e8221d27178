/** The real Claude Code and Codex, against the scripted server: the chats they write, and what a hook is given. */
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { parseLines } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { installPeer, runPeer } from './peers.ts';
import { Unobtainable } from './supplies.ts';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const CLAUDE = ['--allowedTools=Bash,Edit,Write,Read,Agent', '--permission-mode', 'default', '-p'];
const CODEX = [
  '--dangerously-bypass-approvals-and-sandbox',
  '--skip-git-repo-check',
  '-c',
  'web_search=disabled',
];
const PROVIDERS = ['claude', 'openai', 'gemini', 'ollama', 'mistral'];

const call = (name: string, args: object) => ({ name, args });

let missing = '';

beforeAll(async () => {
  try {
    await installPeer('claude');
    await installPeer('codex');
  } catch (error) {
    if (!(error instanceof Unobtainable) || process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }

    missing = error.message;
  }
});

beforeEach(({ skip }) => skip(missing !== '', missing));

async function run(...args: Parameters<typeof runPeer>) {
  const outcome = await runPeer(...args);

  expect(outcome.code, outcome.stderr).toBe(0);

  return outcome;
}

function idsIn(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .flatMap((name) => /([\da-f-]{36})\.jsonl$/.exec(name)?.[1] ?? []);
}

async function resume(machine, id: string, provider?: string) {
  const server = await modelServer([{ text: 'Done.' }]);
  const choice = { provider, baseUrl: server.url, model: 'scripted', apiKey: 'dummy-key-for-loopback-mock' };
  const chat = await openChat(machine, server, { resume: id, choice, answer: () => null });

  expect(await chat.send('Go on')).toMatchObject({ outcome: 'done' });
  expect(server.refusals).toEqual([]);

  return { chat, ...server.requests[0] };
}

test('a chat of Claude Code goes on in every wire format, before and after a compaction', async () => {
  const machine = createMachine({ 'p.png': Buffer.from(PIXEL, 'base64') });

  await run(
    'claude',
    machine,
    [...CLAUDE, 'First prompt'],
    [
      {
        reasoning: 'Private thought.',
        calls: [
          call('Read', { file_path: join(machine.project, 'p.png') }),
          call('Bash', { command: 'echo $((6*7))' }),
        ],
      },
      { calls: [call('Agent', { description: 'Look', prompt: 'Look about', run_in_background: false })] },
      { text: 'Side remark.', calls: [call('Bash', { command: 'true' })] },
      { text: 'Child answer.' },
      { text: 'First answer.' },
    ],
  );

  const [id] = idsIn(join(machine.home, '.claude', 'projects'));

  for (const provider of PROVIDERS) {
    const { raw, messages } = await resume(machine, id, provider);

    expect(raw, provider).toMatch(/First prompt.*Child answer.*First answer.*Go on/);
    expect(raw).not.toMatch(/Private thought|Side remark|system-reminder/);
    expect(messages.filter(({ role }) => role === 'tool')[1].text).toContain('42');
  }

  expect((await resume(machine, id, 'claude')).raw).toContain(PIXEL);

  await run('claude', machine, [...CLAUDE, '-c', '/compact'], [{ text: '<summary>The gist.</summary>' }]);
  await run('claude', machine, [...CLAUDE, '-c', 'Second prompt'], [{ text: 'Second answer.' }]);

  const { raw, chat } = await resume(machine, id);

  expect(raw).toMatch(/The gist.*Second prompt.*Second answer/);
  expect(raw).not.toMatch(/First prompt|local-command/);
  await chat.command('/chats');
  expect(chat.questions[0].options).toContainEqual({
    value: id,
    label: 'First prompt',
    hint: expect.stringContaining('Claude Code'),
  });
});

test('a chat of Codex goes on in every wire format, and so does a fork of it after a compaction', async () => {
  const machine = createMachine({ 'p.png': Buffer.from(PIXEL, 'base64') });
  const sessions = join(machine.home, '.codex', 'sessions');

  await run(
    'codex',
    machine,
    ['exec', ...CODEX, 'First prompt', '-i', 'p.png'],
    [
      {
        reasoning: 'Private thought.',
        calls: [call('exec_command', { cmd: 'echo $((6*7))' }), call('view_image', { path: 'p.png' })],
      },
      { text: 'First answer.', usage: { input: 50_000 } },
    ],
  );

  const [id] = idsIn(sessions);

  for (const provider of PROVIDERS) {
    const { raw, messages } = await resume(machine, id, provider);

    expect(raw, provider).toMatch(/First prompt.*First answer.*Go on/);
    expect(raw).not.toMatch(/Private thought|environment_context|<image/);
    expect(messages.find(({ role }) => role === 'tool').text).toContain('42');
  }

  await run(
    'codex',
    machine,
    ['exec', 'resume', ...CODEX, '-c', 'model_auto_compact_token_limit=30000', id, 'Second prompt'],
    [{ text: 'The gist.' }, { text: 'Second answer.' }],
  );
  await run('codex', machine, ['exec', 'fork', ...CODEX, id, 'Third prompt'], [{ text: 'Third answer.' }]);

  const { raw, chat } = await resume(
    machine,
    idsIn(sessions).find((other) => other !== id),
  );

  expect(raw).toMatch(/First prompt.*The gist.*Second prompt.*Second answer.*Third prompt.*Third answer/);
  expect(raw).not.toContain('First answer');
  await chat.command('/chats');
  expect(chat.questions[0].options.filter(({ hint }) => hint.endsWith('Codex'))).toHaveLength(2);
});

/** Logs its input, and then answers in a different way for each marked call. */
const SCRIPT = `
const fs = require('node:fs');
const text = fs.readFileSync(0, 'utf8');
const { hook_event_name: hookEventName, tool_input, stop_hook_active } = JSON.parse(text);
const command = hookEventName === 'PreToolUse' && tool_input.command;
const say = (output) => console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, ...output } }));

fs.appendFileSync(process.env.CLAUDE_PROJECT_DIR + '/seen.jsonl', text.trim() + '\\n');
if (hookEventName === 'SessionStart') console.log('MARK_START');
if (hookEventName === 'UserPromptSubmit') say({ additionalContext: 'MARK_PROMPT' });
if (hookEventName === 'PostToolUse') console.log('MARK_UNSEEN');
if (command === 'touch two') { console.error('MARK_TWO'); process.exit(2); }
if (command === 'touch one') process.exit(1);
if (command === 'touch denied') say({ permissionDecision: 'deny', permissionDecisionReason: 'MARK_DENIED' });
if (command === 'touch old') say({ permissionDecision: 'allow', updatedInput: { command: 'touch new' } });
if (stop_hook_active === false) console.log('{"decision":"block","reason":"MARK_STOP"}');
`;

test('one script is given the same input, and has the same effects, as in Claude Code', async () => {
  const events =
    'SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SessionEnd'.split(' ');
  const group = [{ hooks: [{ type: 'command', command: 'node "$CLAUDE_PROJECT_DIR/.claude/hook.cjs"' }] }];
  const machine = createMachine({
    '.claude/hook.cjs': SCRIPT,
    '.claude/settings.json': JSON.stringify({
      hooks: Object.fromEntries(events.map((name) => [name, group])),
    }),
  });
  const file_path = join(machine.project, 'a.txt');
  const commands = ['echo hi', 'exit 3', 'touch two', 'touch one', 'touch denied', 'touch old'];
  const script = [
    ...[
      call('Write', { file_path, content: 'one\n' }),
      call('Read', { file_path }),
      call('Edit', { file_path, old_string: 'one', new_string: 'two' }),
      ...commands.map((command) => call('Bash', { command })),
    ].map((each) => ({ calls: [each] })),
    { text: 'Early.' },
    { text: 'Done.' },
  ];

  function outcome(lastRequest: string) {
    const inputs = parseLines(readFileSync(join(machine.project, 'seen.jsonl'), 'utf8'));
    const files = readdirSync(machine.project).filter((name) => name !== '.claude');

    for (const name of files) {
      rmSync(join(machine.project, name));
    }

    return {
      files,
      marks: [...new Set(lastRequest.match(/MARK_[A-Z]+/g))].sort(),
      inputs: inputs.map(({ tool_response: response, ...input }) => ({
        ...Object.fromEntries(
          'hook_event_name cwd source prompt tool_name tool_input stop_hook_active last_assistant_message reason'
            .split(' ')
            .map((key) => [key, input[key]]),
        ),
        given: ['session_id', 'transcript_path', 'tool_use_id', 'error'].filter((key) => input[key]),
        response: response && [
          response.type,
          response.filePath,
          response.file?.filePath,
          response.stdout,
          response.newString,
        ],
      })),
    };
  }

  const theirs = outcome((await run('claude', machine, [...CLAUDE, 'Go'], script)).requests.at(-1).raw);
  const server = await modelServer(script);
  const chat = await openChat(machine, server, { trust: true, yolo: true, interactive: false });

  await chat.send('Go');
  await chat.client.close();

  expect(theirs.files).toEqual(['a.txt', 'new', 'one', 'seen.jsonl']);
  expect(outcome(server.requests.at(-1).raw)).toEqual(theirs);
});
