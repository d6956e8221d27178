import { expect, test } from 'vitest';
import type { RecordedRequest } from '../../support/model-server/index.ts';
import { KEYS } from '../../support/terminal.ts';
import { idleAfter, openChat } from './open-chat.ts';

const echo = ({ messages }: RecordedRequest) => ({ text: `Heard ${JSON.stringify(messages.at(-1)?.text)}` });

test('the real cursor follows the caret through Korean text, which is sent whole', async () => {
  const { terminal } = await openChat(echo);

  terminal.type(`안녕하세요👍🏽${KEYS.backspace}${KEYS.left}`);
  await expect.poll(terminal.cursor).toEqual({ line: '› 안녕하세요', column: 10 });
  terminal.type(KEYS.enter);

  await terminal.waitFor('› 안녕하세요\n\n  Heard "안녕하세요"');
});

test('a paste, Ctrl+J and Shift+Enter add lines to one draft', async () => {
  const { terminal, server } = await openChat(echo);

  terminal.paste('one\rtwo');
  terminal.type(`${KEYS.ctrlJ}three\x1b[13;2ufour\x1b[27;2;13~five`);
  await terminal.waitFor('› one\n  two\n  three\n  four\n  five');
  expect(server.requests).toEqual([]);
  terminal.type(KEYS.enter);

  await terminal.waitFor('Heard');
  expect(server.requests[0]?.messages.at(-1)?.text).toBe('one\ntwo\nthree\nfour\nfive');
});

test('the up arrow brings back earlier input', async () => {
  const { terminal } = await openChat(echo);

  terminal.send('remember me');
  await terminal.waitFor('Heard');
  terminal.type(KEYS.up);

  await expect.poll(() => terminal.cursor().line).toBe('› remember me');
});

test('a slash opens the commands, and the one picked runs and changes the status line', async () => {
  const { terminal, server } = await openChat(echo);

  terminal.type('/');
  await terminal.waitFor('→ /help');
  terminal.type('pl');
  await terminal.waitFor('→ /plan');
  terminal.type(KEYS.enter);

  await terminal.waitFor(/scripted +PLAN MODE/);
  expect(server.requests).toEqual([]);
});

test('text that replaces a slash faster than the list can follow is sent as typed', async () => {
  const { terminal } = await openChat(echo);

  terminal.type('/');
  await terminal.waitFor('→ /help');
  terminal.send(`${KEYS.backspace}quick words`);

  await terminal.waitFor('Heard "quick words"');
});

test('an unknown command points to /help, and a path is a message', async () => {
  const { terminal } = await openChat(echo);

  terminal.send('/nonsense');
  await terminal.waitFor(/✗ .*\/help/);
  terminal.send('/usr/bin/x fails');

  await terminal.waitFor('Heard "/usr/bin/x fails"');
});

test('after /clear the model no longer sees the earlier messages', async () => {
  const { terminal, server } = await openChat(echo);

  terminal.send('earlier words');
  terminal.send('/clear');
  terminal.send('later words');
  await terminal.waitFor(idleAfter('Heard "later words"'));

  expect(server.requests[1]?.raw).not.toContain('earlier words');
});
