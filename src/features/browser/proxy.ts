/** The pages' one way to the network, which also carries what cannot be intercepted, such as a WebSocket. */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import {
  type Destination,
  forwardRequest,
  openTunnel,
  splice,
  TUNNEL_OPEN,
} from '../../platform/forwarding.ts';

export interface Router {
  /** Throws unless the browser may connect. A tunnel's URL is `https:`, whatever it will carry. */
  route(url: URL): Promise<Destination>;
  noteFailure(url: URL, error: unknown): void;
}

export interface PageProxy {
  address: string;
  close(): void;
}

export async function startProxy(router: Router): Promise<PageProxy> {
  const server = createServer({ requestTimeout: 0 });
  const clients = new Set<Duplex>();

  /** A failure cuts the connection, since a page would take an error status for its server's. */
  async function pass(
    address: string,
    client: Duplex,
    send: (destination: Destination) => Promise<void>,
  ): Promise<void> {
    const url = URL.parse(address);
    const destination = url && (await router.route(url).catch(() => undefined));

    if (!destination) {
      client.destroy();

      return;
    }

    await send(destination).catch((error: unknown) => {
      if (!client.destroyed) {
        router.noteFailure(destination.url, error);
      }

      client.destroy();
    });
  }

  server.on('connection', (client) => clients.add(client.once('close', () => clients.delete(client))));
  server.on('request', (request, response) => {
    void pass(request.url ?? '', request.socket, (to) => forwardRequest(request, response, to));
  });
  server.on('connect', (request: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on('error', () => {});
    void pass(`https://${request.url}`, client, async (to) => {
      const tunnel = await openTunnel(to);

      client.write(TUNNEL_OPEN);
      tunnel.write(head);
      splice(client, tunnel);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function close(): void {
    server.close();

    for (const client of clients) {
      client.destroy();
    }
  }

  return { address: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}
