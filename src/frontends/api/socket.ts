/** A socket from its upgrade to its close. It gets no engine until it has shown the token. */

import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { tryOr } from '../../platform/fallback.ts';
import { Connection } from './connection.ts';
import { type Gate, UNAUTHORISED } from './gate.ts';
import type { Hub } from './hub.ts';
import { parseRequest } from './requests.ts';
import { Sender } from './sender.ts';

const POLICY_VIOLATION = 1008;

function showsToken(gate: Gate, text: string): boolean {
  const request = tryOr(() => parseRequest(text), undefined);

  return request?.type === 'auth' && gate.accepts(request.token);
}

/** `stream` is the connection under `socket`. */
export function serveSocket(socket: WebSocket, stream: Duplex, gate: Gate, hub: Hub): void {
  const { limits } = hub;
  const sender = new Sender(socket, limits);
  let connection = gate.needsToken ? undefined : new Connection(hub, sender);
  let bytesRead = 0;

  function refuse(message: string): void {
    sender.send({ type: 'error', message });
    socket.close(POLICY_VIOLATION, 'Unauthorized');
  }

  // Timers run before input is read, so a busy server first looks at what has arrived meanwhile.
  const deadline = setTimeout(
    () => setImmediate(() => connection || refuse('Unauthorized: no token was sent in time')),
    limits.authenticationMs,
  );

  stream.on('data', (bytes: Buffer) => {
    bytesRead += bytes.length;

    // Pongs are queued outside `Sender`.
    if (
      connection
        ? socket.bufferedAmount > 2 * limits.unreadBytes
        : bytesRead > limits.bytesBeforeAuthentication
    ) {
      refuse(UNAUTHORISED);
      socket.terminate();
    }
  });

  socket.on('message', (data) => {
    if (!sender.isOpen) {
      return;
    }

    if (connection) {
      connection.receive(data.toString());
    } else if (showsToken(gate, data.toString())) {
      connection = new Connection(hub, sender);
      sender.send({ type: 'auth_success' });
    } else {
      refuse(UNAUTHORISED);
    }
  });

  // A frame that is too large or breaks the protocol closes the socket, with a code that says so.
  socket.on('error', () => {});
  socket.once('close', () => {
    clearTimeout(deadline);
    void connection?.close();
  });
}
