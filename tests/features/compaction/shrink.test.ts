import { readFileSync, writeFileSync } from 'node:fs';
import { serialize } from 'node:v8';
import { expect, onTestFinished, test } from 'vitest';
import type { Chat } from '../../../src/agent/log/chat.ts';
import { createChat, resumeChat } from '../../../src/agent/saved-chats/chat-store.ts';
import { shrink } from '../../../src/features/compaction/compact.ts';
import { textOf } from '../../../src/protocol/messages.ts';
import { temporaryDirectory } from '../../support/machine.ts';

const ROOM = 20_000;
const text = (words: string) => [{ type: 'text' as const, text: words }];
const reply = (content) =>
  ({ role: 'assistant', content, origin: { provider: 'p', model: 'm' }, stop: 'end' }) as const;

function newChat() {
  const directory = temporaryDirectory();
  const { chat, release } = createChat(directory);

  onTestFinished(release);

  return { chat, directory };
}

function addStep(chat: Chat, id: string, name: string, output: string, more = {}) {
  chat.addMessage(reply([{ type: 'tool_call', id, name, arguments: `{"of":"${id}"}` }]));
  chat.addMessage({ role: 'tool', callId: id, name, content: text(output), isError: false, ...more });
}

function addTurn(chat: Chat, turn: number) {
  chat.addMessage({ role: 'user', content: text(`turn-${turn} ${'please '.repeat(300)}`) });
  addStep(chat, `call-${turn}`, 'read_file', 'output '.repeat(600));
  chat.addMessage(reply(text('answer '.repeat(300))));
}

async function compact(chat: Chat, cause: 'size' | 'command') {
  const compaction = await shrink(chat.history, {
    cause,
    room: ROOM,
    pieceSize: ROOM,
    focus: undefined,
    signal: new AbortController().signal,
    onProgress() {},
    async *provider() {
      yield { type: 'finish', message: reply(text('So far.')) };
    },
  });

  if (compaction) {
    chat.append(compaction);
  }

  return chat.history.messages.map(textOf).join('\n');
}

test('over 1,000 turns a chat holds little more than its window, and the log still gives every message', async () => {
  const { chat } = newChat();
  const held: number[] = [];

  for (let turn = 1; turn <= 1000; turn += 1) {
    addTurn(chat, turn);

    if (chat.history.size > ROOM) {
      await compact(chat, 'size');
    }

    if (turn % 500 === 0) {
      held.push(serialize(chat).length);
    }
  }

  // Each turn is over 8,000 bytes. Its number, the start of its prompt and its call's id remain.
  expect(((held[1] ?? 0) - (held[0] ?? 0)) / 500).toBeLessThan(500);
  expect(chat.history.prompts).toHaveLength(1000);
  expect(chat.history.summary?.quotes[0]?.text).toMatch(/^turn-1 /);
  expect(chat.readTranscript()).toHaveLength(4000);
}, 60_000);

test('the latest task list and the active skills outlive several summaries', async () => {
  const { chat } = newChat();
  const tasks = (status: string) => ({
    display: { title: 'Tasks', subject: '', tasks: [{ text: 'Port it', status }] },
  });
  const skill = `<activated_skill>${'Use tabs. '.repeat(100)}</activated_skill>`;

  addStep(chat, 'a', 'update_tasks', 'Saved.', tasks('pending'));
  addStep(chat, 'b', 'update_tasks', 'Saved.', tasks('doing'));
  addStep(chat, 'tabs', 'activate_skill', skill);
  addStep(chat, 'vast', 'activate_skill', 'vast '.repeat(ROOM));

  for (const turn of [1, 2, 3]) {
    addTurn(chat, turn);

    const sent = await compact(chat, 'command');

    expect(sent.match(/\[\w+\] Port it/g)).toEqual(['[doing] Port it']);
    expect(sent).toContain(skill);
    expect(sent).toMatch(/"vast"}\nIts instructions did not fit/);
  }
});

test('an attachment is named and dropped, and a shortened paste splits no character', async () => {
  const { chat } = newChat();
  const content = [...text('See @a.ts'), ...text('the body of the file')];

  chat.addMessage({ role: 'user', content, attachments: ['a.ts'] });
  chat.addMessage({ role: 'user', content: text(`시작${'🍌한'.repeat(ROOM)}끝`) });
  addTurn(chat, 1);

  const sent = await compact(chat, 'command');

  expect(sent).toContain('See @a.ts\n[Attached, and no longer shown: a.ts]');
  expect(sent).not.toContain('the body of the file');
  expect(sent).toMatch(/시작.*left out.*끝/s);
  expect(sent).not.toMatch(/[\uFFFD\p{Surrogate}]/u);
});

test('a log that lost a line before a summary still opens with each result after its call', async () => {
  const { chat, directory } = newChat();

  for (let turn = 1; turn <= 12; turn += 1) {
    addTurn(chat, turn);
  }

  await compact(chat, 'command');

  const lines = readFileSync(chat.file.path, 'utf8').split('\n');

  for (let lost = lines.length - 12; lost < lines.length - 2; lost += 1) {
    writeFileSync(chat.file.path, lines.toSpliced(lost, 1).join('\n'));

    const resumed = await resumeChat(directory, chat.id);
    const { messages } = resumed.chat.history;

    resumed.release();
    expect(
      messages.filter(({ role }, at) => role === 'tool' && messages[at - 1]?.role !== 'assistant'),
    ).toEqual([]);
    expect(messages.map(textOf)[0]).toContain('So far.');
  }
});
