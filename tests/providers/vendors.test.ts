import { describe, expect, test } from 'vitest';
import { modelInfo } from '../../src/providers/catalogue/catalogue.ts';
import { TransientError } from '../../src/providers/retries.ts';
import { vendorRowSchema } from '../../src/providers/vendor-row.ts';
import { createProvider } from '../../src/providers/vendors/connect.ts';
import { listModels } from '../../src/providers/vendors/models.ts';
import { findVendor } from '../../src/providers/vendors/rows.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { codexHome } from './codex-home.ts';
import { ask, assistant, call, chunks, connect, rawServer, result, user } from './conversation.ts';

const fine = () => ({ text: 'Fine' });
const IMAGE = { type: 'image' as const, mimeType: 'image/png', base64: 'UElYRUxT' };
const PICTURE = [{ role: 'user' as const, content: [IMAGE] }];

async function requestOf(vendor: string, more: object, messages?) {
  const server = await modelServer(fine);
  const { providerHost } = codexHome(server.url);

  await ask(connect(vendor, server.url, { providerHost, ...more }), messages);

  return server.requests[0];
}

test.each(['claude', 'openai', 'chatgpt', 'gemini', 'mistral', 'deepseek', 'kimi'])(
  'every model that %s offers or routes to is in the catalogue',
  (id) => {
    const { models, auto, guardModel } = findVendor(id);
    const named = [...models, ...auto.candidates, auto.router, guardModel];

    expect(named.filter((model) => !modelInfo(id, model).contextWindow)).toEqual([]);
    expect(auto.candidates).toContain(auto.fallback);
  },
);

test.each([
  [
    'gemini',
    'gemini-2.5-flash gemini-2.5-pro gemini-3-flash-preview gemini-3.1-flash-lite-preview gemini-3.1-pro-preview',
  ],
  ['claude', 'claude-opus-4-7 claude-opus-4-6 claude-sonnet-4-6 claude-haiku-4-5'],
  ['openai', 'gpt-5.4 gpt-5.4-pro gpt-5.4-mini gpt-5.3-instant'],
  ['chatgpt', 'gpt-5.5 gpt-5.4 gpt-5.4-mini gpt-5.3-codex gpt-5.2'],
  ['mistral', 'mistral-large-latest open-mistral-nemo pixtral-12b-2409'],
  ['deepseek', 'deepseek-v4-pro deepseek-v4-flash'],
  ['kimi', 'kimi-k2.6 kimi-k2.5'],
])('the older ids of %s are sent as they are', async (vendor, models) => {
  for (const model of models.split(' ')) {
    expect((await requestOf(vendor, { model, effort: 'high' })).body.model).toBe(model);
  }
});

describe('effort', () => {
  const thinking = (more: object) => ({
    generationConfig: { thinkingConfig: { includeThoughts: true, ...more } },
  });

  test.each([
    ['openai', 'gpt-6.2-sol', 'max', { reasoning: { effort: 'max', summary: 'auto' } }],
    ['openai', 'gpt-5.4', 'max', { reasoning: { effort: 'xhigh' } }],
    ['openai', 'gpt-5.4-pro', 'low', { reasoning: { effort: 'medium' } }],
    ['openai', 'gpt-9', 'max', { reasoning: { effort: 'high' } }],
    ['chatgpt', 'gpt-5.5', 'max', { reasoning: { effort: 'xhigh' } }],
    ['gemini', 'gemini-3.8-flash', 'max', thinking({ thinkingLevel: 'HIGH' })],
    ['gemini', 'gemini-4-neon', 'max', thinking({ thinkingLevel: 'XHIGH' })],
    ['gemini', 'gemini-2.5-pro', 'low', thinking({ thinkingBudget: 1024 })],
    ['gemini-compat', 'gemini-3.8-flash', 'xhigh', { reasoning_effort: 'high' }],
    ['mistral', 'mistral-large-4', 'medium', { reasoning_effort: 'medium' }],
    ['deepseek', 'deepseek-v4-pro', 'xhigh', { reasoning_effort: 'high' }],
    ['kimi', 'kimi-k3.1-pro', 'medium', { reasoning_effort: 'low' }],
    ['openrouter', 'any/model', 'max', { reasoning: { effort: 'xhigh' } }],
    ['ollama', 'gpt-oss:20b', 'max', { think: 'high' }],
    ['ollama', 'qwen3', 'max', { think: true }],
  ])('%s %s turns %s into %j', async (vendor, model, effort, fields) => {
    expect((await requestOf(vendor, { model, effort })).body).toMatchObject(fields);
  });

  test.each([
    ['openai', 'gpt-4.1'],
    ['openai', 'gpt-5.3-instant'],
    ['gemini', 'gemini-2.0-flash'],
    ['mistral', 'codestral-latest'],
    ['kimi', 'kimi-k2.7-code'],
    ['claude-compat', 'claude-opus-4-7'],
    ['llm-server', 'any'],
  ])('%s %s is sent none', async (vendor, model) => {
    expect((await requestOf(vendor, { model, effort: 'high' })).raw).not.toMatch(/effort|reasoning|thinking/);
  });

  test("the user's facts about a model win", async () => {
    const { body } = await requestOf('llm-server', { effort: 'max', info: { efforts: ['low', 'medium'] } });

    expect(body.reasoning_effort).toBe('medium');
  });
});

describe('images', () => {
  test.each([
    ['deepseek', { model: 'deepseek-v4-pro' }, IMAGE],
    ['mistral', { model: 'codestral-latest' }, IMAGE],
    ['claude', { info: { images: false } }, IMAGE],
    ['openai', { info: { images: false } }, IMAGE],
    ['gemini', { info: { images: false } }, IMAGE],
    ['gemini', {}, { ...IMAGE, mimeType: 'image/gif' }],
  ])('%s with %j gets a notice in place of one', async (vendor, more, image) => {
    const { raw } = await requestOf(vendor, more, [{ role: 'user', content: [image] }]);

    expect(raw).toContain('was left out');
    expect(raw).not.toContain(IMAGE.base64);
  });

  test('an unknown model that refuses one goes on without, and the user is told once', async () => {
    const fail = { status: 500, message: 'image input is not supported - hint: provide the mmproj' };
    const server = await modelServer(({ raw }) => (raw.includes(IMAGE.base64) ? { fail } : fine()));
    const provider = connect('llm-server', server.url);

    expect((await ask(provider, PICTURE)).retries).toMatchObject([
      { reason: expect.stringContaining('takes no images') },
    ]);
    expect((await ask(provider, PICTURE)).retries).toEqual([]);
    expect(server.requests).toHaveLength(3);
  });
});

describe('cache and cost', () => {
  test("Claude's writes for an hour are counted apart", async () => {
    const server = await modelServer([{ text: 'Fine', usage: { cacheWrite: 50, cacheWriteHour: 30 } }]);

    expect((await ask(connect('claude', server.url))).usage).toMatchObject({
      cacheWrite: 50,
      cacheWriteHour: 30,
    });
  });

  test.each([
    [{ model: 'anthropic/claude-sonnet-5.5' }, { type: 'ephemeral' }],
    [
      { model: 'anthropic/claude-sonnet-5.5', extendedCache: true },
      { type: 'ephemeral', ttl: '1h' },
    ],
    [{ model: 'openai/gpt-6-luna' }, undefined],
  ])('OpenRouter with %j asks for the cache %j', async (more, marker) => {
    expect((await requestOf('openrouter', more)).body.cache_control).toEqual(marker);
  });

  test("Gemini's cached tokens are taken out of its input", async () => {
    const usage = { input: 3, cacheRead: 500, cacheWrite: 0, output: 7 };
    const server = await modelServer([{ reasoning: 'Hm', text: 'No', stop: 'refusal', usage }]);

    expect(await ask(connect('gemini', server.url))).toMatchObject({ usage, message: { stop: 'refusal' } });
  });

  test.each([
    [{ cached_tokens: 8 }, { input: 2, cacheRead: 8 }],
    [{ cost: 0 }, { reportedCost: 0 }],
    [{ cost: 1, is_byok: true, cost_details: { upstream_inference_cost: 20 } }, { reportedCost: 21 }],
  ])('usage of %j inside a choice is read as %j', async (more, expected) => {
    const usage = { prompt_tokens: 10, completion_tokens: 1, ...more };
    const server = await rawServer((response) => response.end(chunks({ finish_reason: 'stop', usage })));

    expect((await ask(connect('kimi', server.url))).usage).toMatchObject(expected);
  });
});

describe('Responses', () => {
  test('reasoning whose call was cut off is not sent back alone', async () => {
    const cut = {
      reasoning: 'Plan',
      calls: [{ name: 'read_file', rawArguments: '' }],
      stop: 'length' as const,
    };
    const server = await modelServer([cut, fine()]);
    const { message } = await ask(connect('openai', server.url));

    await ask(connect('openai', server.url), [
      user('Hi'),
      assistant({ type: 'text', text: 'So' }),
      message,
      user('On'),
    ]);

    expect(server.requests[1].raw).not.toContain('Plan');
  });

  test('an organisation that may not have summaries goes on without them', async () => {
    const fail = {
      status: 400,
      message: 'Your organization must be verified to generate reasoning summaries.',
    };
    const server = await modelServer(({ body }) => (body.reasoning.summary ? { fail } : fine()));

    expect((await ask(connect('openai', server.url))).retries).toHaveLength(1);
  });
});

describe("a user's own row", () => {
  test('is a working vendor', async () => {
    const server = await modelServer(fine, { dialect: 'mistral' });
    const row = vendorRowSchema.parse({
      baseUrl: server.url,
      quirks: { shortCallIds: true, noStreamOptions: true },
    });
    const vendor = { id: 'mine', name: 'Mine', needsKey: false, ...row };

    await ask(createProvider({ vendor, baseUrl: row.baseUrl, model: 'm' }), [
      user('Hi'),
      assistant(call('a')),
      result('a'),
    ]);

    expect(server.requests[0].messages.at(-1).callId).toHaveLength(9);
  });

  test.each([{ wire: 'own' }, { quirks: { shortIds: true } }, { keyVariable: 'sk-a-key-by-mistake' }])(
    'is refused with %j',
    (fields) => {
      expect(vendorRowSchema.safeParse({ baseUrl: 'http://localhost', ...fields }).success).toBe(false);
    },
  );
});

test('a vendor with its own adapter is loaded once, never retried, and lists its own models', async () => {
  let loads = 0;
  const failure = new TransientError('Busy');
  const load = async () => {
    loads += 1;

    return {
      createAdapter: () => () => ({
        [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(failure) }),
      }),
    };
  };
  const own = {
    vendor: { id: 'own', name: 'Own', wire: 'own', needsKey: false, models: ['a'], load },
    baseUrl: '',
    model: 'a',
  };
  const provider = createProvider(own);

  await expect(ask(provider)).rejects.toBe(failure);
  await expect(ask(provider)).rejects.toBe(failure);
  expect(loads).toBe(1);
  expect(await listModels(own, new AbortController().signal)).toEqual(['a']);
});
