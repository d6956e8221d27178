import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listChats } from '../../../src/agent/saved-chats/list.ts';
import { serverFlags } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

async function setUp(title: Reply, config = {}, choice?: object) {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Done.' }), { title });

  machine.configure(config);

  const chat = await openChat(machine, server, choice && { choice: { ...choice, baseUrl: server.url } });
  const status = () => chat.client.status(chat.id);

  return {
    machine,
    server,
    chat,
    status,
    announced: () => chat.events.flatMap((event) => (event.type === 'status' && event.status.title) || []),
    listed: () => listChats(join(machine.configDirectory, 'chats'))[0]?.title,
  };
}

test.each(['claude', 'openai', 'gemini', 'deepseek', 'ollama'])(
  'on %s the first turn is followed by one request for a title, which is announced, saved and paid for',
  async (provider) => {
    const { chat, server, status, announced, listed } = await setUp(
      { text: 'Fix the parser' },
      {},
      { provider },
    );

    await chat.send('the parser drops commas');
    await expect.poll(announced).toContain('Fix the parser');
    await chat.send('more');

    expect(listed()).toBe('Fix the parser');
    expect(server.titleRequests).toMatchObject([{ toolNames: [] }]);
    expect(server.titleRequests[0]?.raw).toContain('the parser drops commas');
    expect(server.requests).toHaveLength(2);
    expect((await status()).spending.requests).toBe(3);
  },
);

test("the provider's small model writes the title", async () => {
  const { chat, server, announced } = await setUp({ text: 'Title' }, {}, { provider: 'claude' });

  await chat.send('go');
  await expect.poll(announced).toContain('Title');

  expect(server.titleRequests[0]?.body.model).toBe('claude-haiku-5-5');
});

test.each([
  ['**Title:** "Fix the parser."\nI chose it because…', 'Fix the parser'],
  ['파서 오류 수정', '파서 오류 수정'],
])('the reply %j gives the title %j', async (text, title) => {
  const { chat, announced } = await setUp({ text });

  await chat.send('go');
  await expect.poll(announced).toContain(title);
});

test.each<Reply>([
  { fail: { status: 400 } },
  { text: 'Sure, I would be glad to help you with all of that today' },
])("after the reply %j the title is the prompt's first 50 characters, and nobody is told", async (reply) => {
  const { chat, server, listed } = await setUp(reply);

  await chat.send(`  Mend\nthis ${'🍌'.repeat(60)}`);
  await expect.poll(() => server.titleRequests[0]?.answeredAt).toBeDefined();
  await chat.client.close();

  expect(listed()).toBe(`Mend this ${'🍌'.repeat(40)}`);
  expect(chat.notices).toEqual([]);
});

test('a title that never comes gives way to the next turn of a local model, and does not hold up the exit', async () => {
  const { chat, server } = await setUp({ stall: 'before_headers' });

  await chat.send('one');
  await expect.poll(() => server.titleRequests).toHaveLength(1);

  expect((await chat.send('two')).outcome).toBe('done');

  await expect.poll(() => server.titleRequests).toMatchObject([{ abandoned: true }, { abandoned: false }]);
  await chat.client.close();
  await expect.poll(() => server.titleRequests[1]?.abandoned).toBe(true);
});

test('no title is asked for with autoTitle off, in a headless run, or for a chat that the user named', async () => {
  const off = await setUp({ text: 'Unwanted' }, { autoTitle: false });
  const named = await setUp({ text: 'Unwanted' });

  await named.chat.command('/rename  My\tchat ');

  for (const { chat } of [off, named]) {
    await chat.send('one');
    await chat.send('two');
  }

  expect(named.listed()).toBe('My chat');
  expect((await named.machine.run(['-p', 'hi', ...serverFlags(named.server)])).code).toBe(0);
  expect([...off.server.titleRequests, ...named.server.titleRequests]).toEqual([]);
});
