import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { callsOf, type Message } from '../../src/protocol/messages.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { signatureFor } from '../support/model-server/signatures.ts';
import { ask, assistant, call, connect, result, user, WIRES } from './conversation.ts';

const image = { type: 'image' as const, mimeType: 'image/png', base64: 'UElYRUxT' };
const thoughtful = { reasoning: 'Private plan', text: 'Reading', calls: [{ name: 'read_file' }] };

async function step(provider, history: Message[]) {
  const { message } = await ask(provider, history);

  history.push(message, ...callsOf(message).map(({ id }) => result(id)));
}

/** A body as the next one must begin: without its closing brackets or its cache markers, which move. */
function prefixOf(raw: string) {
  return raw.replaceAll(',"cache_control":{"type":"ephemeral"}', '').slice(0, -2);
}

const words = fc.oneof(
  fc.constantFrom('', ' \n', '\ud83c', 'a\udf4c', '\\ud83c', '🍌'),
  fc.string({ unit: 'binary', maxLength: 8 }),
);
const textPart = words.map((text) => ({ type: 'text' as const, text }));
const content = fc.array(fc.oneof(textPart, fc.constantFrom(image, { ...image, mimeType: 'image/bmp' })), {
  maxLength: 3,
});
const exchange = fc.record({
  parts: fc.array(
    fc.oneof(
      textPart,
      words.map((text) => ({ type: 'reasoning' as const, text })),
    ),
    { maxLength: 2 },
  ),
  calls: fc.array(
    fc.record({
      id: fc.oneof(words, fc.constantFrom('functions.read:', 'x'.repeat(70))),
      name: fc.oneof(words, fc.constant('read_file')),
      args: fc.oneof(words, fc.json({ maxDepth: 1 }), fc.constantFrom('{"path":"a', '{"\\ud83c":"\\udf4c"}')),
      content,
      isError: fc.boolean(),
    }),
    { maxLength: 3 },
  ),
  notes: fc.array(content, { maxLength: 2 }),
});

describe.each(WIRES)('%s', (wire) => {
  test('any history that pairs its calls with results is accepted', async () => {
    const server = await modelServer(() => ({ text: 'Fine' }));
    const provider = connect(wire, server.url);

    await fc.assert(
      fc.asyncProperty(fc.array(exchange, { maxLength: 4 }), async (exchanges) => {
        const history = exchanges.flatMap(({ parts, calls, notes }, turn): Message[] => {
          const named = calls.map((one, index) => ({ ...one, id: `${one.id}${turn}-${index}` }));

          return [
            assistant(...parts, ...named.map(({ id, args, name }) => call(id, args, name))),
            ...named.map(({ id, content, isError }) => result(id, '', { content, isError })),
            ...notes.map((note): Message => ({ role: 'user', content: note })),
          ];
        });

        await ask(provider, [user('Start'), ...history, user('Go on')]);

        const results = server.requests.at(-1).messages.filter(({ role }) => role === 'tool');

        expect(results).toHaveLength(exchanges.flatMap(({ calls }) => calls).length);
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  test('each request begins with the bytes of the last, after a resume too', async () => {
    const server = await modelServer(() => thoughtful);
    const provider = connect(wire, server.url);
    const history = [user('Hi'), assistant(call('functions.read:0', '{"p')), result('functions.read:0')];

    await step(provider, history);
    await step(provider, history);
    history.push(
      { ...assistant({ type: 'text', text: 'I was sa' }), stop: 'interrupted' },
      user('Note'),
      user('On'),
    );
    await step(provider, history);
    await ask(provider, history);
    await ask(connect(wire, server.url), JSON.parse(JSON.stringify(history)));

    const bodies = server.requests.map(({ raw }) => raw);

    for (const [index, body] of bodies.slice(1).entries()) {
      expect(prefixOf(body).slice(0, prefixOf(bodies[index]).length)).toBe(prefixOf(bodies[index]));
    }

    expect(bodies[4]).toBe(bodies[3]);
  });

  test('an old message is not serialised again', async () => {
    const server = await modelServer(() => thoughtful);
    const provider = connect(wire, server.url);
    let reads = 0;
    const watched = {
      ...call('first'),
      get arguments() {
        reads += 1;

        return '{}';
      },
    };
    const history = [user('Hi'), assistant(watched), result('first')];

    for (let count = 0; count < 5; count += 1) {
      await step(provider, history);
    }

    expect(reads).toBe(1);
  });

  test('a message added after a failed turn is sent with the one before it', async () => {
    const server = await modelServer(() => ({ text: 'Fine' }));
    const provider = connect(wire, server.url);
    const first = user('One');

    await ask(provider, [first]);
    await ask(provider, [first, assistant(), user('Two')]);
    await ask(provider, [first, user('Three')]);

    expect(server.requests.map(({ messages }) => messages.map(({ text }) => text))).toEqual([
      ['One'],
      ['One', 'Two'],
      ['One', 'Three'],
    ]);
  });

  test('reasoning goes back only to the model that made it', async () => {
    const server = await modelServer(() => thoughtful);
    const history = [user('Hi')];

    await step(connect(wire, server.url), history);
    await ask(connect(wire, server.url), history);
    await ask(connect(wire, server.url, { model: 'claude-opus-4-7' }), history);
    await ask(connect(wire === 'ollama' ? 'anthropic' : 'ollama', server.url), history);

    // Gemini gets back a signature in place of its thoughts.
    const trace = wire === 'gemini' ? signatureFor('gemini-3.8-flash') : 'Private plan';

    expect(server.requests.map(({ raw }) => raw.includes(trace))).toEqual([false, true, false, false]);
  });

  test('a reply whose reasoning was taken out is still accepted', async () => {
    const server = await modelServer(() => thoughtful);
    const { message } = await ask(connect(wire, server.url));
    const stripped = { ...message, content: message.content.filter(({ type }) => type !== 'reasoning') };

    await ask(connect(wire, server.url), [user('Hi'), stripped, result(callsOf(message)[0].id)]);

    expect(server.requests[1].messages[1]).toMatchObject({ text: 'Reading', calls: [{ name: 'read_file' }] });
  });

  test.each([false, true])('an image in a result reaches the model (error: %s)', async (isError) => {
    const server = await modelServer([{ text: 'Fine' }]);
    const seen = result('a', '', { content: [image], isError });

    await ask(connect(wire, server.url), [user('Hi'), assistant(call('a'), call('b')), seen, result('b')]);

    expect(server.requests[0].raw).toContain(image.base64);
  });

  test('only lone surrogates are removed from text', async () => {
    const server = await modelServer([{ text: 'Fine' }]);

    await ask(connect(wire, server.url), [user('🍌 a\ud83c \\ud83c \\\udf4c.')]);

    expect(server.requests[0].messages).toEqual([{ role: 'user', text: '🍌 a \\ud83c \\.' }]);
  });
});

test('Chat Completions gets neighbouring user messages as one, since templates demand alternation', async () => {
  const server = await modelServer([{ text: 'Fine' }]);

  await ask(connect('chat-completions', server.url), [user('Note'), user('Hi')]);

  expect(server.requests[0].body.messages).toMatchObject([{ role: 'system' }, { role: 'user' }]);
});

test('a model that cannot see is told that an image was left out', async () => {
  const server = await modelServer([{ text: 'Fine' }], { capabilities: ['tools'] });

  await ask(connect('ollama', server.url), [{ role: 'user', content: [image] }]);

  expect(server.requests[0].messages[0].text).toContain('was left out');
});
