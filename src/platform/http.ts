/** One HTTP request to any server, through the user's proxy, with errors that a model or a user can act on. */
import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { LookupFunction } from 'node:net';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { messageOf, systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';
import { oneLine } from './one-line.ts';
import { agentFor, proxyFor } from './proxy.ts';

const MEGABYTE = 1_000_000;

const USER_AGENT = 'Mozilla/5.0 (compatible; Banana)';
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

const CAUSES: readonly [RegExp, string][] = [
  [/^ECONNREFUSED/, 'nothing is listening there. Is the server running?'],
  [/^(ENOTFOUND|EAI_AGAIN)/, 'the name was not found. Check its spelling and the network.'],
  [/CERT|SIGNATURE/, 'its certificate is not trusted. A private authority goes in NODE_EXTRA_CA_CERTS.'],
  [/^(EPROTO|ERR_SSL_WRONG|HPE_)/, 'it did not answer in this protocol. Check the port, and http or https.'],
];

export interface Request {
  url: URL;
  method?: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
  /** Where to connect, in place of a look-up. */
  addresses?: LookupAddress[];
}

export interface Line {
  env: Environment;
  signal: AbortSignal;
}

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

function pinnedTo(addresses: LookupAddress[]): LookupFunction {
  return (_name, { all }, done): void =>
    process.nextTick(() => done(null, all ? addresses : (addresses[0]?.address ?? ''), addresses[0]?.family));
}

/** Follows no redirect. The caller reads the response to its end, or destroys it. */
export async function send(request: Request, { env, signal }: Line): Promise<IncomingMessage> {
  const { url, method, headers, body, addresses } = request;
  const http = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const outgoing = http.request(url, {
    // A pooled connection may have been made to an address that this request is not cleared for.
    agent: (await agentFor(url, env, { signal })) ?? false,
    lookup: addresses && pinnedTo(addresses),
    headers: { 'user-agent': USER_AGENT, ...headers, 'accept-encoding': 'gzip, deflate, br' },
    method,
    signal,
  });

  outgoing.on('error', () => {});
  outgoing.once('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
    if (statusCode !== 200) {
      outgoing.destroy(new Error(`the proxy answered ${statusCode}`));
    }
  });

  try {
    const [response] = await once(outgoing.end(body), 'response', { signal });

    return response;
  } catch (error) {
    throw unreachable(url, env, error);
  }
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

/** The body as it arrives, decompressed. The limit counts decompressed bytes, so a bomb meets it too. */
export async function* chunksOf(
  response: IncomingMessage,
  url: URL,
  megabytes: number,
): AsyncGenerator<Buffer> {
  const decompress = DECOMPRESSORS.get(response.headers['content-encoding']?.toLowerCase() ?? '');
  const body: Readable = decompress ? pipeline(response, decompress(), () => {}) : response;
  const tooLarge = new LimitError(`The answer from ${url.host} is over the limit of ${megabytes} MB.`);
  let size = 0;

  try {
    if (Number(response.headers['content-length']) > megabytes * MEGABYTE) {
      throw tooLarge;
    }

    for await (const chunk of body) {
      size += chunk.length;

      if (size > megabytes * MEGABYTE) {
        throw tooLarge;
      }

      yield chunk;
    }
  } catch (error) {
    throw error === tooLarge
      ? error
      : new Error(`The answer from ${url.host} broke off or is damaged (${messageOf(error)}).`);
  } finally {
    response.destroy();
  }
}

export async function readBody(response: IncomingMessage, url: URL, megabytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];

  for await (const chunk of chunksOf(response, url, megabytes)) {
    chunks.push(chunk);
  }

  return Buffer.concat(chunks);
}
