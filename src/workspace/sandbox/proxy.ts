import * as http from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { forwardRequest, openTunnel, splice, TUNNEL_OPEN } from '../../platform/forwarding.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { isAllowed } from './hosts.ts';
import type { Endpoint } from './private-network.ts';

const MAX_REMEMBERED = 100;
const REFUSED = 'Blocked by the sandbox';

/** The one way out of the sandbox. A host is judged by its name, before any look-up. */
export class AllowListProxy {
  private readonly server = http.createServer({ requestTimeout: 0 });
  private readonly clients = new Set<Socket>();
  private refusals: { address: string | undefined; target: string }[] = [];

  constructor(
    private readonly allowedHosts: readonly string[],
    private readonly env: Environment,
  ) {
    this.server.on('request', (request, response) => {
      this.relay(request, response).catch((error) =>
        response.headersSent ? response.destroy() : response.writeHead(502).end(`${messageOf(error)}\n`),
      );
    });
    this.server.on('connect', (request, client, head) => {
      client.on('error', () => {});
      this.tunnel(request, client, head).catch(() => client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
    });
  }

  accept(client: Socket): void {
    this.clients.add(client.once('close', () => this.clients.delete(client)));
    this.server.emit('connection', client);
  }

  /** What was refused since the last call. `address` is where one command reaches the proxy. */
  takeRefusals(address: string): string[] {
    const own = this.refusals.filter((refusal) => refusal.address === address);

    this.refusals = this.refusals.filter((refusal) => refusal.address !== address);

    return [...new Set(own.map(({ target }) => target))];
  }

  close(): void {
    for (const client of this.clients) {
      client.destroy();
    }
  }

  private admits({ socket }: http.IncomingMessage, { host, port }: Endpoint): boolean {
    if (isAllowed(this.allowedHosts, { host, port })) {
      return true;
    }

    const refusal = { address: socket.localAddress, target: `${host}:${port}` };

    this.refusals = [...this.refusals, refusal].slice(-MAX_REMEMBERED);

    return false;
  }

  private async relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '');
    const isSecure = url.protocol === 'https:';
    const target = { host: url.hostname, port: Number(url.port || (isSecure ? 443 : 80)) };

    if (!this.admits(request, target)) {
      response.writeHead(403, REFUSED).end(`${REFUSED}: ${url.host} is not an allowed host.\n`);

      return;
    }

    await forwardRequest(request, response, { url, env: this.env });
  }

  private async tunnel(request: http.IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const url = new URL(`https://${request.url}`);
    const target = { host: url.hostname, port: Number(url.port || 443) };

    if (!this.admits(request, target)) {
      client.end(`HTTP/1.1 403 ${REFUSED}\r\n\r\n`);

      return;
    }

    const server = await openTunnel({ url, env: this.env });

    client.write(TUNNEL_OPEN);
    server.write(head);
    splice(client, server);
  }
}
