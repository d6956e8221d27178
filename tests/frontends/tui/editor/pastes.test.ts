import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryDirectory, writeFiles } from '../../../support/machine.ts';
import { KEYS } from '../../../support/terminal.ts';
import { openChat, runs, TAKES_KEYS } from '../open-chat.ts';

const heard = () => ({ text: 'Heard.' });
const numbered = (count: number) => Array.from({ length: count }, (_, index) => `\tline ${index + 1}`);
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');

test.for(['\r', '\n', '\r\n'])('an unmarked paste with %j line ends is one draft, and waits', async (end) => {
  const { terminal, server } = await openChat(heard);

  terminal.type(`one${end}\ttwo${end}three${end}`);
  await terminal.waitFor('› one\n      two\n  three');
  terminal.type('four');
  await terminal.waitFor('three\n  four');
  expect(server.requests).toEqual([]);
  terminal.type(KEYS.enter);

  await terminal.waitFor('Heard.');
  expect(server.requests.map(({ messages }) => messages.at(-1)?.text)).toEqual(['one\n\ttwo\nthree\nfour']);
});

test('an unmarked paste of many reads is folded and sent whole', async () => {
  const { terminal, server } = await openChat(heard);

  terminal.type(numbered(1200).join('\r'));
  await terminal.waitFor(/\[Pasted \d+ lines\]/);
  terminal.send('');

  await terminal.waitFor('Heard.');
  expect(server.requests.map(({ messages }) => messages.at(-1)?.text)).toEqual([numbered(1200).join('\n')]);
});

test.for([5, 3000])('one line of %i characters with a final Enter, in one write, is sent', async (length) => {
  const { terminal, server } = await openChat(heard);

  terminal.type('x'.repeat(length) + KEYS.enter);

  await terminal.waitFor('Heard.');
  expect(server.requests[0]?.messages.at(-1)?.text).toBe('x'.repeat(length));
});

test('an unmarked paste cannot answer an approval', async () => {
  const { terminal, server } = await openChat([runs('touch made')]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('yes\rand more\r');

  await terminal.waitFor('› yes\n  and more');
  expect(terminal.screen()).toContain('Allow Once');
  expect(server.requests).toHaveLength(1);
});

test('a folded paste is deleted as one, comes back with undo, and is edited after Tab', async () => {
  const { terminal, server } = await openChat(heard);

  terminal.type('see ');
  terminal.paste(numbered(30).join('\r'));
  await terminal.waitFor('› see [Pasted 30 lines]\n  Tab expands');
  terminal.type(KEYS.backspace);
  await expect.poll(terminal.cursor).toEqual({ line: '› see', column: 6 });
  terminal.type('\x1f\t');
  await terminal.waitFor(/↑ more.*line 30/s);
  terminal.send(`${KEYS.up}${KEYS.backspace}X`);

  await terminal.waitFor('Heard.');
  expect(server.requests[0]?.messages.at(-1)?.text).toBe(
    `see ${numbered(30).join('\n').replace('29', '2X')}`,
  );
});

test('a megabyte on one line can be pasted, expanded and typed after', async () => {
  const { terminal } = await openChat(heard);

  terminal.paste('가나 abc '.repeat(150_000));
  await terminal.waitFor('[Pasted 1050000 characters]');
  terminal.type('\tthe end');

  await expect.poll(() => terminal.cursor().line).toMatch(/end$/);
});

test.for(['![logo](a.png)', '!touch made\nmore', `!${'touch made; '.repeat(100)}`])(
  'pasted text that only happens to start with ! is a message (%#)',
  async (text) => {
    const { terminal, server } = await openChat(heard);

    terminal.paste(text);
    terminal.send('');

    await terminal.waitFor('Heard.');
    expect(server.requests[0]?.messages.at(-1)?.text.trim()).toBe(text.trim());
  },
);

test.for([
  (path: string) => `'${path}' `,
  (path: string) => path.replaceAll(' ', '\\ '),
  (path: string) => `file://${encodeURI(path)}`,
  (path: string) => path,
])('an image that is dragged in becomes a mention and is attached (%#)', async (dropped) => {
  const { terminal, server, machine } = await openChat(heard);

  machine.write({ 'my shot.png': PNG });
  terminal.type('see');
  terminal.paste(dropped(join(machine.project, 'my shot.png')));
  await terminal.waitFor('› see @"/');
  terminal.send('');

  await terminal.waitFor('Heard.');
  expect(server.requests[0]?.raw).toContain(PNG.toString('base64'));
});

test("Ctrl+V attaches the clipboard's image, or says that there is none", async () => {
  const programs = temporaryDirectory();
  const env = { PATH: `${programs}:${process.env.PATH}`, WAYLAND_DISPLAY: 'none', TMPDIR: programs };

  writeFiles(programs, { 'wl-paste': `#!/bin/sh\ncat '${programs}/image'`, osascript: '#!/bin/sh\nexit 1' });
  chmodSync(join(programs, 'wl-paste'), 0o755);
  chmodSync(join(programs, 'osascript'), 0o755);

  const { terminal, server } = await openChat(heard, { env });

  terminal.type('\x16');
  await terminal.waitFor('No image was found');
  writeFiles(programs, { image: PNG });
  terminal.type('\x16');
  await terminal.waitFor('clipboard.png');
  terminal.send('');

  await terminal.waitFor('Heard.');
  expect(server.requests[0]?.raw).toContain(PNG.toString('base64'));
});
