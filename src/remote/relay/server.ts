/** Puts the routes and the sockets on one port. */
import { once } from 'node:events';
import http, { type IncomingMessage, type RequestListener } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Server, type ServerOptions } from 'socket.io';
import { ROUTES } from '../wire.ts';
import { allowsPlainHttp } from './callers.ts';
import { type Relay, type RelayServer, refusalOf } from './calls.ts';
import { MAX_CONNECTIONS, MAX_FRAME_BYTES } from './limits.ts';
import { serveMeeting } from './meetings.ts';
import { admitMember, serveMember } from './members.ts';
import { Pusher } from './push.ts';
import { createRoutes, RESPONSE_HEADERS } from './routes.ts';
import type { Store } from './store.ts';

/** Lets every phone and machine reconnect at once after a restart. */
const BACKLOG = 4_096;

export interface RelayOptions {
  host: string;
  port: number;
  tls?: { cert: Buffer; key: Buffer };
  behindProxy: boolean;
  /** Push services that may be called though they are not public. */
  pushOrigins: readonly string[];
  /** The phone app's files. */
  appDirectory: string;
  store: Store;
  adapter?: ServerOptions['adapter'];
  report(error: unknown): void;
}

export interface RunningRelay {
  port: number;
  close(): Promise<void>;
}

export async function startRelay(options: RelayOptions): Promise<RunningRelay> {
  const { tls, store, behindProxy, report, adapter } = options;
  const isSecure = ({ headers, socket }: IncomingMessage): boolean =>
    Boolean(tls) || allowsPlainHttp({ headers, address: socket.remoteAddress ?? '' }, behindProxy);

  const io: RelayServer = new Server({
    path: `/${ROUTES.socket}`,
    transports: ['websocket'],
    serveClient: false,
    maxHttpBufferSize: MAX_FRAME_BYTES,
    allowRequest: (request, decide): void => decide(null, isSecure(request)),
    ...(adapter && { adapter }),
  });
  const pusher = await Pusher.open(store, options.pushOrigins, report);
  const relay: Relay = { io, store, pusher, behindProxy, report };
  const route = getRequestListener(createRoutes(relay, options.appDirectory).fetch, {
    overrideGlobalObjects: false,
  });

  const listener: RequestListener = (request, response) => {
    response.setHeaders(new Map(Object.entries(RESPONSE_HEADERS)));

    if (isSecure(request)) {
      void route(request, response);
    } else {
      response
        .writeHead(403, { 'content-type': 'text/plain' })
        .end('This relay is served over HTTPS only.\n');
    }
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  const connections = new Set<Socket>();

  server.maxConnections = MAX_CONNECTIONS;
  server.on('connection', (connection: Socket) => {
    connections.add(connection.once('close', () => connections.delete(connection)));
  });

  io.use((socket, next) => {
    if (socket.handshake.auth.pairingId === undefined) {
      next();
    } else {
      admitMember(relay, socket).then(
        () => next(),
        (error) => next(new Error(refusalOf(relay, error))),
      );
    }
  });
  io.on('connection', (socket) => {
    const { pairingId } = socket.data;

    return pairingId ? serveMember(relay, socket, pairingId) : serveMeeting(relay, socket);
  });
  io.attach(server);

  await once(server.listen({ port: options.port, host: options.host, backlog: BACKLOG }), 'listening');
  server.on('error', report);

  async function close(): Promise<void> {
    const closed = io.close();

    pusher.close();

    // A phone that is asleep would never finish the closing handshake.
    setImmediate(() => {
      for (const connection of connections) {
        connection.destroy();
      }
    });
    await closed;
  }

  return { port: (server.address() as AddressInfo).port, close };
}
