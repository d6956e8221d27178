import { expect, test } from 'vitest';
import { KEYS } from '../../../support/terminal.ts';
import { openChat } from '../open-chat.ts';

const heard = () => ({ text: 'Heard.' });
const CTRL_G = '\x07';
const files = { 'src/composer.ts': 'composer text', 'my docs/read me.md': 'manual text' };

test('Tab completes a fuzzy mention even before its list is up, and the file is sent', async () => {
  const { terminal, server } = await openChat(heard, { files });

  terminal.type('explain @cmpsr\t');
  await expect.poll(terminal.cursor).toEqual({ line: '› explain @src/composer.ts', column: 27 });
  terminal.type(KEYS.enter);

  await terminal.waitFor('Heard.');
  expect(server.requests[0]?.raw).toContain('composer text');
});

test('Enter goes into a folder with a space in its name, and completes a file there without sending', async () => {
  const { terminal, server } = await openChat(heard, { files });

  terminal.type('@my');
  await terminal.waitFor('→ my docs/');
  terminal.type(KEYS.enter);
  await terminal.waitFor(/› @"my docs\/"\n.*my docs/);
  terminal.type('re');
  await terminal.waitFor('→ my docs/read me.md');
  terminal.type(KEYS.enter);

  await expect.poll(() => terminal.cursor().line).toBe('› @"my docs/read me.md"');
  expect(server.requests).toEqual([]);
});

test('Enter sends a mention that is written out, though its list is open', async () => {
  const { terminal } = await openChat(heard, { files });

  terminal.type('@src/composer.ts');
  await terminal.waitFor('→ src/composer.ts');
  terminal.type(KEYS.enter);

  await terminal.waitFor('Heard.');
});

test('the list of commands puts an exact name first, completes on Tab and closes on Esc', async () => {
  const { terminal } = await openChat(heard);

  terminal.type('/mode');
  await terminal.waitFor(/→ \/mode .*\n +\/model /);
  terminal.type(`${KEYS.down}\t`);
  await expect.poll(terminal.cursor).toEqual({ line: '› /model', column: 9 });
  terminal.type(KEYS.backspace);
  await terminal.waitFor('→ /model');
  terminal.type(KEYS.escape);

  await expect.poll(terminal.screen).toMatch(/› \/model$/);
});

test('a ! line says that it will run in the shell', async () => {
  const { terminal } = await openChat(heard);

  terminal.type('!ls');

  await terminal.waitFor('› !ls\n  Enter runs this in your shell');
});

test('Ctrl+G hands the whole draft and the keyboard to the editor, and takes back what it saves', async () => {
  const editor = 'echo "editing $(wc -l < "$2") $1"; read words; printf "%s\\r\\n" "$words" > "$2"';
  const env = { VISUAL: 'sh editor.sh --wait', EDITOR: 'false' };
  const { terminal } = await openChat(heard, { files: { 'editor.sh': editor }, env });

  terminal.paste('line\n'.repeat(20));
  terminal.type(CTRL_G);
  await terminal.waitFor(/editing +20 --wait/);
  terminal.type('from the editor\r');
  await expect.poll(() => terminal.cursor().line).toBe('› from the editor');
  terminal.type('!');

  await expect.poll(() => terminal.cursor().line).toBe('› from the editor!');
});

test('an editor that is missing is named, and the draft stays', async () => {
  const { terminal } = await openChat(heard, { env: { EDITOR: 'no-such-editor' } });

  terminal.type(`draft${CTRL_G}`);

  await terminal.waitFor('› draft\n  The editor no-such-editor was not found');
});

test('a character that is split across two reads is whole, and Backspace takes a whole emoji', async () => {
  const { terminal } = await openChat(heard);
  const bytes = Buffer.from('a한');

  terminal.type(bytes.subarray(0, 2));
  await expect.poll(() => terminal.cursor().line).toBe('› a');
  terminal.type(bytes.subarray(2));
  terminal.type(`👨‍👩‍👧${KEYS.backspace}b`);

  await expect.poll(terminal.cursor).toEqual({ line: '› a한b', column: 6 });
});

test('Ctrl+L empties a draft of many lines, and undo brings it back', async () => {
  const { terminal } = await openChat(heard);

  terminal.paste('one\ntwo');
  await terminal.waitFor('› one\n  two');
  terminal.type('\x0c');
  await terminal.waitFor('› Describe a task');
  terminal.type('\x1f');

  await terminal.waitFor('› one\n  two');
});
