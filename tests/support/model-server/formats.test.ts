import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { modelServer } from './for-test.ts';

const reply = {
  reasoning: 'Look first.',
  text: 'Reading 🍌 now.',
  calls: [{ id: 'call_1', name: 'read_file', args: { path: 'a b.txt' } }],
  usage: { input: 7, cacheRead: 20, output: 9 },
};
const limited = { fail: { status: 429, message: 'Slow down' } };
const request = { model: 'scripted', messages: [{ role: 'user' as const, content: 'Hi' }] };

test("OpenAI's SDK reads the Chat Completions stream, errors and model list", async () => {
  const server = await modelServer([reply, limited], { apiKey: 'key' });
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'key', maxRetries: 0 });
  const ask = () =>
    client.chat.completions
      .stream({ ...request, stream_options: { include_usage: true } })
      .finalChatCompletion();

  expect(await ask()).toMatchObject({
    choices: [
      {
        finish_reason: 'tool_calls',
        message: {
          content: reply.text,
          tool_calls: [{ id: 'call_1', function: { name: 'read_file', arguments: '{"path":"a b.txt"}' } }],
        },
      },
    ],
    usage: { prompt_tokens: 27, completion_tokens: 9 },
  });
  await expect(ask()).rejects.toMatchObject({ status: 429, error: { message: 'Slow down' } });
  expect((await client.models.list()).data).toMatchObject([{ id: 'scripted' }]);
});

test("Anthropic's SDK reads the Messages stream and its errors", async () => {
  const server = await modelServer([reply, limited, { text: 'Hm', failMidStream: true }], { apiKey: 'key' });
  const client = new Anthropic({ baseURL: server.url, apiKey: 'key', maxRetries: 0 });
  const ask = () => client.messages.stream({ ...request, max_tokens: 100 }).finalMessage();

  expect(await ask()).toMatchObject({
    content: [
      { type: 'thinking', thinking: reply.reasoning, signature: expect.stringMatching(/./) },
      { type: 'text', text: reply.text },
      { type: 'tool_use', id: 'call_1', name: 'read_file', input: { path: 'a b.txt' } },
    ],
    stop_reason: 'tool_use',
    usage: { input_tokens: 7, cache_read_input_tokens: 20, output_tokens: 9 },
  });
  await expect(ask()).rejects.toMatchObject({ status: 429, error: { error: { type: 'rate_limit_error' } } });
  await expect(ask()).rejects.toThrow('overloaded_error');
});

test("Ollama's SDK reads the chat stream, errors and model details", async () => {
  const server = await modelServer([reply, limited]);
  const client = new Ollama({ host: server.url });
  const lines = [];

  for await (const line of await client.chat({ ...request, stream: true })) {
    lines.push(line);
  }

  expect(lines.map((line) => line.message.content).join('')).toBe(reply.text);
  expect(lines.map((line) => line.message.thinking).join('')).toBe(reply.reasoning);
  expect(lines.flatMap((line) => line.message.tool_calls ?? [])).toMatchObject([
    { function: { name: 'read_file', arguments: { path: 'a b.txt' } } },
  ]);
  expect(lines.at(-1)).toMatchObject({ done: true, prompt_eval_count: 27, eval_count: 9 });
  await expect(client.chat({ ...request, stream: true })).rejects.toThrow('Slow down');
  expect((await client.list()).models).toMatchObject([{ name: 'scripted' }]);
  expect((await client.show({ model: 'scripted' })).capabilities).toContain('tools');
});

test("OpenAI's SDK reads the Responses stream and its errors", async () => {
  const server = await modelServer([reply, limited], { apiKey: 'key' });
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'key', maxRetries: 0 });
  const ask = () => client.responses.stream({ model: 'scripted', input: request.messages }).finalResponse();

  expect(await ask()).toMatchObject({
    output: [
      { type: 'reasoning', summary: [{ text: reply.reasoning }] },
      { type: 'message', content: [{ text: reply.text }] },
      { type: 'function_call', call_id: 'call_1', name: 'read_file', arguments: '{"path":"a b.txt"}' },
    ],
    usage: { input_tokens: 27, output_tokens: 9 },
  });
  await expect(ask()).rejects.toMatchObject({ status: 429, error: { message: 'Slow down' } });
});

test("Google's SDK reads the Gemini stream", async () => {
  const server = await modelServer([reply], { apiKey: 'key' });
  const client = new GoogleGenAI({
    apiKey: 'key',
    vertexai: false,
    apiVersion: 'v1beta',
    httpOptions: { baseUrl: server.url },
  });
  const parts = [];

  for await (const chunk of await client.models.generateContentStream({
    model: 'scripted',
    contents: 'Hi',
  })) {
    parts.push(...chunk.candidates[0].content.parts);
  }

  expect(parts.map((part) => part.text).join('')).toBe(reply.reasoning + reply.text);
  expect(parts.filter((part) => part.thoughtSignature)).toMatchObject([{ functionCall: reply.calls[0] }]);
});
