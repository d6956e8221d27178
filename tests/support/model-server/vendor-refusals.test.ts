/** The switching tests prove something only while the server refuses these. */
import { expect, test } from 'vitest';
import { modelServer } from './for-test.ts';

const HI = { role: 'user', content: 'Hi' };

async function post(path: string, body: object, dialect?) {
  const server = await modelServer(() => ({ reasoning: 'Plan', calls: [{ name: 'read', id: 'a' }] }), {
    dialect,
  });
  const response = await fetch(server.url + path, { method: 'POST', body: JSON.stringify(body) });

  return { refusals: server.refusals, text: await response.text() };
}

function step(id: string, more = {}) {
  return [
    HI,
    {
      role: 'assistant',
      tool_calls: [{ id, type: 'function', function: { name: 'read', arguments: '{}' } }],
      ...more,
    },
    { role: 'tool', tool_call_id: id, content: 'ok' },
  ];
}

test.each([
  ['mistral', 'length of 9', { messages: step('call_1') }],
  ['mistral', "'user' after role 'tool'", { messages: [...step('abcdefghi'), HI] }],
  ['mistral', 'stream_options', { messages: [HI], stream_options: {} }],
  ['deepseek', 'reasoning_content', { messages: step('a') }],
  ['kimi', 'reasoning_content', { messages: step('a') }],
  [
    'openrouter',
    'Invalid signature',
    { messages: step('a', { reasoning_details: [{ text: 'Pl', signature: 'x' }] }) },
  ],
  ['gemini-compat', 'missing a thought_signature', { messages: step('a') }],
])('%s refuses with "%s"', async (dialect, words, body) => {
  const { refusals } = await post('/v1/chat/completions', { model: 'm', stream: true, ...body }, dialect);

  expect(refusals).toEqual([expect.stringContaining(words)]);
});

test.each([
  [undefined, 1, 'missing a thought_signature'],
  ['foreign', 1, 'Corrupted'],
  ['skip_thought_signature_validator', 2, 'number of function response parts'],
])('Gemini refuses a call signed %s with %s results', async (thoughtSignature, results, words) => {
  const contents = [
    { role: 'user', parts: [{ text: 'Hi' }] },
    { role: 'model', parts: [{ functionCall: { name: 'read' }, thoughtSignature }] },
    { role: 'user', parts: Array(results).fill({ functionResponse: { name: 'read' } }) },
  ];

  expect((await post('/v1beta/models/gemini-3:streamGenerateContent', { contents })).refusals).toEqual([
    expect.stringContaining(words),
  ]);
});

test("Responses refuses reasoning or a call without the other, and another model's reasoning", async () => {
  const send = (input: object[], model = 'm') =>
    post('/v1/responses', {
      model,
      stream: true,
      include: ['reasoning.encrypted_content'],
      input: [HI, ...input],
    });
  const { text } = await send([]);
  const [reasoning, call] = JSON.parse(text.slice(text.lastIndexOf('data: ') + 6)).response.output;
  const answer = { type: 'function_call_output', call_id: 'a', output: 'ok' };

  expect((await send([reasoning, call, answer])).refusals).toEqual([]);
  expect((await send([reasoning, HI])).text).toContain('without its required following item');
  expect((await send([call, answer])).text).toContain("without its required 'reasoning' item");
  expect((await send([reasoning, call, answer], 'other')).text).toContain('could not be verified');
});

const CUSTOM_CALL = { type: 'custom_tool_call', call_id: 'a', name: 'apply_patch', input: 'text' };
const CUSTOM_RESULT = { type: 'custom_tool_call_output', call_id: 'a', output: 'ok' };

test.each([
  ['No tool call found', { input: [HI, CUSTOM_CALL, { ...CUSTOM_RESULT, type: 'function_call_output' }] }],
  ["begins with 'ctc'", { input: [HI, { ...CUSTOM_CALL, id: 'fc_1' }, CUSTOM_RESULT] }],
  ["'input[1].arguments'", { input: [HI, { ...CUSTOM_CALL, arguments: '{}' }, CUSTOM_RESULT] }],
  ['no result', { input: [HI, CUSTOM_CALL] }],
  ["'tools[0].parameters'", { input: [HI], tools: [{ type: 'custom', name: 'a', parameters: {} }] }],
])('Responses refuses a custom tool with "%s"', async (words, body) => {
  const { refusals } = await post('/v1/responses', { model: 'gpt-5.5', stream: true, ...body });

  expect(refusals).toEqual([expect.stringContaining(words)]);
});
