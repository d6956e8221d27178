/** A web server on loopback, which closes when the test ends. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

export type Handler = (response: ServerResponse, request: IncomingMessage) => unknown;

export const serve =
  (type: string, body: string | Buffer, headers: Record<string, string> = {}, status = 200): Handler =>
  (response) =>
    response.writeHead(status, { 'content-type': type, ...headers }).end(body);

export const html = (body: string, status = 200) => serve('text/html', body, {}, status);

export const plain = (body: string) => serve('text/plain', body);

export const redirect = (location: string) => serve('text/plain', '', { location }, 302);

export const fetchUrl = (url: string, offset?: number) => ({ name: 'fetch_url', args: { url, offset } });

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==',
  'base64',
);

/** `routes` are by path. A request in a proxy's form finds its route by path too. */
export async function startSite(routes: Record<string, Handler>) {
  const requests: string[] = [];
  const seen = { connections: 0 };
  const server = createServer((request, response) => {
    const handler =
      routes[new URL(request.url, 'http://site').pathname] ?? html('<h1>No such page</h1>', 404);

    requests.push(request.url);
    handler(response, request);
  });

  function close() {
    server.close();
    server.closeAllConnections();
  }

  server.on('connection', () => {
    seen.connections += 1;
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(close);

  const { port } = server.address() as AddressInfo;

  return { url: `http://127.0.0.1:${port}`, host: `127.0.0.1:${port}`, port, requests, seen, close };
}
