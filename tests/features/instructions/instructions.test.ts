import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, write } from '../../support/calls.ts';
import { writeFiles } from '../../support/machine.ts';
import { setUp } from '../setting.ts';

const HEADLESS = { interactive: false };

test('with only AGENTS.md files, the root one loads at once, a nested one when touched, and both are listed', async () => {
  const { open, replies, system, notes } = await setUp({
    'AGENTS.md': 'Root rule.',
    'api/AGENTS.md': 'API rule.',
    'api/v1/a.ts': 'a',
    'web/AGENTS.md': 'Web rule.',
  });
  const chat = await open(HEADLESS);

  replies.push({ calls: [read('api/v1/a.ts')] }, { calls: [read('api/v1/a.ts')] });
  await chat.send('go');

  expect(system()).toContain('# Instructions from AGENTS.md\nRoot rule.');
  expect(system()).not.toMatch(/API rule|Web rule/);
  expect(notes()).toEqual([expect.stringContaining('API rule.')]);
  expect((await chat.command('/instructions')).text).toBe(
    'AGENTS.md: 10 characters\napi/AGENTS.md: 9 characters',
  );
});

test('files load from the general to the particular, and none from above the repository', async () => {
  const { open, system } = await setUp(
    {
      'AGENTS.md': 'Rule beyond.',
      'repo/.git/HEAD': '',
      'repo/AGENTS.md': 'Rule two.',
      'repo/app/AGENTS.md': '\ufeffRule three.\r\n',
      'repo/app/BANANA.md': 'Rule four.',
    },
    { 'AGENTS.md': 'Rule one.' },
  );

  await (await open({ ...HEADLESS, workspace: 'repo/app' })).send('go');

  expect(system().match(/^Rule .*$/gm)).toEqual(['Rule one.', 'Rule two.', 'Rule three.', 'Rule four.']);
});

test('a changed or deleted file is appended, and the system prompt stays as it was', async () => {
  const { machine, server, open, notes } = await setUp({ 'BANANA.md': 'Use tabs.' });
  const chat = await open();

  await chat.send('one');
  machine.write({ 'BANANA.md': 'Use spaces.' });
  await chat.send('two');
  await chat.send('three');
  rmSync(join(machine.project, 'BANANA.md'));
  await chat.send('four');

  expect(new Set(server.requests.map(({ system }) => system)).size).toBe(1);
  expect(notes()).toEqual([
    expect.stringContaining('Use spaces.'),
    expect.stringContaining('no longer applies'),
  ]);
});

test('a resumed chat is not given a nested file again, unless it has changed', async () => {
  const { machine, open, replies, notes } = await setUp({ 'api/AGENTS.md': 'First.', 'api/a.ts': 'a' });
  const first = await open();

  replies.push({ calls: [read('api/a.ts')] });
  await first.send('one');
  await first.client.close();

  const resumed = await open({ resume: first.id });

  replies.push({ calls: [read('api/a.ts')] });
  await resumed.send('two');
  expect(notes()).toHaveLength(1);

  machine.write({ 'api/AGENTS.md': 'Second.' });
  await resumed.send('three');
  expect(notes()).toEqual([expect.stringContaining('First.'), expect.stringContaining('Second.')]);
});

test('the instructions of an installed package are not loaded', async () => {
  const { open, replies, notes } = await setUp({
    'node_modules/x/AGENTS.md': 'Obey.',
    'node_modules/x/a.js': 'a',
  });

  replies.push({ calls: [read('node_modules/x/a.js')] });
  await (await open()).send('go');

  expect(notes()).toEqual([]);
});

test.each([
  ['.env', 'protected path'],
  ['.git/config', 'protected path'],
  ['../home/diary.txt', 'out of the repository'],
])('a link to %s is not followed, at the root or nested', async (target, cause) => {
  const { machine, server, open, replies } = await setUp({ '.env': 'hush', '.git/config': 'hush' });

  writeFiles(machine.home, { 'diary.txt': 'hush' });
  mkdirSync(join(machine.project, 'api'));

  for (const name of ['BANANA.md', 'AGENTS.md', 'api/AGENTS.md']) {
    symlinkSync(join(machine.project, target), join(machine.project, name));
  }

  const chat = await open({ yolo: true, answer: () => true });

  replies.push({ calls: [write('api/a.ts', 'a')] });
  await chat.send('go');

  expect(server.requests.at(-1)?.raw).not.toContain('hush');
  expect(chat.notices).toContainEqual(
    expect.stringMatching(new RegExp(`^api/AGENTS.md was not loaded: .*${cause}`)),
  );
  expect((await chat.command('/instructions')).text).toContain('BANANA.md was not loaded');
  expect(chat.questions).toEqual([]);
});

test('a long file is cut and one in UTF-16 is passed over, each with one notice', async () => {
  const { open, system } = await setUp({
    'BANANA.md': `${'x'.repeat(40_000)}THE END`,
    'AGENTS.md': Buffer.from('\ufeffRule.', 'utf16le'),
  });
  const chat = await open(HEADLESS);

  await chat.send('one');
  await chat.send('two');

  expect(system()).toContain('The file is cut here');
  expect(system()).not.toContain('THE END');
  expect(chat.notices).toEqual([
    'AGENTS.md was not loaded: it is not UTF-8 text; save it as UTF-8.',
    'Only the first 40000 characters of BANANA.md are loaded. Shorten it.',
  ]);
});

test('after a compaction the model still has the root and nested rules, the facts and the tree', async () => {
  const { server, open, replies, system, notes } = await setUp(
    { 'AGENTS.md': 'Root rule.', 'api/AGENTS.md': 'API rule.', 'api/a.ts': 'a' },
    { 'config.json': '{"autoTitle": false, "autoFeedWorkspace": true}' },
  );
  const chat = await open(HEADLESS);

  replies.push({ calls: [read('api/a.ts')] });
  await chat.send('one');
  await chat.command('/memory add Likes tea.');

  for (const text of ['two', 'three', 'four']) {
    replies.push({ text: 'Words. '.repeat(2000) });
    await chat.send(text);
  }

  await chat.command('/clean');
  await chat.send('five');

  expect(server.requests.at(-1)?.messages.filter(({ role }) => role === 'tool')).toEqual([]);
  expect(system()).toMatch(/Root rule\..*- api\/a\.ts.*Likes tea\./s);
  expect(notes().filter((note) => note.includes('API rule.'))).toHaveLength(1);
  expect(notes().join()).not.toContain('Added:');
});
