/**
 * The one HTTP client: `request` sends, through the user's proxy, and the rest reads answers within limits.
 * A model's first request loads this file, so it is built on Node's own modules.
 */
import type { LookupAddress } from 'node:dns';
import type { Agent, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { LookupFunction } from 'node:net';
import { BananaError, messageOf, systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';
import { oneLine } from './one-line.ts';
import { agentFor, httpModuleFor, proxyFor } from './proxy.ts';

const MEGABYTE = 1_000_000;

const IDLE_SOCKET_MS = 60_000;
const WEB_USER_AGENT = 'Mozilla/5.0 (compatible; Banana)';
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

const DECOMPRESSORS = new Map<string, 'createUnzip' | 'createBrotliDecompress'>([
  ['gzip', 'createUnzip'],
  ['x-gzip', 'createUnzip'],
  ['deflate', 'createUnzip'],
  ['br', 'createBrotliDecompress'],
]);

export const UNTRUSTED_CERTIFICATE = /CERT|SIGNATURE/;
export const WRONG_PROTOCOL = /^(EPROTO|ERR_SSL_WRONG|HPE_)/;

const CAUSES: readonly [RegExp, string][] = [
  [/^ECONNREFUSED/, 'nothing is listening there. Is the server running?'],
  [/^(ENOTFOUND|EAI_AGAIN)/, 'the name was not found. Check its spelling and the network.'],
  [UNTRUSTED_CERTIFICATE, 'its certificate is not trusted. A private authority goes in NODE_EXTRA_CA_CERTS.'],
  [WRONG_PROTOCOL, 'it did not answer in this protocol. Check the port, and http or https.'],
];

export interface HttpRequest {
  url: URL;
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Buffer;
  /** Where to connect, in place of a look-up. Not with `pool`, whose connections may lead to other addresses. */
  addresses?: LookupAddress[];
  /** Without one, the request has a connection to itself. */
  pool?: ConnectionPool;
  /** How long the server may send nothing, before or during its answer. */
  silenceMs?: number;
  /** By default, `silenceMs`. */
  connectMs?: number;
  /** The error for a proxy that refuses a tunnel. Without it, the proxy's answer is the response. */
  proxyRefusal?(status: number): Error;
}

export interface HttpContext {
  /** For the proxy variables. */
  env: Environment;
  signal: AbortSignal;
}

/** The server sent nothing for `silenceMs`. */
export class SilenceError extends Error {}

/** A limit of size or time was passed, so trying again would not help. */
export class LimitError extends Error {}

export function isHttp(url: URL | null): url is URL {
  return url?.protocol === 'http:' || url?.protocol === 'https:';
}

/** Runs `work` with a signal that also aborts after `seconds`. `subject` starts the message for that. */
export async function withTimeLimit<Result>(
  subject: string,
  seconds: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const limit = new AbortController();
  const error = new LimitError(`${subject} did not finish within the limit of ${seconds} seconds.`);
  const timer = setTimeout(() => limit.abort(error), seconds * 1000);

  try {
    outer.throwIfAborted();

    return await work(AbortSignal.any([outer, limit.signal]));
  } catch (cause) {
    limit.signal.throwIfAborted();

    throw outer.aborted ? new Error('Stopped: the user interrupted the turn.') : cause;
  } finally {
    clearTimeout(timer);
  }
}

export function unreachable(url: URL, env: Environment, error: unknown): Error {
  const proxy = proxyFor(url, env);
  const route = proxy ? ` through the proxy ${proxy.url.host} of ${proxy.variable}` : '';
  const code = systemCodeOf(error) ?? oneLine(messageOf(error));
  const cause = CAUSES.find(([pattern]) => pattern.test(code))?.[1];

  return new Error(`Could not reach ${url.host}${route} (${code})${cause ? `: ${cause}` : '.'}`);
}

export function pinnedTo(addresses: LookupAddress[]): LookupFunction {
  return (_name, { all }, done): void =>
    process.nextTick(() => done(null, all ? addresses : (addresses[0]?.address ?? ''), addresses[0]?.family));
}

/** The connections to one server. */
export class ConnectionPool {
  #agent: Agent | undefined;
  #tunnels = new AbortController();

  constructor(private readonly keepAlive: boolean) {}

  async agentFor(url: URL, env: Environment): Promise<Agent> {
    const { keepAlive } = this;
    const direct = keepAlive ? { keepAlive, timeout: IDLE_SOCKET_MS } : {};

    this.#agent ??= await agentFor(url, env, { keepAlive, signal: this.#tunnels.signal }, direct);

    return this.#agent;
  }

  /** Until the proxy has answered, a request has no socket, and only this closes its connection. */
  closeTunnels(): void {
    this.#tunnels.abort();
    this.#tunnels = new AbortController();
    this.#agent = undefined;
  }
}

/** Follows no redirect, and rejects with the network's own error. The caller reads the response or destroys it. */
export async function request(options: HttpRequest, context: HttpContext): Promise<IncomingMessage> {
  const { url, method, headers, body, addresses, proxyRefusal, silenceMs, connectMs = silenceMs } = options;
  const { env, signal } = context;
  const pool = options.pool ?? new ConnectionPool(false);
  const agent = await pool.agentFor(url, env);

  signal.throwIfAborted();

  return new Promise((resolve, reject) => {
    const lookup = addresses && pinnedTo(addresses);
    const outgoing = httpModuleFor(url).request(url, { agent, method, headers, lookup });
    let awaitsTunnel = proxyFor(url, env) !== undefined;
    let response: IncomingMessage | undefined;

    function fail(error: Error): void {
      reject(error);
      (response ?? outgoing).destroy(error);
    }

    function giveUp(error: Error): void {
      fail(error);

      if (awaitsTunnel) {
        stopWatching();
        pool.closeTunnels();
      }
    }

    function stopWatching(): void {
      clearTimeout(deadline);
      signal.removeEventListener('abort', abort);
    }

    const abort = (): void => giveUp(signal.reason);
    const checkConnected = (): void => {
      if (awaitsTunnel || outgoing.socket?.connecting) {
        giveUp(new Error('timed out'));
      }
    };
    // Timers run before input is read, so a process that was busy first looks at what has arrived meanwhile.
    const deadline = connectMs ? setTimeout(() => setImmediate(checkConnected), connectMs) : undefined;

    signal.addEventListener('abort', abort);
    outgoing.once('close', stopWatching);
    outgoing.once('socket', () => {
      awaitsTunnel = false;
    });
    outgoing.once('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
      if (statusCode !== 200 && proxyRefusal) {
        fail(proxyRefusal(statusCode));
      }
    });
    outgoing.once('response', (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    outgoing.on('error', (error) => {
      // The server closed an idle connection just as it was taken up again.
      if (!response && outgoing.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(systemCodeOf(error) ?? '')) {
        resolve(request(options, context));
      } else {
        reject(error);
      }
    });

    if (silenceMs) {
      // This takes effect once the socket has connected.
      outgoing.setTimeout(silenceMs, () => fail(new SilenceError('timed out')));
    }

    outgoing.end(body);
  });
}

/** A `request` as a browser would make it, with errors that a model or a user can act on. */
export function requestPage(options: HttpRequest, context: HttpContext): Promise<IncomingMessage> {
  const headers = {
    'user-agent': WEB_USER_AGENT,
    ...options.headers,
    'accept-encoding': 'gzip, deflate, br',
  };
  const proxyRefusal = (status: number): Error => new Error(`the proxy answered ${status}`);

  return request({ ...options, headers, proxyRefusal }, context).catch((error: unknown) => {
    throw error instanceof BananaError ? error : unreachable(options.url, context.env, error);
  });
}

/** Where a response sends its reader, if it is a redirect. */
export function redirectOf({ statusCode = 0, headers }: IncomingMessage, from: URL): URL | undefined {
  if (!REDIRECT_STATUSES.includes(statusCode) || !headers.location) {
    return undefined;
  }

  // Node reads headers as Latin-1, and servers write UTF-8 there.
  const target = URL.parse(Buffer.from(headers.location, 'latin1').toString(), from.href);

  if (!isHttp(target)) {
    throw new Error(`${from.host} redirects to "${oneLine(headers.location)}", which is not an HTTP(S) URL.`);
  }

  return target;
}

export function statusOf({ statusCode, statusMessage = '' }: IncomingMessage): string {
  return oneLine(`${statusCode} ${statusMessage}`);
}

export function isSuccess({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}

/** Passes chunks on, and throws `tooLarge` once their lengths add up to more than `limit`. */
export async function* limited<Chunk extends Buffer | string>(
  chunks: AsyncIterable<Chunk>,
  limit: number,
  tooLarge: Error,
): AsyncGenerator<Chunk> {
  let length = 0;

  for await (const chunk of chunks) {
    length += chunk.length;

    if (length > limit) {
      throw tooLarge;
    }

    yield chunk;
  }
}

/** The body as it arrives, decompressed. The limit counts decompressed bytes, so a bomb meets it too. */
export async function* chunksOf(
  response: IncomingMessage,
  url: URL,
  megabytes: number,
): AsyncGenerator<Buffer> {
  const decompress = DECOMPRESSORS.get(response.headers['content-encoding']?.toLowerCase() ?? '');
  const { pipeline } = process.getBuiltinModule('node:stream');
  const zlib = process.getBuiltinModule('node:zlib');
  const body: AsyncIterable<Buffer> = decompress
    ? pipeline(response, zlib[decompress](), () => {})
    : response;
  const tooLarge = new LimitError(`The answer from ${url.host} is over the limit of ${megabytes} MB.`);

  try {
    if (Number(response.headers['content-length']) > megabytes * MEGABYTE) {
      throw tooLarge;
    }

    yield* limited(body, megabytes * MEGABYTE, tooLarge);
  } catch (error) {
    throw error === tooLarge
      ? error
      : new Error(`The answer from ${url.host} broke off or is damaged (${messageOf(error)}).`);
  } finally {
    response.destroy();
  }
}

export async function readBody(response: IncomingMessage, url: URL, megabytes: number): Promise<Buffer> {
  const { Readable } = process.getBuiltinModule('node:stream');

  return Buffer.concat(await Readable.from(chunksOf(response, url, megabytes)).toArray());
}
