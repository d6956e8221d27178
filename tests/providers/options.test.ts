import { describe, expect, test } from 'vitest';
import { listModels } from '../../src/providers/vendors/models.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import {
  ask,
  assistant,
  call,
  connect,
  connection,
  rawServer,
  result,
  user,
  WHOLE_REPLY,
  WIRES,
} from './conversation.ts';

const fine = () => ({ text: 'Fine' });
const { signal } = new AbortController();

describe.each(WIRES)('%s', (wire) => {
  test('the URL works however it was pasted, and the key with spaces around it', async () => {
    const server = await modelServer(fine, { apiKey: 'secret' });
    const endpoint = {
      anthropic: '/v1/messages',
      ollama: '/api/chat',
      responses: '/v1/responses',
      gemini: '/v1beta/models/gemini-3.8-flash:streamGenerateContent',
      'chat-completions': '/v1/chat/completions',
    };

    const version = wire === 'gemini' ? '/v1beta' : '/v1';

    for (const ending of ['', '/', version, `${version}/ `, endpoint[wire]]) {
      await ask(connect(wire, ` ${server.url}${ending}`, { apiKey: ' secret\r\n' }));
    }

    expect(server.requests.map(({ path }) => path)).toEqual(Array(5).fill(endpoint[wire]));
  });

  test('models are listed with the key, and a wrong key is reported', async () => {
    const server = await modelServer([], { apiKey: 'secret', models: ['b', 'a'] });
    const list = (apiKey: string) => listModels(connection(wire, server.url, { apiKey }), signal);

    expect(await list('secret')).toEqual(['b', 'a']);
    await expect(list('wrong')).rejects.toMatchObject({ code: 'auth' });
  });
});

test.each([
  ['/v1beta/openai/', '/v1beta/openai/chat/completions'],
  ['/gateway', '/gateway/v1/chat/completions'],
  ['/api/v4?api-version=3', '/api/v4/chat/completions?api-version=3'],
])('the base path %s leads to %s', async (base, path) => {
  const server = await rawServer((response) => response.end(WHOLE_REPLY));

  await ask(connect('chat-completions', server.url + base, { targetPort: '8085' }));

  expect(server.requests[0].incoming).toMatchObject({ url: path, headers: { 'x-target-port': '8085' } });
  expect(server.requests[0].incoming.headers.authorization).toBeUndefined();
});

describe('Claude', () => {
  test.each([
    [false, { type: 'ephemeral' }],
    [true, { type: 'ephemeral', ttl: '1h' }],
  ])(
    'the system prompt and the last two user turns are cached (an hour: %s)',
    async (extendedCache, marker) => {
      const server = await modelServer(fine);
      const steps = ['a', 'b'].flatMap((id) => [assistant(call(id)), result(id)]);

      await ask(connect('anthropic', server.url, { extendedCache }), [user('Hi'), ...steps, user('Note')]);

      const { system, messages } = server.requests[0].body;
      const markers = messages.map(({ content }) => content.map((block) => block.cache_control ?? null));

      expect(system[0].cache_control).toEqual(marker);
      expect(markers).toEqual([[null], [null], [marker], [null], [null, marker]]);
    },
  );

  test.each([
    ['claude-haiku-4-5', undefined, undefined],
    ['claude-haiku-4-5-20251001', undefined, undefined],
    ['claude-opus-4-20250514', undefined, undefined],
    ['claude-opus-4-5', 'high', undefined],
    ['claude-sonnet-4-6', 'high', 'adaptive'],
    ['claude-opus-4-7', 'xhigh', 'adaptive'],
    ['claude-sonnet-5', 'xhigh', 'adaptive'],
    ['claude-haiku-5-5', 'xhigh', 'adaptive'],
    ['claude-fable-5-2', 'xhigh', 'adaptive'],
    ['another-model', undefined, undefined],
  ])('xhigh on %s gives effort %s and thinking %s', async (model, effort, thinking) => {
    const server = await modelServer(fine);

    await ask(connect('anthropic', server.url, { model, effort: 'xhigh' }));

    expect(server.requests[0].body.output_config?.effort).toBe(effort);
    expect(server.requests[0].body.thinking?.type).toBe(thinking);
  });

  test('a fast id is the base model at fast speed', async () => {
    const server = await modelServer(fine);

    await ask(connect('anthropic', server.url, { model: 'claude-opus-4-6-fast' }));

    expect(server.requests[0]).toMatchObject({
      body: { model: 'claude-opus-4-6', speed: 'fast' },
      headers: { 'anthropic-beta': 'fast-mode-2026-02-01' },
    });
  });

  test('a chat goes on after the history before its thinking has changed', async () => {
    const server = await modelServer([{ reasoning: 'Hm', text: 'Yes' }, { text: 'Still here' }]);
    const provider = connect('anthropic', server.url);
    const { message } = await ask(provider, [user('Before')]);

    await ask(provider, [user('After'), message, user('Go on')]);

    expect(server.requests[1].raw).toContain('"thinking":"Hm"');
    expect(server.refusals).toEqual([]);
  });
});

describe('Ollama', () => {
  test.each([
    [131_072, undefined, 32_768],
    [8192, undefined, 8192],
    [131_072, 65_536, 65_536],
    [8192, 65_536, 8192],
  ])(
    'a model of %s tokens, asked for %s, gets %s and is never truncated',
    async (contextLength, contextWindow, size) => {
      const server = await modelServer(fine, { contextLength });

      await ask(connect('ollama', server.url, { contextWindow }));

      expect(server.requests[0].body).toMatchObject({
        options: { num_ctx: size },
        truncate: false,
        shift: false,
      });
    },
  );

  test.each([
    [['tools', 'thinking'], true],
    [['tools'], undefined],
  ])('a model with %s gets think: %s', async (capabilities, think) => {
    const server = await modelServer(fine, { capabilities });

    await ask(connect('ollama', server.url));

    expect(server.requests[0].body.think).toBe(think);
  });

  test("a Modelfile's own context size is kept, and looked up once", async () => {
    const server = await rawServer((response, { url }) =>
      response.end(url === '/api/show' ? '{"parameters":"seed 1\\nnum_ctx      50000"}' : '{"done":true}\n'),
    );
    const provider = connect('ollama', server.url);

    await ask(provider);
    await ask(provider);

    expect(server.requests.map(({ body }) => JSON.parse(body).options?.num_ctx)).toEqual([
      undefined,
      50_000,
      50_000,
    ]);
  });

  test('a hosted model keeps its whole window', async () => {
    const server = await modelServer(fine);

    await ask(connect('ollama', server.url, { model: 'glm-5.1:cloud' }));

    expect(server.requests[0].body).not.toHaveProperty('options');
  });
});
