/** Each vendor's own way of saying "wait" and "no more". */
import { expect, test } from 'vitest';
import { codexHome } from './codex-home.ts';
import { ask, connect, firstRetry, rawServer, WIRES } from './conversation.ts';

function geminiLimit(quotaId: string) {
  const details = [{ violations: [{ quotaId }] }, { retryDelay: '12s' }];

  return {
    error: { code: 429, message: 'You exceeded your current quota', status: 'RESOURCE_EXHAUSTED', details },
  };
}

const inStream = (event: object) => `data: ${JSON.stringify(event)}\n\n`;
const failed = (error: object) => inStream({ type: 'response.failed', response: { error } });

async function answering(vendor: string, status: number, body: object | string) {
  const text = typeof body === 'string' ? body : JSON.stringify(body, null, 2);
  const server = await rawServer((response) => response.writeHead(status).end(text));

  return {
    server,
    provider: connect(vendor, server.url, { providerHost: codexHome(server.url).providerHost }),
  };
}

test.each([
  ['gemini', 429, geminiLimit('GenerateRequestsPerMinutePerProjectPerModel'), 12_000],
  ['gemini-compat', 429, [geminiLimit('GenerateRequestsPerMinutePerProjectPerModel')], 12_000],
  ['openai', 200, failed({ code: 'rate_limit_exceeded', message: 'Please try again in 1.5s.' }), 1500],
  ['openai', 200, inStream({ type: 'error', code: 'rate_limit_exceeded', message: 'try again in 20ms' }), 20],
  ['kimi', 429, { error: { type: 'rate_limit_reached_error', message: 'Slow down' } }, expect.any(Number)],
  ['openrouter', 200, inStream({ error: { code: 502, message: 'Upstream' } }), expect.any(Number)],
  [
    'gemini',
    200,
    inStream({ candidates: [{ finishReason: 'MALFORMED_FUNCTION_CALL' }] }),
    expect.any(Number),
  ],
])('%s is waited for after %s %j', async (vendor, status, body, delayMs) => {
  expect(await firstRetry((await answering(vendor, status, body)).provider)).toMatchObject({ delayMs });
});

test.each([
  ['gemini', 'quota', 429, geminiLimit('GenerateRequestsPerDayPerProjectPerModel-FreeTier')],
  ['gemini-compat', 'quota', 429, [geminiLimit('GenerateRequestsPerDayPerProjectPerModel')]],
  [
    'claude',
    'quota',
    429,
    { error: { message: 'Over', details: { error_code: 'enforced_spend_limit_reached' } } },
  ],
  ['openai', 'quota', 200, failed({ code: 'insufficient_quota', message: 'Over' })],
  ['chatgpt', 'quota', 429, { error: { type: 'usage_not_included', message: 'Over' } }],
  ['kimi', 'quota', 429, { error: { type: 'exceeded_current_quota_error', message: 'Over' } }],
  ['deepseek', 'quota', 402, { error: { message: 'Insufficient Balance' } }],
  ['openrouter', 'quota', 429, { error: { message: 'Rate limit exceeded: free-models-per-day' } }],
  [
    'openrouter',
    'quota',
    200,
    inStream({ error: { message: 'Over', metadata: { error_type: 'payment_required' } } }),
  ],
  ['ollama_cloud', 'quota', 429, { error: 'you have reached your weekly usage limit' }],
  ['gemini-compat', 'auth', 400, [{ error: { code: 400, message: 'Please pass a valid API key' } }]],
  [
    'gemini',
    'context_overflow',
    400,
    { error: { message: 'The input token count (9) exceeds the maximum (8)' } },
  ],
  ['openai', 'context_overflow', 200, failed({ code: 'context_length_exceeded', message: 'Too long' })],
  ['openai', 'rejected', 200, failed({ code: 'invalid_prompt', message: 'Flagged' })],
])('%s fails at once as %s after %s %j', async (vendor, code, status, body) => {
  const { server, provider } = await answering(vendor, status, body);

  await expect(ask(provider)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(/^[^\n{]+\. [A-Z][^\n{]+\.$/),
  });
  expect(server.requests).toHaveLength(1);
});

test("ChatGPT's spent allowance says when it comes back", async () => {
  const resets_at = Math.floor(Date.now() / 1000) + 90 * 60;
  const { provider } = await answering('chatgpt', 429, {
    error: { type: 'usage_limit_reached', message: 'Over', resets_at },
  });

  await expect(ask(provider)).rejects.toMatchObject({
    code: 'quota',
    message: expect.stringContaining('resets in 1 h 30 min'),
  });
});

test.each([
  [
    'lmstudio',
    'The number of tokens to keep is greater than the context length',
    'when loading the model in LM Studio',
  ],
  ['llm-server', "This model's maximum context length is 4096 tokens", '--max-model-len for vLLM'],
])('a prompt too long for %s says where the window is set', async (vendor, message, setting) => {
  await expect(ask((await answering(vendor, 400, { error: message })).provider)).rejects.toThrow(setting);
});

test('a stopped server is one line with its address, on every wire', async () => {
  const { url, close } = await rawServer(() => {});

  close();

  for (const { code, message } of await Promise.all(
    WIRES.map((wire) => ask(connect(wire, url)).catch((error) => error)),
  )) {
    expect(code).toBe('unavailable');
    expect(message).toMatch(/^Could not reach [^\n]+ \(ECONNREFUSED\)\. Is the server running at [^\n]+$/);
    expect(message).toContain(url);
  }
});
