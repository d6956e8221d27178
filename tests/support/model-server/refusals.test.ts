import { expect, test } from 'vitest';
import { modelServer } from './for-test.ts';
import type { ModelServer } from './index.ts';

const MESSAGES = '/v1/messages';
const COMPLETIONS = '/v1/chat/completions';
const OLLAMA = '/api/chat';

const hi = { role: 'user', content: 'Hi' };
const said = (...content: object[]) => ({ role: 'user', content });
const replied = (...content: object[]) => ({ role: 'assistant', content });
const text = (words: string, more = {}) => ({ type: 'text', text: words, ...more });
const use = (id: string) => replied({ type: 'tool_use', id, name: 'read', input: {} });
const answer = (id: string, more = {}) => ({ type: 'tool_result', tool_use_id: id, content: 'ok', ...more });
const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA==' } };
const marked = text('a', { cache_control: { type: 'ephemeral' } });

const called = (id: string, args: unknown = '{}') => ({
  role: 'assistant',
  tool_calls: [{ id, type: 'function', function: { name: 'read', arguments: args } }],
});
const tool = (id: string, content: unknown = 'ok') => ({ role: 'tool', tool_call_id: id, content });

function post(server: ModelServer, path: string, fields: object, headers = {}) {
  return fetch(server.url + path, {
    method: 'POST',
    headers: { 'anthropic-version': '2023-06-01', ...headers },
    body: JSON.stringify({
      model: 'claude-opus-5-5',
      max_tokens: 9,
      stream: true,
      messages: [hi],
      ...fields,
    }),
  });
}

test.each<[string, string, object[] | object, RegExp]>([
  [MESSAGES, 'an unanswered call', [hi, use('a'), hi], /no result/],
  [MESSAGES, 'a result without a call', [said(answer('a'))], /no call/],
  [MESSAGES, 'a result that is not first', [hi, use('a'), said(image, answer('a'))], /must be first/],
  [MESSAGES, 'an id with a colon', [hi, use('a:0'), said(answer('a:0'))], /must match/],
  [MESSAGES, 'an id used twice', [hi, use('a'), said(answer('a')), use('a'), said(answer('a'))], /unique/],
  [MESSAGES, 'a blank text block', [said(text(' '))], /non-whitespace/],
  [MESSAGES, 'an empty message', [hi, replied(), hi], /non-empty/],
  [MESSAGES, 'five cache markers', [said(...Array(5).fill(marked))], /maximum of 4/],
  [MESSAGES, 'no max_tokens', { max_tokens: undefined }, /max_tokens/],
  [MESSAGES, 'a final assistant message', [hi, replied(text('So'))], /end with a user/],
  [
    MESSAGES,
    'an image in an error result',
    [hi, use('a'), said(answer('a', { is_error: true, content: [image] }))],
    /is_error/,
  ],
  [
    MESSAGES,
    'effort on Haiku 4.5',
    { model: 'claude-haiku-4-5', output_config: { effort: 'low' } },
    /effort/,
  ],
  [
    MESSAGES,
    'adaptive thinking on Haiku 4.5',
    { model: 'claude-haiku-4-5', thinking: { type: 'adaptive' } },
    /adaptive/,
  ],
  [
    MESSAGES,
    'a root anyOf',
    { tools: [{ name: 'a', input_schema: { type: 'object', anyOf: [] } }] },
    /anyOf/,
  ],
  [MESSAGES, 'a lone surrogate', [said(text('a\ud83c'))], /surrogate/],
  [COMPLETIONS, 'an unanswered call', [hi, called('a')], /no result/],
  [COMPLETIONS, 'a result given twice', [hi, called('a'), tool('a'), tool('a')], /no call/],
  [COMPLETIONS, 'a long id', [hi, called('a'.repeat(41)), tool('a'.repeat(41))], /40/],
  [COMPLETIONS, 'malformed arguments', [hi, called('a', '{"p'), tool('a')], /valid JSON/],
  [COMPLETIONS, 'an image in a result', [hi, called('a'), tool('a', [{ type: 'image_url' }])], /images/],
  [COMPLETIONS, 'an empty reply', [hi, { role: 'assistant', content: '' }, hi], /needs content/],
  [COMPLETIONS, 'a late system message', [hi, { role: 'system', content: 'a' }], /beginning/],
  [COMPLETIONS, 'an empty tool list', { tools: [] }, /empty array/],
  [OLLAMA, 'arguments as a string', [hi, called('a'), tool('a')], /unmarshal/],
  [OLLAMA, 'an unanswered call', [hi, called('a', {}), hi], /no result/],
  [OLLAMA, 'thinking from a model that cannot', { think: true }, /does not support thinking/],
  [OLLAMA, 'an image for a model that cannot see', [{ ...hi, images: ['AA=='] }], /images/],
])('%s refuses %s', async (path, _, change, reason) => {
  const server = await modelServer([{ text: 'Fine' }], { capabilities: ['tools'] });
  const response = await post(server, path, Array.isArray(change) ? { messages: change } : change);
  const { error } = await response.json();

  expect(response.status).toBe(400);
  expect(path === OLLAMA ? error : error.message).toMatch(reason);
  expect(server.refusals).toHaveLength(1);
  expect((await post(server, path, {})).status).toBe(200);
});

test('thinking comes back only unchanged, to its own model, after the same prefix', async () => {
  const server = await modelServer(() => ({ reasoning: 'Hm', text: 'Yes' }));
  const stream = await (await post(server, MESSAGES, {})).text();
  const signature = /"signature":"([^"]+)"/.exec(stream)?.[1];

  async function echo(thinking: string, fields = {}, headers = {}) {
    const messages = [hi, replied({ type: 'thinking', thinking, signature }, text('Yes')), hi];

    return (await post(server, MESSAGES, { messages, ...fields }, headers)).status;
  }

  const dropping = { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } };
  const beta = { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' };

  expect(await echo('Hm')).toBe(200);
  expect(await echo('Hm!')).toBe(400);
  expect(await echo('Hm', { model: 'claude-opus-4-7' })).toBe(400);
  expect(await echo('Hm', { system: 'Edited' })).toBe(400);
  expect(await echo('Hm', { system: 'Edited', thinking: dropping })).toBe(400);
  expect(await echo('Hm', { system: 'Edited', thinking: dropping }, beta)).toBe(200);
});

test.each([MESSAGES, COMPLETIONS, OLLAMA])(
  '%s checks the key, the model and the end of the script',
  async (path) => {
    const server = await modelServer([], { apiKey: 'right', models: ['known'] });
    const key = { authorization: 'Bearer right' };

    expect((await post(server, path, { model: 'known' })).status).toBe(401);
    expect((await post(server, path, {}, key)).status).toBe(404);
    expect(await (await post(server, path, { model: 'known' }, key)).text()).toContain('exhausted');
  },
);
