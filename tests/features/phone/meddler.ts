/** A test relay that stands before the real one on loopback, to record, change and make up messages. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server, type Socket } from 'socket.io';
import { io } from 'socket.io-client';
import { onTestFinished } from 'vitest';

/** Returns what the client gets in place of an event's value. Undefined holds it back. */
type Rewrite = (event: string, value: unknown) => unknown;

export async function startMeddler(relayUrl: string, rewrite: Rewrite = (_, value) => value) {
  const http = createServer();
  const server = new Server(http, { transports: ['websocket'] });
  const traffic: { event: string; value: unknown }[] = [];

  server.use((client, next) => {
    const onward = io(relayUrl, { transports: ['websocket'], forceNew: true, auth: client.handshake.auth });

    traffic.push({ event: 'connect', value: client.handshake.auth });
    onward.once('connect', () => next());
    onward.onAny((event, value) => {
      const changed = rewrite(event, value);

      traffic.push({ event, value });

      if (changed !== undefined || value === undefined) {
        client.emit(event, changed);
      }
    });
    client.onAny((event, value, acknowledge) => {
      traffic.push({ event, value });
      onward.emit(event, value, acknowledge);
    });
    client.on('disconnect', () => onward.disconnect());
  });

  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());

  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/`,
    traffic,
    clients: (): Socket[] => [...server.sockets.sockets.values()],
    inject: (event: string, value: unknown) => server.emit(event, value),
    /** The values of one event so far. */
    seen: <Value>(name: string) =>
      traffic.filter(({ event }) => event === name).map(({ value }) => value as Value),
  };
}
