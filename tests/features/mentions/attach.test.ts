import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const FIVE_LINES = 'one\ntwo\nthree\nfour\nfive\n';

async function setUp(
  files: Parameters<typeof createMachine>[0],
  options: Parameters<typeof openChat>[2] = {},
) {
  const machine = createMachine(files);
  const server = await modelServer(() => ({ text: 'Read.' }));
  const chat = await openChat(machine, server, options);

  /** What the model got after the typed text. */
  async function attachedTo(text: string) {
    expect(await chat.send(text)).toMatchObject({ outcome: 'done' });

    const texts = server.requests.at(-1)?.messages.map((message) => message.text) ?? [];

    expect(texts).toContain(text);

    return texts.slice(texts.lastIndexOf(text) + 1);
  }

  return { ...chat, machine, server, attachedTo };
}

test('a file joins the message however its mention is written', async () => {
  const { attachedTo, machine, notices } = await setUp({ 'a.txt': '\ufeffone\r\n\ttwo\r\n' });
  const absolute = join(machine.project, 'a.txt');

  for (const text of [
    '@a.txt',
    'see @@a.txt and @./a.txt',
    `@"${absolute}"`,
    `@@'${absolute}' please`,
    '@~/../project/a.txt',
    'what is in (@a.txt)?',
    "@a.txt's end",
    '@a.txt를 설명해 줘',
  ]) {
    expect(await attachedTo(text), text).toEqual(['<file path="a.txt">\none\n\ttwo\n</file>']);
  }

  expect(notices).toEqual([]);
});

test('a range gives those lines, and a directory its listing', async () => {
  const { attachedTo, notices } = await setUp({ 'my dir/a.txt': FIVE_LINES, 'b.txt': FIVE_LINES });

  expect(await attachedTo('@b.txt:2-3, @"my dir/a.txt":5 @"my dir" @b.txt:9')).toEqual([
    '<file path="b.txt" lines="2-3 of 5">\ntwo\nthree\n</file>',
    '<file path="my dir/a.txt" lines="5-5 of 5">\nfive\n</file>',
    '<directory path="my dir">\na.txt\n</directory>',
  ]);
  expect(notices).toEqual(['@b.txt:9 was not attached. It ends at line 5.']);
});

test('addresses, decorators, packages, diffs and code are not mentions, and cause no warning', async () => {
  const { attachedTo, notices } = await setUp({ 'a.txt': 'one' });
  const text = [
    'ask me@a.txt or @alice about @types/node and @scope/pkg@1.2.3',
    '@Component({}) @pytest.fixture @app.get("/x")',
    '@@ -1,3 +1,4 @@',
    'write ` @a.txt` or\n```\n@a.txt\n```',
  ].join('\n');

  expect(await attachedTo(text)).toEqual([]);
  expect(notices).toEqual([]);
});

test('what cannot be attached is named with its cause, and the message still goes', async () => {
  const { attachedTo, machine, notices } = await setUp({ 'a.bin': Buffer.from([1, 0, 2]), 'huge.log': '' });

  truncateSync(join(machine.project, 'huge.log'), 17 * 1024 * 1024);
  execFileSync('mkfifo', [join(machine.project, 'pipe')]);

  expect(await attachedTo('@gone.txt @@gone @a.bin @huge.log @pipe')).toEqual([]);
  expect(notices[0]?.split('\n')).toEqual([
    '@gone.txt was not attached. There is no such file or folder.',
    '@gone was not attached. There is no such file or folder.',
    expect.stringMatching(/^@a.bin .* binary/),
    '@huge.log was not attached. It is over 16 MB.',
    '@pipe was not attached. It is not a regular file.',
  ]);
});

test('a long file is cut at a line, a message holds only so much, and both are said', async () => {
  const long = `${'x'.repeat(99)}\n`.repeat(1500);
  const names = ['a', 'b', 'c', 'd'].map((name) => `${name}.txt`);
  const { attachedTo, notices } = await setUp(Object.fromEntries(names.map((name) => [name, long])));
  const attached = await attachedTo(names.map((name) => `@${name}`).join(' '));

  expect(attached).toHaveLength(3);
  expect(attached[0]).toMatch(/lines="1-1000 of 1500".*The rest is left out/s);
  expect(notices[0]).toMatch(/a.txt .* up to line 1000.*@d.txt was not attached. .*400,000/s);
});

test('text that the user did not type names no file', async () => {
  const { client, id, server } = await setUp({ 'a.txt': 'words of a.txt' });

  await client.send(id, { text: '@a.txt', literal: true });

  expect(server.requests[0]?.raw).not.toContain('words of a.txt');
});

test('a key in a mentioned file is hidden', async () => {
  const key = 'sk-0123456789abcdefghij';
  const { attachedTo } = await setUp({ 'a.txt': `key ${key}` }, { env: { OPENAI_API_KEY: key } });

  expect(await attachedTo('@a.txt')).toEqual([expect.stringContaining('key [an API key, hidden')]);
});

test.for(['deny', 'once'] as const)(
  'a protected path and a link out of the workspace are asked about (%s)',
  async (decision) => {
    const { attachedTo, machine, questions } = await setUp(
      { '.env': 'A=1' },
      { answer: () => ({ decision }) },
    );

    writeFiles(machine.home, { 'diary.txt': 'private' });
    symlinkSync(join(machine.home, 'diary.txt'), join(machine.project, 'notes.txt'));

    expect(await attachedTo('@.env @notes.txt')).toHaveLength(decision === 'once' ? 2 : 0);
    expect(await attachedTo('@~/diary.txt')).toEqual([expect.stringContaining('private')]);
    expect(questions).toMatchObject([{ toolName: 'read_file', risk: 'high' }, { toolName: 'read_file' }]);
  },
);

test('a mentioned file that the user then changes is not overwritten', async () => {
  const machine = createMachine({ 'a.txt': 'old' });
  const write = { calls: [{ name: 'write_file', args: { filepath: 'a.txt', content: 'model' } }] };
  const server = await modelServer([{ text: 'Read.' }, write, { text: 'Done.' }]);
  const { send } = await openChat(machine, server, { answer: () => ({ decision: 'once' }) });

  await send('@a.txt');
  machine.write({ 'a.txt': 'mine' });
  await send('rewrite it');

  expect(machine.read('a.txt')).toBe('mine');
});

test('an image is left out, with a warning, for a model that cannot see', async () => {
  const machine = createMachine({ 'a.png': PNG });
  const server = await modelServer([{ text: 'Read.' }]);

  machine.configure({ models: { 'llm-server/scripted': { images: false } } });

  const { send, notices } = await openChat(machine, server);

  await send('@@a.png');

  expect(notices).toEqual([expect.stringContaining('scripted cannot see images')]);
  expect(server.requests[0]?.raw).not.toContain(PNG.toString('base64'));
});

test.for(['llm-server', 'claude', 'openai', 'gemini', 'ollama'])(
  '%s is sent the text, each file and the image',
  async (provider) => {
    const machine = createMachine({ 'a.txt': 'first file', 'b.txt': 'second file', 'c.png': PNG });
    const server = await modelServer([{ text: 'Read.' }]);

    machine.configure({ models: { [`${provider}/scripted`]: { images: true } } });

    const choice = { provider, baseUrl: server.url, model: 'scripted', apiKey: 'test' };
    const { send } = await openChat(machine, server, { choice });

    expect(await send('compare @a.txt @b.txt @@c.png')).toMatchObject({ outcome: 'done' });
    expect(server.requests[0]?.raw).toMatch(/compare @a.txt.*first file.*second file/s);
    expect(server.requests[0]?.raw).toContain(PNG.toString('base64'));
  },
);
