import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BananaError } from '../../src/protocol/errors.ts';
import { textOf } from '../../src/protocol/messages.ts';
import { Transport } from '../../src/providers/transport.ts';
import { listModels } from '../../src/providers/vendors/models.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import {
  ask,
  chunks,
  connect,
  connection,
  firstRetry,
  rawServer,
  stream,
  WHOLE_REPLY,
  WIRES,
} from './conversation.ts';

const AT_ONCE = { 'retry-after': '0' };
const KEY = 'sk-very-secret-key';

async function failureOf(provider) {
  const error = await ask(provider).catch((thrown) => thrown);

  expect(error).toBeInstanceOf(BananaError);
  expect(error.message).not.toMatch(/\p{Cc}/u);
  expect(error.message.length).toBeLessThan(700);

  return error;
}

test('a connection that was made while the process was busy is not given up as timed out', async () => {
  const server = await rawServer((response) => response.end(WHOLE_REPLY));
  const transport = new Transport(connection('llm-server', server.url));

  await sleep(0);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const opening = transport.open({ path: 'models' }, new AbortController().signal);

  // The socket is made, and no input is read before the deadline passes.
  for (let tick = 0; tick < 20; tick += 1) {
    await new Promise(process.nextTick);
  }

  expect(vi.getTimerCount()).toBe(1);
  vi.runAllTimers();
  expect((await opening).resume().statusCode).toBe(200);
});

describe.each(WIRES)('%s', (wire) => {
  test('rate limits and server errors are retried, each one announced', async () => {
    const failures = [529, 500, 429].map((status) => ({
      fail: { status, message: 'Busy', headers: AT_ONCE },
    }));
    const server = await modelServer([{ text: 'Half', failMidStream: true }, ...failures, { text: 'Done' }]);
    const reply = await ask(connect(wire, server.url));

    expect(textOf(reply.message)).toBe('Done');
    expect(reply.retries.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4]);
    expect(reply.retries[0].reason).toContain('Overloaded');
    expect(reply.retries[3].reason).toContain('429: Busy');
  });

  test.each([
    ['auth', { status: 401 }],
    ['auth', { status: 403, headers: { 'x-should-retry': 'true' } }],
    ['quota', { status: 402 }],
    ['quota', { status: 429, message: 'insufficient_quota', headers: AT_ONCE }],
    ['quota', { status: 400, message: 'Your credit balance is too low' }],
    ['context_overflow', { status: 400, message: 'prompt is too long: 9 tokens > 8 maximum' }],
    ['context_overflow', { status: 500, message: 'the input length exceeds the context length' }],
    ['context_overflow', { status: 413 }],
    ['rejected', { status: 422 }],
    ['rejected', { status: 500, message: 'tools param requires --jinja flag' }],
    ['unavailable', { status: 503, headers: { 'x-should-retry': 'false' } }],
    ['unavailable', { status: 429, headers: { 'retry-after': '3600' } }],
  ])('%s is final for %j', async (code, fail) => {
    const server = await modelServer([{ fail }]);

    expect((await failureOf(connect(wire, server.url))).code).toBe(code);
    expect(server.requests).toHaveLength(1);
  });

  test('a quota error inside a stream is final too', async () => {
    const server = await modelServer([{ text: 'Half', failMidStream: { message: 'insufficient_quota' } }]);

    expect((await failureOf(connect(wire, server.url))).code).toBe('quota');
  });

  test('an unknown model is named, with what to check', async () => {
    const server = await modelServer([], { models: ['known'] });

    expect(await failureOf(connect(wire, server.url, { model: 'typo' }))).toMatchObject({
      code: 'rejected',
      message: expect.stringMatching(/'typo' not found\. Check the model's name/),
    });
  });

  test('a key that the server repeats is hidden', async () => {
    const server = await modelServer([], { apiKey: 'other' });

    expect((await failureOf(connect(wire, server.url, { apiKey: KEY }))).message).toContain(
      'provided: [hidden].',
    );
  });

  test('a web page is reported as one, without retries', async () => {
    const server = await rawServer((response) => response.end('<!doctype html>\n<title>Sign in</title>'));

    expect((await failureOf(connect(wire, server.url))).message).toMatch(
      /web page.*Check that this is the URL/,
    );
    expect(server.requests).toHaveLength(1);
  });

  test('a redirect is reported and the key does not follow it', async () => {
    const elsewhere = await rawServer((response) => response.end());
    const server = await rawServer((response) => response.writeHead(307, { location: elsewhere.url }).end());

    expect((await failureOf(connect(wire, server.url, { apiKey: KEY }))).message).toContain(
      `redirects to ${elsewhere.url}`,
    );
    expect(elsewhere.requests).toEqual([]);
  });

  test('an endless event is refused', async () => {
    const server = await rawServer((response, { url }) =>
      url === '/api/show' ? response.end('{}') : response.write(`data: ${'x'.repeat(17 * 1024 * 1024)}`),
    );

    expect((await failureOf(connect(wire, server.url))).message).toContain('an event of over 16 MiB');
  });
});

describe('waiting', () => {
  test.each([
    [{ 'retry-after': '7' }, 7000],
    [{ 'retry-after': '7', 'retry-after-ms': '1500' }, 1500],
    [{ 'retry-after': 'Sun, 06 Nov 1994 08:50:07 GMT', date: 'Sun, 06 Nov 1994 08:49:37 GMT' }, 30_000],
  ])('%j is a wait of %s ms', async (headers, delayMs) => {
    const server = await modelServer([{ fail: { status: 429, headers } }]);

    expect(await firstRetry(connect('anthropic', server.url))).toMatchObject({ delayMs });
  });

  test('the request is not sent again before the wait is over', async () => {
    const headers = { 'x-should-retry': 'true', 'retry-after-ms': '300' };
    const server = await modelServer([{ fail: { status: 400, headers } }, { text: 'Done' }]);

    await ask(connect('anthropic', server.url));

    expect(server.requests[1].receivedAt - server.requests[0].receivedAt).toBeGreaterThan(290);
  });

  test('without usable advice the wait doubles, less some jitter', async () => {
    const fail = { status: 503, headers: { 'retry-after': 'soon' } };
    const server = await modelServer([{ fail }, { fail }, { text: 'Done' }]);
    const random = vi.spyOn(Math, 'random').mockReturnValue(0.8);

    onTestFinished(() => random.mockRestore());

    expect((await ask(connect('anthropic', server.url))).retries).toMatchObject([
      { delayMs: 400 },
      { delayMs: 800 },
    ]);
  });

  test('a wait can be cancelled', async () => {
    const server = await modelServer([{ fail: { status: 429, headers: { 'retry-after': '200' } } }]);
    const controller = new AbortController();
    const events = stream(connect('anthropic', server.url), undefined, controller.signal)[
      Symbol.asyncIterator
    ]();

    await events.next();

    const waiting = events.next();

    controller.abort(new Error('stopped'));

    await expect(waiting).rejects.toThrow('stopped');
    expect(server.requests).toHaveLength(1);
  });

  test('retries come to an end', async () => {
    const server = await modelServer(() => ({ fail: { status: 503, message: 'Busy', headers: AT_ONCE } }));

    expect(await failureOf(connect('anthropic', server.url))).toMatchObject({
      code: 'unavailable',
      message: expect.stringMatching(/503: Busy.*Tried 7 times/),
    });
    expect(server.requests).toHaveLength(7);
  });

  test.each(['before_headers', 'mid_stream'] as const)(
    'silence %s is given up and retried',
    async (stall) => {
      const server = await modelServer([{ text: 'Half', stall }]);
      const retry = await firstRetry(connect('anthropic', server.url, { silenceTimeoutMs: 200 }));

      expect(retry.reason).toContain('sent nothing for 0.2 s');
    },
  );
});

describe('connections', () => {
  test('the silence timeout replaces the short one for connecting, on a kept connection too', async () => {
    const sockets = [];
    const keep = ({ socket }) => sockets.push(socket);
    const timeouts = [];
    const server = await rawServer((response) => {
      timeouts.push(sockets[0].timeout);
      response.end(WHOLE_REPLY);
    });
    const provider = connect('chat-completions', server.url);

    subscribe('net.client.socket', keep);
    onTestFinished(() => void unsubscribe('net.client.socket', keep));
    await ask(provider);
    await new Promise(setImmediate);
    await ask(provider);

    expect(sockets).toHaveLength(1);
    expect(timeouts).toEqual([900_000, 900_000]);
  });

  test('a server that is not running is reported after two short retries, without the password', async () => {
    const server = await rawServer(() => {});

    server.close();

    const { message } = await failureOf(connect('ollama', server.url.replace('//', '//me:hunter2@')));

    expect(message).toBe(
      `Could not reach Ollama (ECONNREFUSED). Is the server running at ${server.url}? (Tried 3 times.)`,
    );
  });

  test('a connection that breaks during the reply is retried', async () => {
    const server = await rawServer((response, _, count) =>
      count === 1
        ? response.write(chunks({ delta: { content: 'Half' } }), () => response.destroy())
        : response.end(WHOLE_REPLY),
    );
    const reply = await ask(connect('chat-completions', server.url));

    expect(reply.retries).toHaveLength(1);
    expect(textOf(reply.message)).toBe('Hello');
  });

  test('a kept connection that has gone stale is replaced without a word', async () => {
    const server = await rawServer((response, _, count) =>
      count === 2 ? response.destroy() : response.end(WHOLE_REPLY),
    );
    const provider = connect('chat-completions', server.url);

    await ask(provider);
    await new Promise(setImmediate);

    expect((await ask(provider)).retries).toEqual([]);
    expect(server.requests).toHaveLength(3);
  });

  test('https to a plain port says to check the scheme', async () => {
    const server = await rawServer(() => {});

    expect((await failureOf(connect('anthropic', server.url.replace('http', 'https')))).message).toContain(
      'http or https',
    );
  });

  test('credentials in the URL are sent, and hidden in errors', async () => {
    const server = await rawServer((response, { headers, url }) =>
      response.writeHead(400).end(`${headers.authorization} p@ssword ${url}`),
    );
    const url = `${server.url.replace('//', '//me:p%40ssword@')}?token=abcdef`;
    const { message } = await failureOf(connect('chat-completions', url));

    expect(server.requests[0].incoming.headers.authorization).toBe(`Basic ${btoa('me:p@ssword')}`);
    expect(message).toContain('Basic [hidden] [hidden] /v1/chat/completions?token=[hidden]');
  });
});

test.each([
  ['[DONE] with no finish reason', `${chunks({ delta: { content: 'Half' } })}data: [DONE]\n\n`],
  ['a finish reason of error', chunks({ finish_reason: 'error' })],
  ['an empty body', ''],
])('%s is retried', async (_, body) => {
  const server = await rawServer((response) => response.end(body));

  expect(await firstRetry(connect('chat-completions', server.url))).toBeDefined();
});

test.each([
  ['one whole answer', '{"choices":[{"message":{"content":"Hi"}}]}', 'instead of a stream'],
  ['an event that is not JSON', 'data: {oops\n\n', 'unknown format: {oops'],
  ['text that is not text', chunks({ delta: { content: 5 } }), 'unknown format'],
])('%s gets a clear error', async (_, body, cause) => {
  const server = await rawServer((response) => response.end(body));

  expect((await failureOf(connect('chat-completions', server.url))).message).toContain(cause);
});

test('an endless error body is cut to one plain line', async () => {
  const server = await rawServer((response) => response.writeHead(400).write('\x1b[2Jbad\n'.repeat(20_000)));

  expect((await failureOf(connect('chat-completions', server.url))).message).toMatch(/400: \[2Jbad .*…/);
});

test('a model list of the wrong shape gets a clear error', async () => {
  const server = await rawServer((response) => response.end('{"error":"Unexpected endpoint"}'));

  await expect(
    listModels(connection('chat-completions', server.url), new AbortController().signal),
  ).rejects.toThrow(/Unexpected endpoint.*Check that this is the URL/);
});

test.each([
  [{ baseUrl: 'localhost:8080' }, 'starts with http://', 'config'],
  [{ apiKey: `${KEY}\nmore` }, 'API key has a line break', 'config'],
  [{ effort: 'extreme' }, 'not an effort level', 'invalid_input'],
])('the setting %j is refused before anything is sent', async (setting, cause, code) => {
  const server = await modelServer([]);

  expect(await failureOf(connect('anthropic', server.url, setting))).toMatchObject({
    code,
    message: expect.stringContaining(cause),
  });
  expect(server.requests).toEqual([]);
});
