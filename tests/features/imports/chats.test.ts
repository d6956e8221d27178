import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

const ID = '11111111-2222-4333-8444-555555555555';
const OTHER = '99999999-2222-4333-8444-555555555555';
const TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;

type Machine = ReturnType<typeof createMachine>;

const lines = (rows: unknown[]) =>
  rows.map((row) => (typeof row === 'string' ? row : JSON.stringify(row))).join('\n');
const row =
  (type: string) =>
  (uuid: string, parentUuid: string | null, content: unknown, more = {}) => ({
    type,
    uuid,
    parentUuid,
    message: { role: type, id: type === 'assistant' ? 'msg' : undefined, content },
    ...more,
  });
const [user, reply] = [row('user'), row('assistant')];
const use = (id: string, name: string, input: object) => [{ type: 'tool_use', id, name, input }];
const result = (id: string, content: unknown) => [{ type: 'tool_result', tool_use_id: id, content }];
const item = (payload: object) => ({ type: 'response_item', payload });
const said = (role: string, text: string) => item({ type: 'message', role, content: [{ text }] });

function saveClaude(machine: Machine, rows: unknown[], id = ID, cwd = machine.project) {
  const name = `.claude/projects/${cwd.replace(/[^a-z\d]/gi, '-')}/${id}.jsonl`;

  writeFiles(machine.home, { [name]: lines([{ type: 'attachment', uuid: 'env', cwd }, ...rows]) });

  return join(machine.home, name);
}

/** A Zstandard frame of one stored block. */
function zstd(text: string) {
  const start = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0]);

  start.writeUIntLE((Buffer.byteLength(text) << 3) | 1, 6, 3);

  return Buffer.concat([start, Buffer.from(text)]);
}

function saveCodex(machine: Machine, rows: unknown[], { id = ID, meta = {}, isOld = false } = {}) {
  const name = `.codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-${id}.jsonl${isOld ? '.zst' : ''}`;
  const text = lines([{ type: 'session_meta', payload: { id, cwd: machine.project, ...meta } }, ...rows]);

  writeFiles(machine.home, { [name]: isOld ? zstd(text) : text });
}

async function resume(machine: Machine, id = ID) {
  const server = await modelServer([{ text: 'Done.' }]);
  const chat = await openChat(machine, server, { resume: id });

  expect(await chat.send('Go on')).toMatchObject({ outcome: 'done' });

  const { messages, raw } = server.requests[0];
  const spoken = messages.filter(({ role, text }) => role !== 'tool' && text).map(({ text }) => text);

  return {
    server,
    chat,
    raw,
    spoken: spoken
      .join('|')
      .replace(/<note>\n(Summary)?.*?<\/note>/gs, '$1')
      .split(/\s*\|\s*|\n\n/)
      .filter(Boolean),
  };
}

test('the last branch is copied, without side chains, reasoning or local commands, and their file is unchanged', async () => {
  const machine = createMachine();
  const path = saveClaude(machine, [
    user('c', 'env', '<command-name>/model</command-name>'),
    user('o', 'c', '<local-command-stdout>Set.</local-command-stdout>'),
    user('1', 'o', 'First'),
    reply('2', '1', [{ type: 'thinking', thinking: 'Private.', signature: 'sealed' }]),
    reply('3', '2', [{ type: 'text', text: 'One.' }]),
    user('4', '3', 'Abandoned'),
    reply('5', '4', [{ type: 'text', text: 'Gone.' }]),
    user('6', '3', 'Second'),
    reply('7', '6', [{ type: 'text', text: 'Two.' }]),
    user('s', null, 'Side task', { isSidechain: true }),
  ]);
  const before = readFileSync(path);
  const { chat, spoken, raw } = await resume(machine, ID.slice(0, 8));

  expect(spoken).toEqual(['First', 'One.', 'Second', 'Two.', 'Go on']);
  expect(raw).not.toMatch(/Private|sealed/);
  expect(chat.id).not.toBe(ID);
  expect(chat.notices[0]).toContain(
    `copy of a Claude Code chat, which stays as it is. The copy is ${chat.id}`,
  );
  expect(readFileSync(path)).toEqual(before);
});

test('calls that ran together keep their results in any order, and one with none says so', async () => {
  const machine = createMachine();

  saveClaude(machine, [
    user('1', 'env', 'First'),
    reply('2', '1', use('a', 'Bash', { command: 'ls' })),
    reply('3', '2', use('b', 'Read', { file_path: '/a.txt' })),
    reply('4', '3', use('c', 'Bash', { command: 'sleep 9' })),
    user('5', '3', result('b', 'B')),
    user('6', '2', result('a', 'A')),
    '{"type":"user","uuid":"7","mess',
  ]);

  const { server, chat } = await resume(machine);

  expect(resultsSent(server)).toEqual(['A', 'B', expect.stringContaining('No result was saved')]);
  expect(server.requests[0].messages.find(({ calls }) => calls)?.calls?.[1]).toMatchObject({
    name: 'read_file',
    args: { filepath: '/a.txt' },
  });
  expect(chat.notices[1]).toContain('are left out: 1.');
});

test('a torn line in the middle loses only itself', async () => {
  const machine = createMachine();

  saveClaude(machine, [
    user('1', 'env', 'First'),
    '{"uuid":"2',
    user('3', '2', 'Second'),
    reply('4', '3', 'Two.'),
  ]);

  expect((await resume(machine)).spoken).toEqual(['First', 'Second', 'Two.', 'Go on']);
});

test.each([
  ['summary', {}, ['Summary', 'Third']],
  ['summary', { preservedMessages: { uuids: ['3', '4'] } }, ['Summary', 'Second', 'Two.', 'Third']],
  ['4', { preservedSegment: { headUuid: '3', tailUuid: '4' } }, ['Summary', 'Second', 'Two.', 'Third']],
])(
  'after a compaction that goes on from %s with %j, the model sees what theirs did',
  async (parent, compactMetadata, seen) => {
    const machine = createMachine();

    saveClaude(machine, [
      user('1', 'env', 'First'),
      reply('2', '1', 'One.'),
      user('3', '2', 'Second'),
      reply('4', '3', 'Two.'),
      {
        type: 'system',
        subtype: 'compact_boundary',
        uuid: 'b',
        parentUuid: null,
        logicalParentUuid: '4',
        compactMetadata,
      },
      user('summary', 'b', 'Summary', { isCompactSummary: true }),
      user('5', parent, 'Third'),
    ]);

    const { spoken, chat } = await resume(machine);

    expect(spoken).toEqual([...seen, 'Go on']);
    expect(chat.messages[0].content).toEqual([{ type: 'text', text: 'First' }]);
  },
);

test('secrets and protected files reach neither the model nor the copy', async () => {
  const machine = createMachine({ '.env': 'DB_PASSWORD=plum-9-orchard\n' });

  saveClaude(machine, [
    user('1', 'env', `${TOKEN} is mine`),
    reply('2', '1', use('a', 'Bash', { command: `curl -u ${TOKEN}` })),
    user('3', '2', result('a', 'password plum-9-orchard')),
    reply('4', '3', use('b', 'Read', { file_path: join(machine.home, '.ssh/id_rsa') })),
    user('5', '4', result('b', 'unmarked')),
  ]);

  const { raw, chat } = await resume(machine);
  const log = readFileSync(join(machine.configDirectory, 'chats', `${chat.id}.jsonl`), 'utf8');

  expect(raw + log).not.toMatch(/a1B2c3|plum-9|unmarked/);
  expect(raw).toContain('is mine');
});

test('only the newest images are kept, and a long result is cut', async () => {
  const machine = createMachine();
  const image = (data: string) => ({ type: 'image', source: { media_type: 'image/png', data } });

  saveClaude(machine, [
    ...Array.from({ length: 22 }, (_, at) => user(`${at}`, at ? `${at - 1}` : 'env', [image(`AAA${at}`)])),
    reply('a', '21', use('a', 'Bash', { command: 'yes' })),
    user('b', 'a', result('a', 'y\n'.repeat(200_000))),
  ]);

  const { messages } = await openChat(machine, await modelServer([]), { resume: ID });
  const images = messages.flatMap(({ content }) => content.filter(({ type }) => type === 'image'));

  expect([images.length, images[0].base64]).toEqual([20, 'AAA2']);
  expect(messages.find(({ role }) => role === 'tool').content[0].text).toHaveLength(100_012);
});

test("a fork of Codex's is joined to its compressed parent, less what was rolled back", async () => {
  const machine = createMachine();
  const parent = [
    said('user', '<environment_context>\n</environment_context>'),
    said('developer', 'Rules'),
    said('user', 'First'),
    item({ type: 'reasoning', encrypted_content: 'sealed' }),
    item({ type: 'function_call', name: 'shell', call_id: 'a', arguments: '{"command":["echo","a b"]}' }),
    item({ type: 'function_call_output', call_id: 'a', output: 'a b' }),
    said('assistant', 'One.'),
    said('user', 'After the fork'),
  ];

  saveCodex(
    machine,
    parent.map((each, at) => ({ ...each, ordinal: at + 1 })),
    { id: OTHER, isOld: true },
  );
  saveCodex(
    machine,
    [
      said('user', 'Mistake'),
      said('assistant', 'Oops.'),
      { type: 'event_msg', payload: { type: 'thread_rolled_back', num_turns: 1 } },
      { type: 'compacted', payload: { message: '', replacement_history: [{ type: 'compaction' }] } },
      said('user', 'Second'),
    ],
    { meta: { history_base: { thread_id: OTHER, end_ordinal_exclusive: 8 } } },
  );

  const { spoken, server, raw } = await resume(machine);

  expect(spoken).toEqual(['First', 'One.', 'Second', 'Go on']);
  expect(resultsSent(server)).toEqual(['a b']);
  expect(raw).toContain("echo 'a b'");
});

test("/chats lists and searches this folder's chats of both, and a look leaves no copy behind", async () => {
  const machine = createMachine();

  saveClaude(machine, [
    user('1', 'env', 'Fix it'),
    reply('2', '1', 'A mango.'),
    { type: 'custom-title', customTitle: 'Named' },
  ]);
  saveClaude(
    machine,
    [user('1', 'env', 'Same name')],
    OTHER.replace('9', '7'),
    machine.project.replace(' ', '-'),
  );
  saveCodex(machine, [said('user', 'From Codex')], { id: OTHER });
  saveCodex(machine, [said('user', 'Elsewhere')], { id: OTHER.replace('9', '6'), meta: { cwd: '/other' } });
  saveCodex(machine, [said('user', 'Child')], {
    id: OTHER.replace('9', '5'),
    meta: { source: { subagent: {} } },
  });

  const answers = [null, ID];
  const chat = await openChat(machine, await modelServer([]), { answer: () => answers.shift() });

  await chat.command('/chats');

  const { opened } = await chat.command('/chats MANGO');

  expect(chat.questions.map(({ options }) => options.map(({ label }) => label).sort())).toEqual([
    ['From Codex', 'Named'],
    ['Named'],
  ]);
  expect(opened.status.title).toBe('Named');
  await chat.client.close();
  expect(
    readdirSync(join(machine.configDirectory, 'chats')).filter((name) => name.endsWith('.jsonl')),
  ).toEqual([]);
});

test('with imports off, their chats are neither listed nor resumed', async () => {
  const machine = createMachine();

  saveClaude(machine, [user('1', 'env', 'First')]);
  machine.configure({ importOtherAgents: false });

  const chat = await openChat(machine, await modelServer([]), { resume: ID });

  expect(chat.messages).toEqual([]);
  expect(await chat.command('/chats')).toEqual({ text: 'There are no saved chats yet.' });
});

test.each([
  ['no message', ['not JSON'], undefined, 'holds no message that can be read'],
  ['a twin', [user('1', 'env', 'First')], ID.replace(/5$/, '6'), '2 chats have an id that starts with'],
])('a chat with %s is refused with the cause', async (_what, rows, twin, cause) => {
  const machine = createMachine();

  saveClaude(machine, rows);
  saveClaude(machine, rows, twin);

  await expect(openChat(machine, await modelServer([]), { resume: ID.slice(0, 8) })).rejects.toThrow(cause);
});
