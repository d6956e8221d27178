import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../src/protocol/messages.ts';
import { read, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

async function savedChats(...prompts: string[]) {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Noted.' }));
  const directory = join(machine.configDirectory, 'chats');
  const ids: string[] = [];

  for (const prompt of prompts) {
    const chat = await openChat(machine, server);

    await chat.send(prompt);
    await chat.client.close();
    ids.push(chat.id);
  }

  return { machine, server, ids, directory, pathOf: (id = '') => join(directory, `${id}.jsonl`) };
}

test('resume with no id takes the most recently updated chat, and a year-old one is still there', async () => {
  const { machine, server, ids, pathOf } = await savedChats('recent', 'ancient');
  const longAgo = new Date(Date.now() - 400 * 86_400_000);

  utimesSync(pathOf(ids[1]), longAgo, longAgo);

  expect((await openChat(machine, server, { resume: true })).messages.map(textOf)).toEqual([
    'recent',
    'Noted.',
  ]);
  expect((await openChat(machine, server, { resume: ids[1] })).messages.map(textOf)).toEqual([
    'ancient',
    'Noted.',
  ]);
});

test('the short id of the status line is enough, in either case', async () => {
  const { machine, server, ids } = await savedChats('one');

  expect((await openChat(machine, server, { resume: ids[0]?.slice(0, 8).toUpperCase() })).id).toBe(ids[0]);
});

test.each(['00000000-0000', '../config', ''])(
  'resuming "%s" says that nothing matches and starts fresh',
  async (resume) => {
    const { machine, server } = await savedChats('one');
    const chat = await openChat(machine, server, { resume });

    expect(chat.messages).toEqual([]);
    expect(chat.notices).toEqual([expect.stringContaining('No saved chat matches')]);
  },
);

test('a chat that is open elsewhere is forked, and the two never mix', async () => {
  const { machine, server, ids, pathOf } = await savedChats('shared');
  const first = await openChat(machine, server, { resume: ids[0] });
  const second = await machine.run(['-p', 'from the second', '--resume', first.id]);
  const copyId = /copy of it: (\S+)\./.exec(second.stderr)?.[1];

  await first.send('from the first');

  expect(readFileSync(pathOf(first.id), 'utf8').match(/shared|from the (first|second)/g)).toEqual([
    'shared',
    'from the first',
  ]);
  expect(readFileSync(pathOf(copyId), 'utf8').match(/shared|from the (first|second)/g)).toEqual([
    'shared',
    'from the second',
  ]);
});

test('chats are owner-only, and one with no message leaves no file', async () => {
  const { machine, server, ids, directory, pathOf } = await savedChats('one');

  await (await openChat(machine, server)).client.close();

  expect(readdirSync(directory).filter((name) => name.endsWith('.jsonl'))).toHaveLength(1);
  expect(
    [machine.configDirectory, directory, pathOf(ids[0])].map((path) => statSync(path).mode & 0o077),
  ).toEqual([0, 0, 0]);
});

test('a resumed chat keeps its model and mode, and no key is saved with it', async () => {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Noted.' }));
  const baseUrl = server.url.replace('//', '//me:hunter2@');
  const chat = await openChat(machine, server, {
    mode: 'plan',
    answer: () => null,
    choice: { baseUrl, model: 'mine', apiKey: 'sk-secret' },
  });

  await chat.send('one');
  await chat.client.close();

  const resumed = await openChat(machine, server, { resume: true, choice: {}, answer: () => null });

  expect(resumed.status).toMatchObject({ provider: 'llm-server', model: 'mine', mode: 'plan' });
  expect((await resumed.send('two')).outcome).toBe('done');
  expect(readFileSync(join(machine.configDirectory, 'chats', `${chat.id}.jsonl`), 'utf8')).not.toMatch(
    /sk-secret|hunter2/,
  );
});

test('resuming in another directory tells both the user and the model', async () => {
  const { machine, server, ids } = await savedChats('one');

  mkdirSync(join(machine.project, 'other'));

  const chat = await openChat(machine, server, { resume: ids[0], workspace: 'other' });

  await chat.send('two');

  expect(chat.notices).toEqual([expect.stringContaining('last worked in')]);
  expect(server.requests.at(-1)?.raw).toContain(`Workspace: ${machine.project}/other`);
});

test('a file that the user changed between two sessions is not overwritten unseen', async () => {
  const machine = createMachine({ 'a.txt': 'old\n' });
  const server = await modelServer([
    { calls: [read('a.txt')] },
    { text: 'Read.' },
    { calls: [write('a.txt', 'model\n')] },
    { text: 'Done.' },
  ]);
  const chat = await openChat(machine, server);

  await chat.send('read it');
  await chat.client.close();
  machine.write({ 'a.txt': 'user\n' });
  await (await openChat(machine, server, { resume: true, yolo: true })).send('rewrite it');

  expect(machine.read('a.txt')).toBe('user\n');
});
