import { expect, test } from 'vitest';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

async function setUp(names: string[], files = {}) {
  const machine = createMachine({ ...Object.fromEntries(names.map((name) => [name, ''])), ...files });
  const { client, id, send } = await openChat(machine, await modelServer([{ text: 'Done.' }]));
  const suggest = async (query: string) => (await client.suggest(id, query)).map(({ value }) => value);

  return { machine, send, suggest };
}

test('a name that starts with the letters comes before one that only holds them', async () => {
  const { suggest } = await setUp([
    'c/h/a/t.md',
    'src/cheat.ts',
    'chats/x.ts',
    'src/my-chat.ts',
    'src/Chat.ts',
  ]);

  expect(await suggest('chat')).toEqual([
    '@chats/',
    '@src/Chat.ts',
    '@src/my-chat.ts',
    '@chats/x.ts',
    '@src/cheat.ts',
    '@c/h/a/t.md',
  ]);
});

test('ignored files are left out until their folder is named', async () => {
  const ignores = { '.gitignore': 'dist\n', '.bananacodeignore': 'private.js\n' };
  const { suggest } = await setUp(['a.js', 'dist/b.js', 'private.js'], ignores);

  expect(await suggest('.js')).toEqual(['@a.js']);
  expect(await suggest('dist/')).toEqual(['@dist/', '@dist/b.js']);
});

test('a path with a space gets quotes, and a decomposed Korean name is found', async () => {
  const korean = '설명.md'.normalize('NFD');
  const { suggest } = await setUp(['my dir/a b.txt', korean]);

  expect(await suggest('"my dir/')).toEqual(['@"my dir/"', '@"my dir/a b.txt"']);
  expect(await suggest('@설명')).toEqual([`@@${korean}`]);
});

test('home, parent and absolute prefixes list that folder', async () => {
  const { suggest, machine } = await setUp([]);

  writeFiles(machine.home, { 'notes.txt': '' });

  expect(await suggest('~/no')).toEqual(['@~/notes.txt']);
  expect(await suggest('../ho')).toEqual(['@../home/']);
  expect(await suggest(`"${machine.home}/no`)).toEqual([`@"${machine.home}/notes.txt"`]);
});

test('a file made during a turn is offered after it', async () => {
  const { suggest, machine, send } = await setUp(['a.txt']);

  expect(await suggest('new')).toEqual([]);
  machine.write({ 'new.txt': '' });
  await send('go');

  expect(await suggest('new')).toEqual(['@new.txt']);
});
