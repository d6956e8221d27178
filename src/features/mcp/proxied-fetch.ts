/** The `fetch` that the SDK is given. Node's own ignores the proxy variables, and gives up on a quiet stream. */
import type { IncomingMessage } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import type { FetchLike } from '@modelcontextprotocol/client';
import { limited, request, UNTRUSTED_CERTIFICATE } from '../../platform/http.ts';
import { proxyFor } from '../../platform/proxy.ts';
import { messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './failures.ts';

const WITHOUT_BODY = [204, 205, 304];

function responseOf(incoming: IncomingMessage): Response {
  const { statusCode: status = 0, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).map(([name, values = []]): [string, string] => [
    name,
    values.join(', '),
  ]);

  // Whoever reads the body learns of its failure, and nobody else needs to.
  incoming.on('error', () => {});

  if (WITHOUT_BODY.includes(status)) {
    incoming.resume();

    return new Response(null, { status, headers });
  }

  const body = ReadableStream.from(limited(incoming, MAX_MESSAGE_BYTES, new Error(TOO_LARGE)));

  return new Response(body as BodyInit, { status, headers });
}

/** Like `fetch`, it rejects with a `TypeError`, by which the SDK tells an outage from a refusal. */
function unreachable(url: URL, env: Environment, error: unknown): TypeError {
  const proxy = proxyFor(url, env);
  const route = proxy ? ` through the proxy in ${proxy.variable}` : '';
  const hint = UNTRUSTED_CERTIFICATE.test(systemCodeOf(error) ?? '')
    ? ' For a private CA, set NODE_EXTRA_CA_CERTS.'
    : '';

  return new TypeError(
    `No answer from ${url.host}${route} (${messageOf(error) || systemCodeOf(error)}).${hint}`,
  );
}

/** It follows no redirect: the SDK does so itself, within the origin. `lifetime` ends a request that has no signal. */
export function proxiedFetch(env: Environment, lifetime: AbortSignal): FetchLike {
  return async (address, { method = 'GET', headers, body, signal: own } = {}): Promise<Response> => {
    const url = new URL(address);
    const signal = own ?? lifetime;
    const all = { 'user-agent': 'banana', ...Object.fromEntries(new Headers(headers)) };

    // No pool, since a kept connection that has gone stale looks like a server that died during the call.
    return request({ url, method, headers: all, body: body?.toString() }, { env, signal }).then(
      responseOf,
      (error) => {
        throw signal.aborted ? error : unreachable(url, env, error);
      },
    );
  };
}
