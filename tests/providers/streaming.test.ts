import { getEventListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { callsOf, textOf } from '../../src/protocol/messages.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import {
  ask,
  assistant,
  call,
  chunks,
  connect,
  rawServer,
  result,
  stream,
  user,
  WHOLE_REPLY,
  WIRES,
} from './conversation.ts';

const read = { name: 'read_file', args: { path: 'a "b".txt' } };

describe.each(WIRES)('%s', (wire) => {
  test('a reply streams in pieces that add up to its message', async () => {
    const usage = { input: 7, output: 9 };
    const server = await modelServer([
      { reasoning: 'Look first.', text: 'On it 🍌', calls: [read, read], usage },
    ]);
    const reply = await ask(connect(wire, server.url));
    const pieces = (type: string) => reply.events.filter((event) => event.type === type);

    expect(pieces('text_delta').length).toBeGreaterThan(1);
    expect(pieces('text_delta').reduce((all, event) => all + event.text, '')).toBe('On it 🍌');
    expect(pieces('reasoning_delta').reduce((all, event) => all + event.text, '')).toBe('Look first.');
    expect(reply.message.content.filter((part) => part.text !== '').map((part) => part.type)).toEqual([
      'reasoning',
      'text',
      'tool_call',
      'tool_call',
    ]);
    expect(reply.message.stop).toBe('end');
    expect(reply.usage).toEqual({ ...usage, cacheRead: 0, cacheWrite: 0 });
    expect(server.requests[0]).toMatchObject({ system: 'Be brief.', toolNames: ['read_file'] });

    for (const { id, arguments: text } of callsOf(reply.message)) {
      const deltas = pieces('call_delta').filter((event) => event.callId === id);

      expect(deltas.map((event) => event.argumentsDelta).join('')).toBe(text);
      expect(JSON.parse(text)).toEqual(read.args);
    }
  });

  test('a missing or repeated call id is replaced, in the deltas too', async () => {
    const server = await modelServer([{ calls: ['', 'old', 'new', 'new'].map((id) => ({ ...read, id })) }]);
    const reply = await ask(connect(wire, server.url), [user('Hi'), assistant(call('old')), result('old')]);
    const ids = callsOf(reply.message).map(({ id }) => id);

    expect(ids[2]).toBe('new');
    expect(new Set([...ids, '', 'old']).size).toBe(6);
    expect([...new Set(reply.events.flatMap((event) => event.callId ?? []))]).toEqual(ids);
  });

  test.each(['mid_text', 'mid_arguments', 'before_finish'] as const)(
    'a stream cut %s is asked for again, and nothing of it is kept',
    async (cut) => {
      const server = await modelServer([
        { text: 'First try', calls: [{ name: 'write_file', args: { path: 'half' } }], cut },
        { text: 'Second try', calls: [read] },
      ]);
      const reply = await ask(connect(wire, server.url));

      expect(reply.retries).toMatchObject([
        { attempt: 1, reason: expect.stringContaining('before it was complete') },
      ]);
      expect(reply.events.filter((event) => event.type === 'finish')).toHaveLength(1);
      expect(textOf(reply.message)).toBe('Second try');
      expect(callsOf(reply.message)).toMatchObject([{ name: 'read_file' }]);
      expect(server.requests[1].raw).toBe(server.requests[0].raw);
    },
  );

  test('a reply that hit the output limit says so', async () => {
    const server = await modelServer([{ text: 'And then', stop: 'length' }]);

    expect((await ask(connect(wire, server.url))).message.stop).toBe('length');
  });

  test.each(['before_headers', 'mid_stream'] as const)('aborting %s closes the connection', async (stall) => {
    const server = await modelServer([{ text: 'Thinking about', stall }]);
    const controller = new AbortController();
    const reason = new Error('stopped');
    const outcome = ask(connect(wire, server.url), undefined, controller.signal).catch((error) => error);

    await expect.poll(() => server.requests[0]?.answeredAt).toBeDefined();
    controller.abort(reason);

    expect(await outcome).toBe(reason);
    await expect.poll(() => server.requests.map((request) => request.abandoned)).toEqual([true]);
  });

  test('leaving the stream early closes the connection', async () => {
    const server = await modelServer([{ text: 'Thinking about', stall: 'mid_stream' }]);

    for await (const _ of stream(connect(wire, server.url))) {
      break;
    }

    await expect.poll(() => server.requests[0].abandoned).toBe(true);
  });
});

test('nothing is delivered after an abort, though the whole reply has arrived', async () => {
  const server = await modelServer([{ text: 'One two three four' }]);
  const controller = new AbortController();
  const events = stream(connect('anthropic', server.url), undefined, controller.signal)[
    Symbol.asyncIterator
  ]();

  await events.next();
  controller.abort(new Error('stopped'));

  await expect(events.next()).rejects.toThrow('stopped');
});

describe.each(['chat-completions', 'anthropic', 'responses'] as const)('%s', (wire) => {
  test('cached tokens are counted apart from the rest, and a refusal is marked', async () => {
    const usage = { input: 3, cacheRead: 500, cacheWrite: 40, output: 6 };
    const server = await modelServer([{ text: 'No', stop: 'refusal', usage }]);

    expect(await ask(connect(wire, server.url))).toMatchObject({ usage, message: { stop: 'refusal' } });
  });

  test('a call that the output limit cut before its arguments is dropped', async () => {
    const server = await modelServer([{ calls: [read, { name: 'list', rawArguments: '' }], stop: 'length' }]);

    expect(callsOf((await ask(connect(wire, server.url))).message)).toMatchObject([{ name: 'read_file' }]);
  });
});

const whole = (name: string) => ({ name, arguments: '{}' });

test.each([
  [
    'no index',
    [
      { id: 'x', function: whole('a') },
      { id: 'y', function: whole('b') },
    ],
  ],
  [
    'no index and no id',
    [{ function: { name: 'a' } }, { function: { arguments: '{}' } }, { function: whole('b') }],
  ],
  [
    'one index',
    [
      { index: 0, id: 'x', function: whole('a') },
      { index: 0, id: 'y', function: whole('b') },
    ],
  ],
  [
    'objects as arguments',
    [
      { index: 0, function: { name: 'a', arguments: {} } },
      { index: 1, function: whole('b') },
    ],
  ],
  [
    'interleaved pieces and a repeated name',
    [
      { index: 0, id: 'x', function: { name: 'a', arguments: '{' } },
      { index: 1, id: 'y', function: whole('b') },
      { index: 0, id: 'x', function: { name: 'a', arguments: '}' } },
    ],
  ],
])('two calls with %s are told apart', async (_, deltas) => {
  const body = chunks(...deltas.map((delta) => ({ delta: { tool_calls: [delta] } })), {
    finish_reason: 'stop',
  });
  const server = await rawServer((response) => response.end(body));
  const reply = await ask(connect('chat-completions', server.url));

  expect(callsOf(reply.message)).toMatchObject([whole('a'), whole('b')]);
  expect(reply.usage).toBeUndefined();
});

test.each([
  [{ delta: { content: 'And' }, finish_reason: 'MAX_TOKENS' }, 'length'],
  [{ delta: { content: 'And' }, finish_reason: 'content_filter: RECITATION' }, 'refusal'],
  [{ delta: { refusal: 'No.' }, finish_reason: 'stop' }, 'refusal'],
  [{ delta: { content: 'Yes.' }, finish_reason: 'eos_token' }, 'end'],
])('a compatible server that ends with %j is understood', async (choice, stop) => {
  const server = await rawServer((response) => response.end(chunks(choice)));

  expect((await ask(connect('chat-completions', server.url))).message.stop).toBe(stop);
});

test('a stream that arrives byte by byte, with CRLF and comments, reads the same', async () => {
  const body = `: hello\n\n${chunks({ delta: { content: '한🍌' }, finish_reason: 'stop' })}`.replaceAll(
    '\n',
    '\r\n',
  );
  const server = await rawServer(async (response) => {
    for (const byte of Buffer.from(body)) {
      response.write(Buffer.of(byte));
      await setImmediate();
    }

    response.end();
  });

  expect(textOf((await ask(connect('chat-completions', server.url))).message)).toBe('한🍌');
});

test('a finished reply does not wait for the server to hang up', async () => {
  const server = await rawServer((response) => response.write(WHOLE_REPLY));

  expect(textOf((await ask(connect('chat-completions', server.url))).message)).toBe('Hello');
});

test('steps share one connection and leave no listener on the signal', async () => {
  const server = await rawServer((response) => response.end(WHOLE_REPLY));
  const provider = connect('chat-completions', server.url);
  const { signal } = new AbortController();

  for (let step = 0; step < 12; step += 1) {
    await ask(provider, undefined, signal);
    await setImmediate();
  }

  expect(new Set(server.requests.map(({ port }) => port)).size).toBe(1);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});
