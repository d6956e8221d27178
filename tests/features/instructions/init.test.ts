import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../setting.ts';

const BLOCK = `<!-- banana-code:imported-instructions CLAUDE.md sha256:${'a'.repeat(64)} -->\nImported.\n<!-- /banana-code:imported-instructions CLAUDE.md -->\n`;
const NO_MERGING = { CI: '1' };

test('/init surveys what is not ignored or secret, writes the summary, and gives it to the running chat', async () => {
  const { machine, server, open, replies, notes } = await setUp({
    'README.md': `A kettle.${'x'.repeat(100_000)}`,
    'package.json': '{"name": "kettle"}',
    '.env': 'hush',
    '.bananacodeignore': 'private/',
    'private/README.md': 'hush',
  });
  const chat = await open();

  await chat.send('one');
  replies.push({ text: '```markdown\n# Kettle\nIt boils.\n```' });

  expect(await chat.command('/init')).toMatchObject({ markdown: '# Kettle\nIt boils.' });
  expect(server.requests.at(-1)?.messages[0]?.text).toMatch(/A kettle.*"kettle"/s);
  expect(server.requests.at(-1)?.raw).not.toMatch(/hush|private/);
  expect(server.requests.at(-1)?.raw.length).toBeLessThan(10_000);
  expect(machine.read('BANANA.md')).toBe('# Kettle\nIt boils.\n');
  expect(chat.questions).toEqual([]);

  await chat.send('two');
  expect(notes()).toContainEqual(expect.stringContaining('It boils.'));
  expect((await chat.client.status(chat.id)).spending.requests).toBe(3);
});

test.each([
  [false, `My rule.\n\n${BLOCK}`],
  [true, `Summary.\n\n${BLOCK}`],
])("the user's text changes only after they have seen the diff (answer: %s)", async (answer, expected) => {
  const { machine, open, replies } = await setUp({ 'BANANA.md': `My rule.\n\n${BLOCK}` });
  const chat = await open({ env: NO_MERGING, answer: () => answer });

  replies.push({ text: 'Summary.' });
  await chat.command('/init');

  expect(chat.questions).toMatchObject([{ details: expect.stringContaining('-My rule.\n+Summary.') }]);
  expect(machine.read('BANANA.md')).toBe(expected);
});

test("with nobody to ask, the summary goes beside the user's text and replaces only an unedited one", async () => {
  const { machine, open, replies } = await setUp({ 'BANANA.md': 'My rule.\r\n' });
  const chat = await open({ interactive: false });
  const lines = () => machine.read('BANANA.md').match(/^\w.*(?=\r\n)/gm);

  replies.push({ text: 'First.\nMore.' }, { text: 'Second.' }, { text: 'Third.' });
  await chat.command('/init');
  expect(await chat.command('/init')).toMatchObject({ markdown: 'Second.' });
  expect(lines()).toEqual(['My rule.', 'Second.']);

  machine.write({ 'BANANA.md': machine.read('BANANA.md').replace('Second.', 'Edited.') });
  await chat.command('/init');
  expect(lines()).toEqual(['My rule.', 'Edited.', 'Third.']);
});

test.each([{ text: ' ' }, { text: 'Half a', stop: 'length' as const }])(
  'the reply %j writes nothing',
  async (reply) => {
    const { machine, open, replies } = await setUp();

    replies.push(reply);

    await expect((await open()).command('/init')).rejects.toThrow('no whole summary');
    expect(existsSync(join(machine.project, 'BANANA.md'))).toBe(false);
  },
);

test('/undo takes /init back', async () => {
  const { machine, open, replies } = await setUp({ 'BANANA.md': 'My rule.\n' });
  const chat = await open({
    answer: (question) => (question.kind === 'select' ? question.options[0]?.value : true),
  });

  replies.push({ text: 'Summary.' });
  await chat.command('/init');
  expect(machine.read('BANANA.md')).toBe('Summary.\n');

  await chat.command('/undo');
  expect(machine.read('BANANA.md')).toBe('My rule.\n');
});

test('an interrupt ends /init, and nothing is written', async () => {
  const { machine, server, open, replies } = await setUp();
  const chat = await open();

  replies.push({ text: 'Half', stall: 'mid_stream' });

  const result = chat.command('/init');

  await expect.poll(() => server.requests).toHaveLength(1);
  chat.client.interrupt(chat.id);

  expect(await result).toEqual({ text: 'BANANA.md was left as it is.' });
  expect(existsSync(join(machine.project, 'BANANA.md'))).toBe(false);
});
