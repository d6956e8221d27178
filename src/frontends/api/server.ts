/** HTTP and WebSocket on one port. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { getRequestListener } from '@hono/node-server';
import { WebSocketServer } from 'ws';
import type { OpenClient } from '../../protocol/client/options.ts';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import { Gate } from './gate.ts';
import { Hub } from './hub.ts';
import { LIMITS, type Limits } from './limits.ts';
import { createRoutes } from './routes.ts';
import { serveSocket } from './socket.ts';

const GOING_AWAY = 1001;
/** How long a connection may be silent before the kernel asks whether its other end is still there. */
const KEEP_ALIVE_MS = 30_000;

export interface ServerOptions {
  host: string;
  port: number;
  /** Undefined lets everyone in. */
  token: string | undefined;
  version: string;
  print(text: string): void;
  limits?: Partial<Limits>;
}

export interface ApiServer {
  url: string;
  close(): Promise<void>;
}

async function openGate(hub: Hub, { host, token }: ServerOptions): Promise<Gate> {
  const { api = {} } = await (await hub.forHttp.client()).request('settings.read');
  const { allowedHosts = [], allowedOrigins = [] } = api;

  return new Gate({ token, allowedOrigins, allowedHosts: [host, hostname(), ...allowedHosts] });
}

async function listen(hub: Hub, options: ServerOptions): Promise<ApiServer> {
  const { host, port, version } = options;
  const gate = await openGate(hub, options);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: hub.limits.frameBytes });

  // Plugins and the engine share this process, and must keep Node's own `Request` and `Response`.
  const route = getRequestListener(createRoutes(gate, hub, version).fetch, {
    overrideGlobalObjects: false,
    errorHandler: () => Response.json({ error: 'The request is not well formed.' }, { status: 400 }),
  });

  const server = createServer(
    { keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS },
    (request, response) => {
      const error = gate.objectionTo(request.headers);

      if (error) {
        response.writeHead(403, { 'Content-Type': 'application/json' }).end(JSON.stringify({ error }));
      } else {
        void route(request, response);
      }
    },
  );

  server.maxConnections = hub.limits.connections;
  server.on('upgrade', (request, stream, head) => {
    const error = gate.objectionTo(request.headers);

    if (error) {
      const headers = 'HTTP/1.1 403 Forbidden\r\nContent-Type: application/json\r\nConnection: close';

      stream
        .on('error', () => {})
        .end(`${headers}\r\n\r\n${JSON.stringify({ error })}`, () => stream.destroy());
    } else {
      sockets.handleUpgrade(request, stream, head, (socket) => serveSocket(socket, stream, gate, hub));
    }
  });

  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const cause =
      systemCodeOf(error) === 'EADDRINUSE'
        ? 'it is in use. Name another with --api <port>'
        : messageOf(error);

    throw new BananaError('start_failed', `Cannot listen on port ${port} of ${host}: ${cause}.`);
  });
  server.on('error', (error) => hub.print(messageOf(error)));

  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,

    async close(): Promise<void> {
      server.close();
      server.closeAllConnections();

      for (const socket of sockets.clients) {
        socket.close(GOING_AWAY, 'The server is stopping');
      }

      await hub.close();

      for (const socket of sockets.clients) {
        socket.terminate();
      }
    },
  };
}

export async function startServer(openClient: OpenClient, options: ServerOptions): Promise<ApiServer> {
  const hub = new Hub(openClient, { ...LIMITS, ...options.limits }, options.print);

  try {
    return await listen(hub, options);
  } catch (error) {
    await hub.close();

    throw error;
  }
}
