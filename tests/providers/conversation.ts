/** Builds histories and runs requests, for the provider tests. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { AssistantMessage, Message, ToolMessage } from '../../src/protocol/messages.ts';
import type { Connection, ModelEvent, Provider, Wire } from '../../src/providers/provider.ts';
import { createProvider } from '../../src/providers/vendors/connect.ts';
import { findVendor } from '../../src/providers/vendors/rows.ts';

export const WIRES: Wire[] = ['chat-completions', 'anthropic', 'ollama', 'responses', 'gemini'];

const VENDOR_IDS = {
  'chat-completions': 'llm-server',
  anthropic: 'claude',
  ollama: 'ollama',
  responses: 'openai',
  gemini: 'gemini',
};

const TOOLS = [
  {
    name: 'read_file',
    description: 'Reads a file.',
    parameters: { type: 'object', properties: { path: { type: 'string' } } },
  },
];

/** `name` is a wire format, for its usual vendor, or a vendor's id. */
export function connection(name: string, baseUrl: string, more: Partial<Connection> = {}): Connection {
  const vendor = findVendor(VENDOR_IDS[name] ?? name);

  return { vendor, baseUrl, model: vendor.models[0] ?? 'scripted', ...more };
}

export function connect(name: string, baseUrl: string, more?: Partial<Connection>) {
  return createProvider(connection(name, baseUrl, more));
}

export function user(words: string): Message {
  return { role: 'user', content: [{ type: 'text', text: words }] };
}

export function assistant(...content: AssistantMessage['content']): AssistantMessage {
  return { role: 'assistant', content, origin: { provider: 'other', model: 'other' }, stop: 'end' };
}

export function call(id: string, args = '{}', name = 'read_file') {
  return { type: 'tool_call' as const, id, name, arguments: args };
}

export function result(callId: string, words = 'ok', more: Partial<ToolMessage> = {}): ToolMessage {
  const content = [{ type: 'text' as const, text: words }];

  return { role: 'tool', callId, name: 'read_file', content, isError: false, ...more };
}

export function stream(provider: Provider, messages = [user('Hi')], signal = new AbortController().signal) {
  return provider({ system: 'Be brief.', tools: TOOLS, messages }, signal);
}

export async function ask(provider: Provider, messages?: Message[], signal?: AbortSignal) {
  const events: ModelEvent[] = [];

  for await (const event of stream(provider, messages, signal)) {
    events.push(event);
  }

  const finish = events.at(-1);

  if (finish?.type !== 'finish') {
    throw new Error('the last event is not a finish');
  }

  return { ...finish, events, retries: events.filter((event) => event.type === 'retry') };
}

/** Stops at the announcement, so that the wait itself is never sat out. */
export async function firstRetry(provider) {
  for await (const event of stream(provider)) {
    if (event.type === 'retry') {
      return event;
    }
  }
}

/** A server for answers that no well-behaved API gives. */
export async function rawServer(
  answer: (response: ServerResponse, request: IncomingMessage, count: number) => unknown,
) {
  const requests: { incoming: IncomingMessage; body: string; port?: number }[] = [];
  const server = createServer(async (incoming, response) => {
    const port = incoming.socket.remotePort;

    requests.push({ incoming, port, body: await text(incoming) });
    answer(response, incoming, requests.length);
  });
  const close = () => {
    server.close();
    server.closeAllConnections();
  };

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(close);

  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

/** Chat Completions chunks, as server-sent events. */
export function chunks(...choices: object[]) {
  return choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join('');
}

export const WHOLE_REPLY = `${chunks({ delta: { content: 'Hello' }, finish_reason: 'stop' })}data: [DONE]\n\n`;
