import { expect, test } from 'vitest';
import { idleAfter, openChat } from './open-chat.ts';

test('the status line and the exit show the cost and what the cache saved', async () => {
  const usage = { input: 0, cacheRead: 100_000, output: 0 };
  const config = { models: { 'llm-server/scripted': { price: { input: 10, output: 10, cacheRead: 1 } } } };
  const { terminal } = await openChat([{ text: 'Hello.', usage }], { config, columns: 140 });

  terminal.send('hi');
  await terminal.waitFor(idleAfter('Hello.'));

  expect(terminal.screen()).toContain('AGENT MODE  asks first │ 100k tokens  $0.1000 (saved $0.9000)');

  terminal.send('/exit');
  await terminal.waitFor('Cost: $0.1000. The cache saved $0.9000.\nTo continue');
});

test("the chat says where its key is from, and that is not the project's .env", async () => {
  const { terminal, server } = await openChat([{ text: 'Hello.' }], {
    files: { '.env': 'BANANA_MAIN_API_KEY=of-the-project\n' },
    env: { BANANA_MAIN_API_KEY: 'mine' },
  });

  terminal.send('hi');
  await terminal.waitFor('Hello.');

  expect(terminal.text()).toContain('with the key from BANANA_MAIN_API_KEY');
  expect(server.requests[0]?.headers.authorization).toBe('Bearer mine');
});
