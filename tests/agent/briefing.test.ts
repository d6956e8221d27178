import { afterEach, expect, test, vi } from 'vitest';
import { read } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { RecordedRequest } from '../support/model-server/index.ts';

const PROVIDERS = ['llm-server', 'claude', 'ollama'];
const MAX_FIRST_REQUEST_BYTES = 16_000;

afterEach(() => vi.useRealTimers());

/** The cache marker moves to each request's last message, and is no part of what is cached. */
function piecesOf({ body }: RecordedRequest) {
  const pieces = [body.tools, body.system, ...(body.messages as unknown[])];

  return pieces.map((piece) =>
    JSON.stringify(piece, (key, value) => (key === 'cache_control' ? undefined : value)),
  );
}

test.each(PROVIDERS)(
  'through %s, each request extends the last, over turns, modes, days, resumes and forks',
  async (provider) => {
    const machine = createMachine({ 'a.txt': 'a' });
    const server = await modelServer(({ messages }) =>
      messages.at(-1)?.role === 'tool' ? { text: 'Done.' } : { reasoning: 'Hm.', calls: [read('a.txt')] },
    );
    const choice = { provider, baseUrl: server.url, model: 'claude-sonnet-5-5' };
    const options = { choice, answer: () => 'later' };
    const first = await openChat(machine, server, options);

    await first.send('one');
    await first.command('/plan');
    await first.send('two');
    await first.client.close();
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(2031, 4, 17, 12) });
    await (await openChat(machine, server, { ...options, resume: first.id })).send('three');
    await (await openChat(machine, server, { ...options, resume: first.id })).send('four');

    expect(server.refusals).toEqual([]);
    expect(server.requests).toHaveLength(8);

    for (const [index, request] of server.requests.slice(1).entries()) {
      const before = piecesOf(server.requests[index] as RecordedRequest);

      expect(piecesOf(request).slice(0, before.length)).toEqual(before);
    }

    expect(server.requests.at(-1)?.raw).toMatch(/Mode: plan.*Date: 2031-05-17/s);
  },
);

test.each([...PROVIDERS, 'openai', 'gemini'])(
  'the first request through %s stays within 16 KB',
  async (provider) => {
    const server = await modelServer([{ text: 'Hello.' }]);

    await (await openChat(createMachine(), server, { choice: { provider, baseUrl: server.url } })).send('hi');

    expect(server.requests[0]?.toolNames).toEqual(server.requests[0]?.toolNames.toSorted());
    expect(Buffer.byteLength(server.requests[0]?.raw ?? '')).toBeLessThanOrEqual(MAX_FIRST_REQUEST_BYTES);
  },
);

test('ask mode withdraws the editing tools, and the thinking that was bound to them', async () => {
  const server = await modelServer(() => ({ reasoning: 'Hm.', text: 'Done.' }));
  const chat = await openChat(createMachine(), server, {
    choice: { provider: 'claude', baseUrl: server.url },
  });

  await chat.send('one');
  await chat.command('/ask');
  await chat.send('two');

  expect(server.refusals).toEqual([]);
  expect(server.requests[0]?.toolNames).toEqual(expect.arrayContaining(['Write', 'Edit']));
  expect(server.requests[1]?.toolNames.filter((name) => /write|edit|patch/i.test(name))).toEqual([]);
});

test('a folder that becomes a repository is told in a note, and the system prompt stays', async () => {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Done.' }));
  const chat = await openChat(machine, server);

  await chat.send('one');
  machine.write({ '.git/HEAD': 'ref: refs/heads/main\n' });
  await chat.send('two');

  const [first, second] = server.requests;

  expect(first?.system).toContain('not a git repository');
  expect(second?.system).toBe(first?.system);
  expect(JSON.stringify(second?.messages)).toContain('in a git repository');
});
