import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createChat, resumeChat } from '../../src/agent/saved-chats/chat-store.ts';
import { callsOf, type Message, textOf } from '../../src/protocol/messages.ts';
import { temporaryDirectory } from '../support/machine.ts';

const RUNS = { seed: 20_261, numRuns: 150 };
const text = fc.string({ unit: 'binary', maxLength: 12 });

/** Each step has some calls, whose results are logged in any order. */
const conversations = fc
  .array(fc.record({ text, order: fc.shuffledSubarray([0, 1, 2]) }), { minLength: 1, maxLength: 5 })
  .map((steps) =>
    steps.flatMap(({ text, order }, step): Message[] => [
      { role: 'user', content: [{ type: 'text', text: `${step} ${text}` }] },
      {
        role: 'assistant',
        content: order
          .toSorted()
          .map((call) => ({ type: 'tool_call', id: `${step}-${call}`, name: 't', arguments: '{}' })),
        origin: { provider: 'p', model: 'm' },
        stop: 'end',
      },
      ...order.map(
        (call): Message => ({
          role: 'tool',
          callId: `${step}-${call}`,
          name: 't',
          content: [{ type: 'text', text }],
          isError: false,
        }),
      ),
    ]),
  );

function save(directory: string, messages: Message[]) {
  const { chat, release } = createChat(directory);

  for (const message of messages) {
    chat.addMessage(message);
  }

  release();

  return { id: chat.id, path: chat.file.path };
}

async function reopen(directory: string, id: string, next?: Message) {
  const { chat, notices, release } = await resumeChat(directory, id);

  if (next) {
    chat.addMessage(next);
  }

  release();

  return { messages: chat.history.messages, notices };
}

function expectOneResultPerCall(messages: readonly Message[]) {
  const expected = messages.flatMap((message) => {
    const calls = message.role === 'assistant' ? callsOf(message).map(({ id }) => id) : [];

    return message.role === 'tool' ? [] : [message.role, ...calls];
  });

  expect(messages.map((message) => (message.role === 'tool' ? message.callId : message.role))).toEqual(
    expected,
  );
}

test('a log cut at any byte opens with every whole record, and can be carried on', async () => {
  const directory = temporaryDirectory();
  const next: Message = { role: 'user', content: [{ type: 'text', text: 'next' }] };

  await fc.assert(
    fc.asyncProperty(conversations, fc.nat(), async (messages, position) => {
      const { id, path } = save(directory, messages);
      const bytes = readFileSync(path);
      const kept = bytes.subarray(0, position % (bytes.length + 1));
      const wholeMessages = Math.max(0, kept.toString().split('\n').length - 2);

      writeFileSync(path, kept);

      const first = await reopen(directory, id, next);

      expectOneResultPerCall(first.messages);
      expect(first.messages).toEqual(expect.arrayContaining([...messages.slice(0, wholeMessages), next]));
      expect(await reopen(directory, id)).toEqual({ messages: first.messages, notices: [] });
      expect(readFileSync(path).subarray(0, kept.length)).toEqual(kept);
    }),
    RUNS,
  );
});

test('a log with lines lost, repeated or garbled still gives each call exactly one result', async () => {
  const directory = temporaryDirectory();
  const damage = fc.infiniteStream(fc.constantFrom('keep', 'keep', 'keep', 'lose', 'repeat', 'garble'));

  await fc.assert(
    fc.asyncProperty(conversations, damage, async (messages, fates) => {
      const { id, path } = save(directory, messages);
      const lines = readFileSync(path, 'utf8').split(/(?<=\n)/);
      const damaged = lines.map(
        (line) =>
          ({ keep: line, lose: '', repeat: line + line, garble: line.slice(9) })[
            fates.next().value as 'keep'
          ],
      );

      writeFileSync(path, damaged.join(''));

      const first = await reopen(directory, id);
      const intactRequests = messages.filter(
        (message, index) => message.role === 'user' && damaged[index + 1]?.startsWith('{'),
      );

      expectOneResultPerCall(first.messages);
      expect(first.messages).toEqual(expect.arrayContaining(intactRequests));
      expect(await reopen(directory, id)).toEqual({ messages: first.messages, notices: [] });
    }),
    RUNS,
  );
});

const HELLO: Message = { role: 'user', content: [{ type: 'text', text: 'hello' }] };

test('half a record and a result with no call are dropped, and named by line', async () => {
  const directory = temporaryDirectory();
  const { id, path } = save(directory, [
    HELLO,
    { role: 'tool', callId: 'x', name: 't', content: [], isError: false },
  ]);

  writeFileSync(path, '{"type":"mess', { flag: 'a' });

  expect(await reopen(directory, id)).toEqual({
    messages: [HELLO],
    notices: [expect.stringMatching(/line 3 \(a tool result with no call\), line 4 \(an incomplete/)],
  });
});

test('a log that an editor saved with a BOM, CRLF and blank lines opens the same', async () => {
  const directory = temporaryDirectory();
  const { id, path } = save(directory, [HELLO]);

  writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n\r\n')}`);

  const { messages, notices } = await reopen(directory, id);

  expect(messages.map(textOf)).toEqual(['hello']);
  expect(notices).toEqual([]);
});

test('a log from a newer release is refused and left untouched', async () => {
  const directory = temporaryDirectory();
  const content = '{"type":"header","version":2,"id":"abc"}\n{"type":"novel"}\n';

  writeFileSync(join(directory, 'abc.jsonl'), content);

  await expect(resumeChat(directory, 'abc')).rejects.toThrow('newer Banana');
  expect(readFileSync(join(directory, 'abc.jsonl'), 'utf8')).toBe(content);
});
