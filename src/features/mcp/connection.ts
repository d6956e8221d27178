/** One connection through the official client. */
import {
  Client,
  type ClientOptions,
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  type Transport,
} from '@modelcontextprotocol/client';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import { headOf } from '../../workspace/processes/plain-text.ts';
import { elicit } from './elicitation.ts';
import { CONNECT_TIMEOUT_MS, ConnectionLost, SessionExpired, SignInNeeded } from './failures.ts';
import { LISTS, type ListingListener, readList, readListing } from './listing.ts';
import { ProgramTransport } from './program-transport.ts';
import type { ProgramTarget, WebTarget } from './settings.ts';
import type { McpContext } from './surroundings.ts';
import type { TokenStore } from './token-store.ts';
import { waitAtMost } from './waiting.ts';
import { STREAM_ENDED, webTransport } from './web-transport.ts';

const MAX_ERROR_CHARACTERS = 2000;
/** How a server that speaks only the older SSE answers a POST. */
const NOT_STREAMABLE = [400, 404, 405];
/** How a server that speaks only the 2026 protocol answers `initialize`. */
const NEWER_PROTOCOL_ONLY = /-32022|-32601|unsupported protocol version|method not found/i;

export interface McpConnection {
  client: Client;
  /** Why a request failed, in words for the model. */
  explain(error: unknown, timeoutMs: number): Error;
  close(): Promise<void>;
}

interface ConnectOptions extends McpContext, ListingListener {
  name: string;
  target: ProgramTarget | WebTarget;
  tokens: TokenStore | undefined;
  signal: AbortSignal;
  /** Who can answer the server's questions at this moment. */
  asker(): Ask | undefined;
  onStderr(text: string): void;
  onLost(connection: McpConnection, failure: Error): void;
}

interface ProtocolChoice {
  mode: 'legacy' | 'auto';
  sse: boolean;
}

function createClient(setup: ConnectOptions, { mode }: ProtocolChoice): Client {
  const refresher = (list: (typeof LISTS)[number]): object => ({
    autoRefresh: false,
    // The earlier list stays in use where the new one cannot be read.
    onChanged: () => void readList(list, client, setup, {}).catch(() => {}),
  });
  const options: ClientOptions = {
    capabilities: setup.interactive ? { elicitation: { form: { applyDefaults: true } } } : {},
    versionNegotiation: { mode },
    // By default the SDK writes to the console, which is the user's screen or a script's JSON.
    logger: {},
    listChanged: Object.fromEntries(LISTS.map((list) => [list, refresher(list)])),
  };
  const client: Client = new Client({ name: manifest.name, version: manifest.version }, options);

  if (setup.interactive) {
    client.setRequestHandler('elicitation/create', ({ params }) => elicit(params, setup));
  }

  return client;
}

function describeLoss(transport: Transport, error: unknown): string {
  return (
    (transport instanceof ProgramTransport && transport.ending) ||
    `The connection failed: ${headOf(messageOf(error), MAX_ERROR_CHARACTERS)}`
  );
}

function explain(setup: ConnectOptions, transport: Transport, error: unknown, timeoutMs: number): Error {
  const status = error instanceof SdkHttpError ? error.status : error instanceof SseError && error.code;

  if (error instanceof InsufficientScopeError) {
    setup.tokens?.noteChallenge({
      scope: error.requiredScope,
      resourceMetadataUrl: error.resourceMetadataUrl,
    });

    return new SignInNeeded();
  }

  if (error instanceof SignInNeeded) {
    return error;
  }

  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
    return new Error(`It gave no answer for ${timeoutMs / 1000} s, so the request was cancelled.`);
  }

  if (error instanceof ProtocolError && error.message !== STREAM_ENDED) {
    return new Error(headOf(error.message, MAX_ERROR_CHARACTERS));
  }

  if (status === 404 && transport.sessionId) {
    return new SessionExpired('It has forgotten the session.');
  }

  return new ConnectionLost(`${status ? `HTTP ${status}. ` : ''}${describeLoss(transport, error)}`);
}

/** The next thing to try, where the refusal shows a server of an older or newer protocol. */
function nextProtocol(
  { target }: ConnectOptions,
  protocol: ProtocolChoice,
  error: unknown,
): ProtocolChoice | undefined {
  if (protocol.sse || protocol.mode === 'auto') {
    return undefined;
  }

  if (NEWER_PROTOCOL_ONLY.test(`${Object(error).code} ${messageOf(error)}`)) {
    return { ...protocol, mode: 'auto' };
  }

  const isRefused = error instanceof SdkHttpError && NOT_STREAMABLE.includes(error.status);

  return isRefused && target.kind === 'web' && !target.transport ? { ...protocol, sse: true } : undefined;
}

async function connectWith(protocol: ProtocolChoice, setup: ConnectOptions): Promise<McpConnection> {
  const { target, tokens, signal } = setup;
  const client = createClient(setup, protocol);
  const transport =
    target.kind === 'program'
      ? new ProgramTransport(target, setup)
      : webTransport({ target, tokens, env: setup.env, signal, sse: protocol.sse });
  const connection: McpConnection = {
    client,
    explain: (error, timeoutMs) => explain(setup, transport, error, timeoutMs),
    close: () => transport.close().catch(() => {}),
  };
  const options = { signal, timeout: CONNECT_TIMEOUT_MS };
  let isTimedOut = true;

  signal.throwIfAborted();

  try {
    // The older SSE transport waits for its first event with no limit of its own.
    const opening = client
      .connect(transport, options)
      .then(() => readListing(client, setup, options))
      .finally(() => {
        isTimedOut = false;
      });

    await waitAtMost(opening, CONNECT_TIMEOUT_MS, signal);

    if (isTimedOut) {
      throw new SdkError(SdkErrorCode.RequestTimeout, 'Timed out');
    }

    await opening;
  } catch (error) {
    const failure = connection.explain(error, CONNECT_TIMEOUT_MS);
    const next = nextProtocol(setup, protocol, error);

    await connection.close();

    if (!next) {
      throw failure;
    }

    return connectWith(next, setup);
  }

  client.onclose = (): void =>
    setup.onLost(connection, new Error(describeLoss(transport, 'the server closed it.')));
  client.onerror = (error): void => {
    // An SSE stream that comes back by itself is a new session, which knows nothing of this one.
    if (error instanceof SseError) {
      void connection.close();
    }
  };

  return connection;
}

/** Resolves once the server's lists have been passed to `onListing`. */
export function openConnection(setup: ConnectOptions): Promise<McpConnection> {
  const { target } = setup;

  return connectWith({ mode: 'legacy', sse: target.kind === 'web' && target.transport === 'sse' }, setup);
}
