/** A model server on loopback that plays a script in the real wire formats, and refuses what they refuse. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Wire } from '../../../src/providers/provider.ts';
import { enterRoute, type RouteName, RouteRefusal } from '../hosted-routes.ts';
import { anthropic } from './anthropic.ts';
import { chatCompletions } from './chat-completions.ts';
import { gemini } from './gemini.ts';
import { ollama } from './ollama.ts';
import { play, sendJson } from './playback.ts';
import { responses } from './responses.ts';
import type { Dialect, RecordedRequest, Reply, Script, ServerOptions as WireOptions } from './script.ts';
import { demand, Refusal, type ScriptedWire } from './wire.ts';

export type { RecordedRequest, Reply, Script };

export interface ServerOptions extends WireOptions {
  /** Answers only at this vendor's paths, with its key's header and its errors. */
  route?: RouteName;
}

export interface ModelServer {
  /** Without `/v1`. */
  url: string;
  /** Every chat request, refused ones too. Model lists, `/api/show` and titles are left out. */
  requests: RecordedRequest[];
  /** These come in the background, so they are answered apart from the script. */
  titleRequests: RecordedRequest[];
  /** The message of each 400 given to an invalid request. */
  refusals: string[];
  close(): Promise<void>;
}

type PlainRequest = ReturnType<typeof enterRoute>;

const WIRES: Record<Wire, ScriptedWire<unknown>> = {
  anthropic,
  responses,
  'chat-completions': chatCompletions,
  gemini,
  ollama,
};

const CHAT_PATH =
  /^\/(v1\/messages|api\/chat|(v1|api\/v1|v1beta\/openai)\/chat\/completions|(v1\/|backend-api\/codex\/)?responses)$/;
const GEMINI_CHAT_PATH = /^\/v1beta\/models\/(.+):streamGenerateContent$/;

/** `JSON.stringify` escapes a surrogate only when it stands alone. */
const LONE_SURROGATE = /(?<!\\)(?:\\\\)*\\ud[89a-f]/;

const TITLE_PROMPT = readFileSync(new URL('../../../src/features/chats/title.md', import.meta.url), 'utf8');
const NO_TITLE: Reply = { fail: { status: 400, message: 'The script has no title' } };

/** Looks at the raw body, since it is asked before the request is known to be well formed. */
function asksForTitle({ raw, body }: RecordedRequest): boolean {
  const hasTools = Array.isArray(body.tools) && body.tools.length > 0;

  return !hasTools && raw.includes(JSON.stringify(TITLE_PROMPT.trim()));
}

function wireOf(path: string, { headers }: IncomingMessage): Wire {
  if (/^\/api\/(?!v1\/)/.test(path)) {
    return 'ollama';
  }

  if (path.startsWith('/v1beta/models')) {
    return 'gemini';
  }

  if (path.endsWith('/responses')) {
    return 'responses';
  }

  const isAnthropic = path === '/v1/models' ? 'anthropic-version' in headers : path === '/v1/messages';

  return isAnthropic ? 'anthropic' : 'chat-completions';
}

function dialectOf(path: string): Dialect {
  if (path.startsWith('/v1beta/openai/')) {
    return 'gemini-compat';
  }

  return path.endsWith('/responses') && !path.startsWith('/v1/') ? 'chatgpt' : 'plain';
}

export async function startModelServer(script: Script, options: ServerOptions = {}): Promise<ModelServer> {
  const { capabilities = ['completion', 'tools', 'thinking', 'vision'], contextLength = 131_072 } = options;
  const requests: RecordedRequest[] = [];
  const titleRequests: RecordedRequest[] = [];
  const refusals: string[] = [];
  let played = 0;

  function nextReply(request: RecordedRequest): Reply | Promise<Reply> {
    if (typeof script === 'function') {
      return script(request);
    }

    const message = `The script is exhausted: it has ${script.length} replies`;

    return script[played++] ?? { fail: { status: 400, message } };
  }

  function admit({ headers }: IncomingMessage, model?: unknown) {
    const key =
      headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization?.replace(/^Bearer /, '');

    if (options.apiKey && !options.route && key !== options.apiKey) {
      throw new Refusal(`Incorrect API key provided: ${key ?? 'none'}`, 401);
    }

    if (model !== undefined && options.models?.includes(String(model)) === false) {
      throw new Refusal(`model '${model}' not found`, 404);
    }
  }

  function lookUp(path: string, incoming: IncomingMessage, raw: string): object {
    const models = options.models ?? ['scripted'];

    admit(incoming, raw ? JSON.parse(raw).model : undefined);

    switch (path) {
      case '/v1beta/models':
        return { models: models.map((id) => ({ name: `models/${id}`, inputTokenLimit: contextLength })) };
      case '/v1beta/openai/models':
      case '/api/v1/models':
      case '/v1/models':
        return { object: 'list', has_more: false, data: models.map((id) => ({ id, object: 'model' })) };
      case '/api/tags':
        return { models: models.map((name) => ({ name, model: name })) };
      case '/api/show':
        return {
          capabilities,
          model_info: { 'general.architecture': 'scripted', 'scripted.context_length': contextLength },
        };
      default:
        throw new Refusal(`Unknown path ${path}`, 404);
    }
  }

  async function chat(
    request: RecordedRequest,
    incoming: IncomingMessage,
    response: ServerResponse,
    plain: PlainRequest,
  ) {
    const wire = WIRES[request.wire];
    const { body } = request;
    const { path, headers = request.headers } = plain;
    const context = { headers, capabilities, dialect: options.dialect ?? dialectOf(path) };
    const history = body[wire.listName ?? 'messages'];
    const isTitle = asksForTitle(request);

    (isTitle ? titleRequests : requests).push(request);
    response.on('close', () => {
      request.abandoned = !response.writableEnded;
    });

    demand(body.model, 'model is required');
    demand(Array.isArray(history) && history.length > 0, 'at least one message is required');
    Object.assign(request, wire.view(body));
    admit(incoming, body.model);
    demand(body.stream ?? ['ollama', 'gemini'].includes(request.wire), 'the scripted server only streams');
    demand(!LONE_SURROGATE.test(JSON.stringify(body)), 'the body is not valid JSON: lone surrogate');
    wire.check(body, context);

    await play(
      response,
      wire,
      body,
      isTitle ? (options.title ?? NO_TITLE) : await nextReply(request),
      context,
    );
    request.answeredAt = performance.now();
  }

  async function answer(incoming: IncomingMessage, response: ServerResponse, chunks: Buffer[]) {
    const receivedAt = performance.now();
    const raw = Buffer.concat(chunks).toString();
    const path = new URL(incoming.url ?? '', 'http://127.0.0.1').pathname;
    const sent = { path, headers: incoming.headers, raw };
    let wire = wireOf(path, incoming);

    try {
      const plain = options.route ? enterRoute(options.route, sent, { ...options, contextLength }) : { path };
      const model = GEMINI_CHAT_PATH.exec(plain.path)?.[1];

      wire = wireOf(plain.path, incoming);

      if (model || CHAT_PATH.test(plain.path)) {
        const body = { ...(plain.body ?? JSON.parse(raw)), ...(model && { model }) };
        const unread = { system: '', toolNames: [], messages: [], abandoned: false };

        await chat({ ...sent, wire, body, receivedAt, ...unread }, incoming, response, plain);
      } else {
        sendJson(response, 200, lookUp(plain.path, incoming, raw));
      }
    } catch (error) {
      if (error instanceof RouteRefusal) {
        response.writeHead(error.status, { 'content-type': 'application/json' }).end(error.message);

        return;
      }

      // A script that throws is a 400 too, so that the test fails at once rather than after retries.
      const { status, message } = error instanceof Refusal ? error : new Refusal(String(error));

      if (status === 400) {
        refusals.push(message);
      }

      sendJson(response, status, WIRES[wire].errorBody({ status, message }));
    }
  }

  const server = createServer((incoming, response) => {
    const chunks: Buffer[] = [];

    incoming.on('data', (chunk) => chunks.push(chunk)).on('end', () => answer(incoming, response, chunks));
  });

  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    titleRequests,
    refusals,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
