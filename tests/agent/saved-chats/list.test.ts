import { existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deleteChat, readChatMessages } from '../../../src/agent/saved-chats/by-id.ts';
import { listChats } from '../../../src/agent/saved-chats/list.ts';
import { textOf } from '../../../src/protocol/messages.ts';
import type { Question } from '../../../src/protocol/questions.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

const optionsOf = (question?: Question) => (question?.kind === 'select' ? question.options : []);

/** Each chat is a day newer than the one before. */
async function savedChats(...prompts: string[]) {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Noted, with "Zebra" stripes.' }));
  const directory = join(machine.configDirectory, 'chats');
  const pathOf = (id = '') => join(directory, `${id}.jsonl`);
  const ids: string[] = [];

  for (const prompt of prompts) {
    const chat = await openChat(machine, server);
    const time = new Date(2024, 0, ids.push(chat.id), 9, 30);

    await chat.send(prompt);
    await chat.client.close();
    utimesSync(pathOf(chat.id), time, time);
  }

  const open = (pick?: string, resume?: string) =>
    openChat(machine, server, { answer: () => pick ?? null, resume });

  return { machine, directory, ids, pathOf, open };
}

test.each(['/chats', '/resume'])('%s lists the newest first, and resumes the pick', async (command) => {
  const { ids, open } = await savedChats('older', 'newer');
  const chat = await open(ids[0]);
  const { opened } = await chat.command(command);

  expect(optionsOf(chat.questions[0])).toEqual([
    { value: ids[1], label: 'newer', hint: '2024-01-02 09:30 · llm-server/scripted · project' },
    { value: ids[0], label: 'older', hint: '2024-01-01 09:30 · llm-server/scripted · project' },
  ]);
  expect(opened?.status.id).toBe(ids[0]);
  expect(opened?.messages.map(textOf)[0]).toBe('older');
});

test('words are looked for in all that was said, in any case and order, but not in the system prompt', async () => {
  const { open } = await savedChats(`${'x'.repeat(200)} 바나나 Éclair`, 'plain');
  const chat = await open();
  const count = async (words: string) => {
    chat.questions.length = 0;
    await chat.command(`/chats ${words}`);

    return optionsOf(chat.questions[0]).length;
  };

  expect(await count(`éCLAIR ${'바나나'.normalize('NFD')}`)).toBe(1);
  expect(await count('"zebra"')).toBe(2);
  expect(await count('zebra plain')).toBe(1);
  expect(await count('role')).toBe(0);
  expect((await chat.command('/chats Platform')).text).toBe('No saved chat has "Platform".');
});

test('an id resumes at once, and picking the open chat makes no copy of it', async () => {
  const { ids, directory, open } = await savedChats('one', 'two');
  const chat = await open(ids[0], ids[0]);

  expect((await chat.command('/chats')).opened).toBeUndefined();
  expect((await chat.command(`/resume ${ids[1]?.slice(0, 8)}`)).opened?.status.id).toBe(ids[1]);
  expect(chat.questions).toHaveLength(1);
  expect(listChats(directory)).toHaveLength(2);
});

test('the list is the same with an index that is fresh, missing or damaged, and follows every change', async () => {
  const { machine, directory, ids, pathOf } = await savedChats('first');
  const index = join(directory, '.index');
  const updatedAt = new Date(2024, 0, 1, 9, 30);
  const expected = {
    id: ids[0],
    title: 'first',
    updatedAt: updatedAt.toISOString(),
    provider: 'llm-server',
    model: 'scripted',
    workspace: machine.project,
    messageCount: 2,
    preview: 'first',
  };

  for (const meddle of [() => {}, () => {}, () => rmSync(index), () => writeFileSync(index, '{"rows":[1')]) {
    meddle();

    expect(listChats(directory)).toEqual([expected]);
  }

  // The size and the modification time stay the same.
  writeFileSync(pathOf(ids[0]), readFileSync(pathOf(ids[0]), 'utf8').replace('"first"', '"third"'));
  utimesSync(pathOf(ids[0]), updatedAt, updatedAt);

  expect(listChats(directory)[0]?.title).toBe('third');
});

test('a log with a BOM, CRLF, spaces and a torn end is listed like a clean one', async () => {
  const { directory, ids, pathOf } = await savedChats('first');
  const [clean] = listChats(directory);
  const text = readFileSync(pathOf(ids[0]), 'utf8')
    .replaceAll('"type":', '"type": ')
    .replaceAll('\n', '\r\n');

  writeFileSync(pathOf(ids[0]), `\uFEFF${text}{"type":"message","message":{"role":"user","con`);

  expect(listChats(directory)).toEqual([{ ...clean, updatedAt: expect.any(String) }]);
});

test('what a rewind took back is not counted, and child chats and folders are not listed', async () => {
  const { directory, ids, pathOf } = await savedChats('first');

  writeFiles(directory, { 'children/child.jsonl': readFileSync(pathOf(ids[0])) });
  mkdirSync(join(directory, 'folder.jsonl'));
  writeFileSync(pathOf(ids[0]), '{"type":"rewind","turn":1}\n', { flag: 'a' });

  expect(listChats(directory)).toMatchObject([{ id: ids[0], messageCount: 0 }]);
});

test('an open chat can be read but not deleted, and a deleted one leaves nothing behind', async () => {
  const { directory, ids, pathOf, open } = await savedChats('secret');
  const [id = ''] = ids;
  const chat = await open(undefined, id);

  expect(readChatMessages(directory, id).map(textOf)[0]).toBe('secret');
  await expect(deleteChat(directory, id)).rejects.toThrow('is open');
  expect(listChats(directory)).toHaveLength(1);

  await chat.client.close();
  await deleteChat(directory, id);

  expect([pathOf(id), join(directory, '.index')].filter(existsSync)).toEqual([]);
});

test.each(['../config', 'children/child', '', '.'])('the id "%s" names no file', async (id) => {
  const { machine, directory } = await savedChats('one');

  machine.configure({ messages: [] });
  writeFiles(directory, { 'children/child.jsonl': '' });

  expect(() => readChatMessages(directory, id)).toThrow('no saved chat');
  await expect(deleteChat(directory, id)).rejects.toThrow('no saved chat');
});
