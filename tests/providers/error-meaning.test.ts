import { expect, test } from 'vitest';
import { addressOf } from '../../src/providers/address.ts';
import { failureFrom, UnknownModelError } from '../../src/providers/failures.ts';
import { TransientError } from '../../src/providers/retries.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { ask, chunks, connect, connection, firstRetry, rawServer, WHOLE_REPLY } from './conversation.ts';

function kindOf(status: number | undefined, message: string, code?: string) {
  const address = addressOf(connection('llm-server', 'http://127.0.0.1:1'));
  const failure = failureFrom(address, { status, body: JSON.stringify({ error: { message, code } }) });

  if (failure instanceof UnknownModelError) {
    return 'unknown model';
  }

  return failure instanceof TransientError ? 'retried' : failure.code;
}

test.each([
  "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
  'Please reduce the length of the messages or completion.',
  'Prompt too long',
  'Input is too long for requested model.',
  'prompt token count of 200000 exceeds the limit of 128000',
  'invalid params, context window exceeds limit',
  'Your request holds 140000 tokens, more than this model can accept (131072).',
  'Range of input length should be [1, 129024]',
  "The input (200000 tokens) is longer than the model's context length (131072 tokens).",
  'Input length 300000 exceeds the maximum allowed input length of 262144 tokens.',
  'prompt too long; exceeded max context length by 100 tokens',
  'The input token count is 1200000 but model only supports up to 1048576.',
  'input length and `max_tokens` exceed context limit: 190000 + 64000 > 200000',
  'Your request exceeded model token limit: 262144',
  'The conversation does not fit in this model.',
  'Too many input tokens. Max input tokens: 8192',
  'Request is too large for this model',
])('"%s" is an overflow, in an answer or in a stream', async (message) => {
  const server = await modelServer([{ fail: { status: 400, message } }]);

  await expect(ask(connect('llm-server', server.url))).rejects.toMatchObject({ code: 'context_overflow' });
  expect(kindOf(undefined, message)).toBe('context_overflow');
});

test.each([
  [429, 'Too many tokens, please wait before trying again.', 'retried'],
  [400, 'Too many tokens, please wait before trying again.', 'retried'],
  [undefined, 'Too many tokens, please wait before trying again.', 'retried'],
  [429, 'This request would exceed 30,000 input tokens per minute. Reduce the prompt length.', 'retried'],
  [500, 'context deadline exceeded', 'retried'],
  [400, 'max_tokens is too large: 64000. This model supports at most 16384 completion tokens.', 'rejected'],
  [400, 'messages.0.content.1.image.source.base64: image exceeds 5 MB maximum', 'rejected'],
  [400, "Invalid 'input[3].call_id': string too long.", 'rejected'],
  [400, 'top_k: Input should be greater than 0', 'rejected'],
  [400, 'messages must not hold more than one system message', 'rejected'],
  [400, "Invalid 'tools': array too long.", 'rejected'],
  [400, 'Incorrect API key provided: xa***yz.', 'auth'],
  [400, 'API key expired. Please renew the API key.', 'auth'],
  [429, 'Insufficient balance or no resource package.', 'quota'],
  [400, 'The model `old` has been decommissioned', 'unknown model'],
  [404, "model 'old' not found", 'unknown model'],
  [404, 'Cannot POST /v2/chat/completions', 'rejected'],
  [404, 'No endpoints of this model support image input', 'rejected'],
])('%s "%s" is %s', (status, message, kind) => {
  expect(kindOf(status, message)).toBe(kind);
});

test.each([
  'bio_policy',
  'misalignment_policy_violation',
  'data_residency_mismatch',
  'image_too_large',
  'failed_to_download_image',
  'image_file_not_found',
  'unsupported_image_media_type',
  'some_future_policy',
])('%s inside a Responses stream is final', async (type) => {
  const server = await modelServer([{ text: 'So', failMidStream: { type, message: 'No.' } }]);

  await expect(ask(connect('openai', server.url))).rejects.toMatchObject({ code: 'rejected' });
  expect(server.requests).toHaveLength(1);
});

test.each(['server_error', 'rate_limit_exceeded', 'vector_store_timeout'])(
  '%s inside a Responses stream is retried',
  async (type) => {
    const server = await modelServer([{ failMidStream: { type, message: 'Not now.' } }]);

    expect(await firstRetry(connect('openai', server.url))).toMatchObject({ attempt: 1 });
  },
);

test('a call that Groq could not parse is asked for twice more', async () => {
  const fail = { status: 400, type: 'tool_use_failed', message: 'Failed to call a function.' };
  const server = await modelServer(() => ({ fail }));

  await expect(ask(connect('llm-server', server.url))).rejects.toThrow('Tried 3 times');
});

test("Groq's early stop is retried, and its usage is read", async () => {
  const event = (x_groq: object) => `data: ${JSON.stringify({ choices: [], x_groq })}\n\n`;
  const stopped = `${chunks({ delta: { content: 'He' }, finish_reason: 'stop' })}${event({ error: 'over_capacity' })}`;
  const counted =
    event({ usage: { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 } }) + WHOLE_REPLY;
  const server = await rawServer((response, _, count) => response.end(count === 1 ? stopped : counted));
  const { retries, usage } = await ask(connect('llm-server', server.url));

  expect(retries).toMatchObject([{ reason: expect.stringContaining('over_capacity') }]);
  expect(usage).toMatchObject({ input: 7, output: 3 });
});

test('a server that twice running ends without a finish reason is believed, but only with [DONE]', async () => {
  const bare = { text: 'Hi.', noFinishReason: true };
  const whole = { text: 'Hi.' };
  const server = await modelServer([bare, whole, bare, bare, bare, { ...whole, cut: 'before_finish' }, bare]);
  const provider = connect('llm-server', server.url);

  for (const retries of [1, 1, 0, 1]) {
    expect((await ask(provider)).retries).toHaveLength(retries);
  }
});
