/** Reads a reply with the official SDK of its format, as a second opinion. */
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { Mistral } from '@mistralai/mistralai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import type { Vendor } from '../../src/providers/provider.ts';
import { parseArguments } from '../support/model-server/wire.ts';

const REQUEST = { model: 'model', messages: [{ role: 'user' as const, content: 'Hi' }] };
const OPTIONS = { apiKey: 'key', maxRetries: 0 };

async function collect(stream) {
  const items = [];

  for await (const item of await stream) {
    items.push(item);
  }

  return items;
}

async function anthropic(url: string) {
  const client = new Anthropic({ baseURL: url, ...OPTIONS });
  const { content, usage } = await client.messages.stream({ ...REQUEST, max_tokens: 9 }).finalMessage();

  return {
    text: content.map((block) => block.text).join(''),
    calls: content.filter(({ type }) => type === 'tool_use').map(({ name, input }) => [name, input]),
    promptTokens: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
  };
}

/** The SDK's summary relies on the last event, which ChatGPT leaves empty, so this reads the items. */
async function responses(url: string) {
  const client = new OpenAI({ baseURL: `${url}/v1`, ...OPTIONS });
  const events = await collect(client.responses.create({ model: 'model', input: 'Hi', stream: true }));
  const items = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item);

  return {
    text: items.flatMap(({ type, content }) => (type === 'message' ? content[0].text : [])).join('\n\n'),
    calls: items
      .filter(({ type }) => type === 'function_call')
      .map((item) => [item.name, JSON.parse(item.arguments)]),
    promptTokens: events.at(-1).response.usage.input_tokens,
  };
}

async function chatCompletions(url: string) {
  const client = new OpenAI({ baseURL: `${url}/v1`, ...OPTIONS });
  const { choices, usage } = await client.chat.completions.stream(REQUEST).finalChatCompletion();
  const { content, tool_calls: calls = [] } = choices[0].message;

  return {
    text: content ?? '',
    calls: calls.map((call) => [call.function.name, parseArguments(call.function.arguments)]),
    promptTokens: usage.prompt_tokens,
  };
}

async function mistral(url: string) {
  const events = await collect(new Mistral({ serverURL: url, apiKey: 'key' }).chat.stream(REQUEST));
  const deltas = events.flatMap(({ data }) => data.choices[0]?.delta ?? []);

  return {
    text: deltas
      .flatMap(({ content }) => (Array.isArray(content) ? content.map((chunk) => chunk.text) : content))
      .join(''),
    calls: deltas
      .flatMap((delta) => delta.toolCalls ?? [])
      .map((call) => [call.function.name, JSON.parse(call.function.arguments)]),
    promptTokens: events.at(-1).data.usage.promptTokens,
  };
}

async function gemini(url: string) {
  const client = new GoogleGenAI({ apiKey: 'key', vertexai: false, httpOptions: { baseUrl: url } });
  const chunks = await collect(client.models.generateContentStream({ model: 'model', contents: 'Hi' }));

  return {
    text: chunks.map((chunk) => (chunk.functionCalls ? '' : chunk.text)).join(''),
    calls: chunks.flatMap((chunk) => chunk.functionCalls ?? []).map(({ name, args }) => [name, args]),
    promptTokens: chunks.at(-1).usageMetadata.promptTokenCount,
  };
}

async function ollama(url: string) {
  const lines = await collect(new Ollama({ host: url }).chat({ ...REQUEST, stream: true }));
  const content = lines.map(({ message }) => message.content).join('');

  return {
    // The SDK leaves leaked reasoning in the text.
    text: content.replace(/^.*<\/think>\s*/s, ''),
    calls: lines
      .flatMap(({ message }) => message.tool_calls ?? [])
      .map((call) => [call.function.name, call.function.arguments]),
    promptTokens: lines.at(-1).prompt_eval_count,
  };
}

export function readWithSdk({ id, wire }: Vendor, url: string) {
  const readers = { anthropic, responses, 'chat-completions': chatCompletions, gemini, ollama };

  return (id === 'mistral' ? mistral : readers[wire])(url);
}
