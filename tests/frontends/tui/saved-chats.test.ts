import { expect, test } from 'vitest';
import { KEYS } from '../../support/terminal.ts';
import { idleAfter, openChat } from './open-chat.ts';

test('typing narrows the list of /chats, and the pick is replayed and continued', async () => {
  const { terminal, server } = await openChat([
    { text: 'Red.' },
    { text: 'Yellow.' },
    { text: 'Still red.' },
  ]);

  terminal.send('about cherries');
  await terminal.waitFor(idleAfter('Red.'));
  terminal.send('/clear');
  terminal.send('about lemons');
  await terminal.waitFor(idleAfter('Yellow.'));
  terminal.send('/chats');
  await terminal.waitFor(/→ about lemons +this chat.*\n +about cherries/);
  terminal.type('cherr');
  await terminal.waitFor('→ about cherries');
  terminal.type(KEYS.enter);
  await expect.poll(() => terminal.count('Red.')).toBe(2);
  terminal.send('and now?');
  await terminal.waitFor('Still red.');

  expect(server.requests[2]?.messages.map(({ text }) => text)).toEqual([
    'about cherries',
    'Red.',
    'and now?',
  ]);
});
