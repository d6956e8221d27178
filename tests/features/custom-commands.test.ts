import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serverFlags } from '../support/calls.ts';
import { startTerminal } from '../support/terminal.ts';
import { setUp } from './setting.ts';

const PROJECT = { '.banana/commands/ship.md': 'Ship it.' };

test('Markdown files become commands, with a description and their subfolder in the name', async () => {
  const { open } = await setUp(
    {},
    {
      'commands/audit.md': '\ufeff---\r\ndescription: Review: the diff\r\n---\r\nReview\r\n$ARGUMENTS.\r\n',
      'commands/git/Sum Up.MD': '# Sum up\nBriefly.',
      'commands/clear.md': 'Never sent.',
      'commands/notes.txt': 'No command.',
    },
  );
  const chat = await open();
  const commands = await chat.client.listCommands();

  expect(commands).toContainEqual({ name: '/audit', description: 'Review: the diff' });
  expect(commands).toContainEqual({ name: '/git:Sum-Up', description: 'Sum up' });
  expect(JSON.stringify(commands)).not.toMatch(/notes|Never sent/);
  expect(await chat.command('/audit src/a.ts')).toEqual({ send: 'Review\nsrc/a.ts.' });
  expect(await chat.command('/git:sum-up')).toEqual({ send: '# Sum up\nBriefly.' });
  expect(chat.questions).toEqual([]);
});

test('a built-in command that hides a file says so, where a project command that hides yours does not', async () => {
  const { open } = await setUp(PROJECT, { 'commands/Review.md': 'Never sent.', 'commands/ship.md': 'Mine.' });
  const chat = await open({ trust: true });

  await chat.command('/ship');
  expect(chat.notices).toEqual([]);
  expect(await chat.command('/review')).not.toHaveProperty('send');
  expect(chat.notices).toEqual([expect.stringMatching(/^\/review is built in. To use .*Review.md, rename/)]);
});

test.each([
  ['Move $1 to $2.', '"my file" b', 'Move my file to b.'],
  ['Say $1 and [$2].', "don't", "Say don't and []."],
  ['$ARGUMENTS, then $1', '$1 $& $$', '$1 $& $$, then $1'],
  ['Under $5.00 or $10: $1.', 'x', 'Under $5.00 or $10: x.'],
  ["awk '{print \\$1}'", 'a.txt', "awk '{print $1}'\n\na.txt"],
])('%s with the argument %s', async (template, argument, send) => {
  const { open } = await setUp({}, { 'commands/do.md': template });

  expect(await (await open()).command(`/do ${argument}`)).toEqual({ send });
});

test("a cloned project's commands are inactive until the user trusts it, and a yes is kept", async () => {
  const { open } = await setUp(PROJECT, { 'commands/ship.md': 'My own.' });
  const refused = await open({ answer: () => false });

  expect(refused.questions).toMatchObject([{ details: expect.stringContaining('.banana/commands') }]);
  expect(await refused.command('/ship')).toEqual({ send: 'My own.' });
  expect(await (await open({ answer: () => true })).command('/ship')).toEqual({ send: 'Ship it.' });

  const later = await open();

  expect(await later.command('/ship')).toEqual({ send: 'Ship it.' });
  expect(later.questions).toEqual([]);
});

test('with nobody to ask they are ignored aloud, unless --trust is given', async () => {
  const { open } = await setUp(PROJECT);
  const chat = await open({ interactive: false });

  await expect(chat.command('/ship')).rejects.toThrow('There is no command');
  expect(chat.notices).toEqual([expect.stringContaining('--trust')]);
  expect(await (await open({ interactive: false, trust: true })).command('/ship')).toEqual({
    send: 'Ship it.',
  });
});

test('a faulty command names its file and the cause, and the others still work', async () => {
  const { machine, open } = await setUp({
    ...PROJECT,
    '.banana/commands/open.md': '---\ndescription: x',
    '.env': 'hush',
  });

  symlinkSync('../../.env', join(machine.project, '.banana/commands/env.md'));

  const chat = await open({ trust: true });

  await expect(chat.command('/open')).rejects.toThrow(/open.md cannot be used: .*no closing ---/);
  await expect(chat.command('/env')).rejects.toThrow('protected path');
  expect((await chat.command('/help all')).text).not.toContain('hush');
  expect(await chat.command('/ship')).toEqual({ send: 'Ship it.' });
});

test('in the terminal, a custom command sends its text', async () => {
  const { machine, server } = await setUp({}, { 'commands/audit.md': 'Review $1 closely.' });
  const terminal = startTerminal(machine, serverFlags(server));

  await terminal.waitFor('scripted');
  terminal.send('/audit a.ts');
  await terminal.waitFor('Done.');

  expect(server.requests[0]?.messages).toEqual([{ role: 'user', text: 'Review a.ts closely.' }]);
});
