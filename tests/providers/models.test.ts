import { expect, test } from 'vitest';
import { contextWindowOf, supportsTools } from '../../src/providers/vendors/models.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { connection, rawServer } from './conversation.ts';

const { signal } = new AbortController();
const listing = (model: object) => ({ '/v1/models': { data: [{ id: 'other' }, { id: 'm', ...model }] } });
const lmStudio = (loaded_instances: object[]) => ({
  ...listing({}),
  '/api/v1/models': { models: [{ key: 'm', max_context_length: 131_072, loaded_instances }] },
});
const LLAMA_CPP = {
  '/v1/models': { data: [{ id: 'a.gguf', owned_by: 'llamacpp', meta: { n_ctx_train: 131_072 } }] },
};

async function serving(vendor: string, pages: object, model = 'm') {
  const server = await rawServer((response, { url }) => {
    const page = pages[url.split('?')[0]];

    response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
  });

  return connection(vendor, server.url, { model });
}

test.each([
  ['vLLM', 'llm-server', listing({ max_model_len: 8192 }), 8192],
  [
    'llama.cpp',
    'llm-server',
    { ...LLAMA_CPP, '/props': { default_generation_settings: { n_ctx: 4096 } } },
    4096,
  ],
  ['llama.cpp behind a gateway', 'llm-server', LLAMA_CPP, undefined],
  ['LM Studio', 'lmstudio', lmStudio([{ id: 'm', config: { context_length: 4096 } }]), 4096],
  ['LM Studio with nothing loaded', 'lmstudio', lmStudio([]), undefined],
  ['OpenRouter', 'openrouter', listing({ context_length: 200_000 }), 200_000],
  ['Gemini', 'gemini', { '/v1beta/models': { models: [{ name: 'models/m', inputTokenLimit: 9 }] } }, 9],
  ['a server that does not say', 'llm-server', listing({}), undefined],
])('the window on %s is the one that a request would get', async (_, vendor, pages, tokens) => {
  expect(await contextWindowOf(await serving(vendor, pages), signal)).toBe(tokens);
});

test.each([
  [{}, 32_768],
  [{ contextWindow: 200_000 }, 131_072],
  [{ model: 'big:cloud' }, 131_072],
])("Ollama's window with %j is %s", async (more, tokens) => {
  expect(await contextWindowOf(connection('ollama', (await modelServer([])).url, more), signal)).toBe(tokens);
});

test.each([
  ['m', ['tools'], true],
  ['m:nitro', ['tool_choice'], true],
  ['m', ['temperature'], false],
  ['unlisted', ['tools'], undefined],
])(
  "OpenRouter's %s with the parameters %j takes tools: %s",
  async (model, supported_parameters, expected) => {
    expect(
      await supportsTools(await serving('openrouter', listing({ supported_parameters }), model), signal),
    ).toBe(expected);
  },
);

test('Ollama says when a model takes no tools', async () => {
  const server = await modelServer([], { capabilities: ['completion'] });

  expect(await supportsTools(connection('ollama', server.url), signal)).toBe(false);
});

test('a wrong key is an error, and not an unknown window', async () => {
  const server = await modelServer([], { apiKey: 'right' });

  await expect(contextWindowOf(connection('llm-server', server.url), signal)).rejects.toMatchObject({
    code: 'auth',
  });
});
