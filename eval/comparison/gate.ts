/** Stands between an agent and a Chat Completions server, so that every agent is limited and counted alike. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { tryJson } from '../../src/platform/fallback.ts';
import { request } from '../../src/platform/http.ts';

export interface Terms {
  /** The server's base URL, such as http://127.0.0.1:11434/v1. */
  server: string;
  model: string;
  window: number;
  requests: number;
  replyTokens: number;
}

export interface Exchange {
  request: unknown;
  text: string;
  /** The pieces of calls, as the server sent them. */
  calls: unknown[];
  usage?: { prompt_tokens: number; completion_tokens: number };
  refusal?: string;
}

export interface Gate {
  exchanges: Exchange[];
  /** Aborts when the agent asks for one reply too many, or when the server cannot be reached. */
  signal: AbortSignal;
  close(): void;
}

export const OUT_OF_REQUESTS = 'out_of_requests';

function noteChunk(exchange: Exchange, data: string): void {
  const { choices, usage } = Object(tryJson(data));
  const { content, tool_calls } = Object(choices?.[0]?.delta);

  exchange.text += content ?? '';
  exchange.calls.push(...(tool_calls ?? []));
  exchange.usage = usage ?? exchange.usage;
}

async function forward(
  terms: Terms,
  exchange: Exchange,
  outgoing: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const url = new URL(`${terms.server.replace(/\/$/, '')}/chat/completions`);
  const response = await request(
    {
      url,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(exchange.request),
    },
    { env: {}, signal },
  );
  const { statusCode = 0, headers } = response;

  outgoing.writeHead(statusCode, { 'content-type': headers['content-type'] ?? 'text/plain' });

  if (statusCode !== 200) {
    const body = await text(response);

    exchange.refusal = `The server answered ${statusCode}: ${body}`;
    outgoing.end(body);

    return;
  }

  const parser = createParser({ onEvent: ({ data }) => noteChunk(exchange, data) });

  for await (const piece of response.setEncoding('utf8')) {
    parser.feed(piece);
    outgoing.write(piece);
  }

  outgoing.end();
}

export async function openGate(terms: Terms, socketPath: string): Promise<Gate> {
  const exchanges: Exchange[] = [];
  const stopper = new AbortController();

  async function answer(
    incoming: IncomingMessage,
    outgoing: ServerResponse,
    hungUp: AbortSignal,
  ): Promise<void> {
    if (incoming.url !== '/v1/chat/completions') {
      outgoing.writeHead(404).end();
    } else if (exchanges.length === terms.requests) {
      stopper.abort(OUT_OF_REQUESTS);
    } else {
      const exchange: Exchange = { request: undefined, text: '', calls: [] };

      exchanges.push(exchange);
      exchange.request = {
        ...Object(await json(incoming)),
        temperature: 0,
        max_tokens: terms.replyTokens,
        max_completion_tokens: undefined,
        stream_options: { include_usage: true },
      };
      await forward(terms, exchange, outgoing, hungUp);
    }
  }

  const server = createServer((incoming, outgoing) => {
    const hangUp = new AbortController();

    outgoing.on('close', () => hangUp.abort());
    answer(incoming, outgoing, hangUp.signal).catch((error) => hangUp.signal.aborted || stopper.abort(error));
  });

  await once(server.listen(socketPath), 'listening');

  return { exchanges, signal: stopper.signal, close: () => server.close().closeAllConnections() };
}
