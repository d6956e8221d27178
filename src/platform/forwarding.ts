/** What a proxy of ours does with a request that it has admitted: passes it on, through the user's own proxy. */
import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import type { Environment } from '../protocol/host.ts';
import { pinnedTo } from './http.ts';
import { proxyFor } from './proxy.ts';

export const TUNNEL_OPEN = 'HTTP/1.1 200 Connection Established\r\n\r\n';

export interface Destination {
  url: URL;
  env: Environment;
  /** Where to connect, in place of a look-up. */
  addresses?: LookupAddress[];
}

function requestThrough(
  { protocol, origin, username, password }: URL,
  path: string,
  { method, headers }: { method?: string; headers: http.OutgoingHttpHeaders },
): http.ClientRequest {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');

  return (protocol === 'https:' ? https : http).request(origin, {
    method,
    path,
    agent: false,
    headers: username ? { ...headers, 'proxy-authorization': `Basic ${login}` } : headers,
  });
}

/** Resolves once the answer has begun. */
export async function forwardRequest(
  request: http.IncomingMessage,
  response: http.ServerResponse,
  { url, env, addresses }: Destination,
): Promise<void> {
  const { 'proxy-authorization': _credentials, 'proxy-connection': _hop, ...passed } = request.headers;
  const options = { method: request.method, headers: { ...passed, host: url.host } };
  const upstream = proxyFor(url, env)?.url;
  const lookup = addresses && pinnedTo(addresses);
  const onward = upstream
    ? requestThrough(upstream, url.href, options)
    : (url.protocol === 'https:' ? https : http).request(url, { ...options, agent: false, lookup });

  response.once('close', () => onward.destroy());
  request.pipe(onward.on('error', () => {}));

  const [answer] = await once(onward, 'response');

  // A stream of events may send nothing after its headers.
  response.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
  pipeline(answer, response, () => {});
}

export async function openTunnel({ url, env, addresses }: Destination): Promise<Duplex> {
  const upstream = proxyFor(url, env)?.url;
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));

  if (!upstream) {
    const host = url.hostname.replace(/[[\]]/g, '');
    const socket = connect({ host, port, lookup: addresses && pinnedTo(addresses) });

    await once(socket, 'connect');

    return socket;
  }

  const path = `${url.hostname}:${port}`;
  const request = requestThrough(upstream, path, { method: 'CONNECT', headers: { host: path } });
  const [{ statusCode }, socket, head] = await once(request.end(), 'connect');

  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`The proxy answered ${statusCode}`);
  }

  socket.unshift(head);

  return socket;
}

/** Either side may finish sending and still get its answer. */
export function splice(first: Duplex, second: Duplex): void {
  for (const [from, to] of [
    [first, second],
    [second, first],
  ] as const) {
    from.allowHalfOpen = true;
    from.on('error', () => to.destroy());
    from.on('close', () => from.readableEnded || to.destroy());
    from.pipe(to);

    if (from.destroyed) {
      to.destroy();
    }
  }
}
