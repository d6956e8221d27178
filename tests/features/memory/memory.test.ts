import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadWithoutAsking } from '../../../src/engine/configuration/configuration.ts';
import { memoryFileOf } from '../../../src/features/memory/file.ts';
import { addMemory, deleteMemory, listMemories } from '../../../src/features/memory/store.ts';
import { resultsSent, serverFlags } from '../../support/calls.ts';
import { setUp } from '../setting.ts';

const SAVED = [
  { id: '0000000a', fact: 'Likes tabs.', createdAt: '2026-01-01T00:00:00.000Z' },
  { id: '0000000b', fact: 'Uses fish.', createdAt: '2026-01-01T00:00:00.000Z', pinned: true },
];

const save = (fact: string) => ({ name: 'save_memory', args: { fact } });
const forget = (id: string) => ({ name: 'delete_memory', args: { id } });

async function setUpMemory(own: Record<string, string> = { 'memory.json': JSON.stringify(SAVED) }) {
  const setting = await setUp({}, own);
  const path = join(setting.machine.configDirectory, 'memory.json');

  return { ...setting, path, stored: () => JSON.parse(readFileSync(path, 'utf8')) };
}

test('a saved fact is stored owner-only, listed, and told to the next chat', async () => {
  const { server, open, replies, system, stored, path } = await setUpMemory({});
  const chat = await open();

  replies.push({ calls: [save('Likes\ntabs.'), save('LIKES TABS.'), { name: 'list_memory', args: {} }] });
  await chat.send('go');

  const [{ id }] = stored();

  expect(stored()).toEqual([
    {
      id: expect.stringMatching(/^[0-9a-f]{8}$/),
      fact: 'Likes tabs.',
      createdAt: expect.stringMatching(/^\d{4}-.*Z$/),
    },
  ]);
  expect(resultsSent(server)).toEqual([
    `Saved with the id ${id}.`,
    `Already saved with the id ${id}.`,
    JSON.stringify(stored()),
  ]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(chat.questions).toEqual([]);

  await (await open()).send('go');
  expect(system()).toContain(`- [${id}] Likes tabs.`);
});

test('deleting keeps the other records whole, and an unknown id is an error', async () => {
  const { server, open, replies, stored } = await setUpMemory();

  replies.push({ calls: [forget('0000000a'), forget('nothing')] });
  await (await open()).send('go');

  expect(resultsSent(server)).toEqual([
    'Deleted: Likes tabs.',
    expect.stringContaining('No fact has the id'),
  ]);
  expect(stored()).toEqual([SAVED[1]]);
});

test('a later change is appended alone and once, and the system prompt stays as it was', async () => {
  const { server, open, notes } = await setUpMemory();
  const first = await open();

  await first.send('one');
  await first.command('/memory add Lives in Busan.');
  await first.command('/memory delete 0000000a');
  await first.send('two');
  await first.client.close();
  await (await open({ resume: first.id })).send('three');

  expect(notes()).toEqual([
    expect.stringMatching(
      /Forgotten:\n- \[0000000a\] Likes tabs.\nAdded:\n- \[\w+\] Lives in Busan.\n<\/note>$/,
    ),
  ]);
  expect(new Set(server.requests.map(({ system }) => system)).size).toBe(1);
});

test('the menu adds, deletes and views', async () => {
  const { open } = await setUpMemory();
  const answers = ['add', 'Drinks tea.', 'delete', '0000000b', 'list', null];
  const chat = await open({ answer: () => answers.shift() });

  await chat.command('/memory');
  await chat.command('/memory');

  expect((await chat.command('/memory')).text).toMatch(/^\[0000000a\] Likes tabs.\n\[\w{8}\] Drinks tea.$/);
  expect(await chat.command('/memory')).toEqual({});
  await expect(chat.command('/memory purge')).rejects.toThrow('/memory delete <id>');
});

test.each([
  'My key is plain-looking-value-of-mine',
  `Token ghp_${'a1'.repeat(18)}`,
  `Uses sk-ant-${'b2'.repeat(20)}`,
  'The database is postgres://me:hunter2@localhost/app',
])('a secret is never saved: %s', async (fact) => {
  const { server, open, replies, path } = await setUpMemory({});
  const chat = await open({ env: { MISTRAL_API_KEY: 'plain-looking-value-of-mine' } });

  replies.push({ calls: [save(fact)] });
  await chat.send('go');

  expect(resultsSent(server)).toEqual([expect.stringContaining('was not saved')]);
  await expect(chat.command(`/memory add ${fact}`)).rejects.toThrow('was not saved');
  expect(existsSync(path)).toBe(false);
});

test('ten chats that save at once lose nothing', async () => {
  const { open, stored } = await setUpMemory({});
  const chats = await Promise.all(Array.from({ length: 10 }, () => open()));

  await Promise.all(chats.map((chat, index) => chat.command(`/memory add Fact ${index}.`)));

  expect(stored()).toHaveLength(10);
});

test('a file with a BOM, CRLF, comments and a trailing comma is read', async () => {
  const { open } = await setUpMemory({
    'memory.json': '\ufeff[\r\n// Mine\r\n{"id": "1", "fact": "Tea."},\r\n]',
  });

  expect((await (await open()).command('/memory list')).text).toBe('[1] Tea.');
});

test('a damaged file is named and never overwritten, and the turn goes on', async () => {
  const damaged = '[\n{"id": "1" "fact": "Tea."}]';
  const { open, path } = await setUpMemory({ 'memory.json': damaged });
  const chat = await open();

  expect(await chat.send('go')).toMatchObject({ outcome: 'done' });
  expect(chat.notices).toEqual([expect.stringContaining('memory.json:2 is not valid JSON')]);
  await expect(chat.command('/memory add Coffee.')).rejects.toThrow('memory.json:2');
  expect(readFileSync(path, 'utf8')).toBe(damaged);
});

test('with useMemory off there are no tools, no facts and no /memory', async () => {
  const { server, open } = await setUpMemory({
    'memory.json': JSON.stringify(SAVED),
    'config.json': '{"useMemory": false}',
  });
  const chat = await open();

  await chat.send('go');

  expect(server.requests[0]?.raw).not.toMatch(/_memory|Likes tabs/);
  await expect(chat.command('/memory list')).rejects.toThrow('Memory is off');
});

test('the built program saves a fact', async () => {
  const { machine, server, replies, stored } = await setUpMemory({});

  replies.push({ calls: [save('Likes tea.')] });
  await machine.run(['-p', 'go', ...serverFlags(server)]);

  expect(stored()).toMatchObject([{ fact: 'Likes tea.' }]);
});

test('facts can be kept with no chat open', async () => {
  const { env, project, home } = (await setUpMemory()).machine;
  const options = { host: { env, cwd: project, home }, interactive: false, choice: {} };
  const file = memoryFileOf(await loadWithoutAsking(options, () => {}));
  const { memory } = await addMemory(file, 'Drinks tea.');

  await deleteMemory(file, '0000000a');

  expect(listMemories(file)).toEqual([SAVED[1], memory]);
});
