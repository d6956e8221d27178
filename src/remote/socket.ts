/** A socket to the relay, as both sides open it. */
import { io, type ManagerOptions, type Socket } from 'socket.io-client';
import { RemoteError, unwrap } from './failures.ts';
import { type Calls, type Credentials, type RelayEvents, ROUTES } from './wire.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const CALL_TIMEOUT_MS = 20_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

export type RelaySocket = Socket<RelayEvents, Record<string, (...values: unknown[]) => void>>;

/** What only Node can set, such as a proxy's agent. */
export type SocketOptions = Partial<ManagerOptions>;

export function openSocket(relayUrl: string, options: SocketOptions = {}, auth?: Credentials): RelaySocket {
  const { origin, pathname } = new URL(ROUTES.socket, relayUrl);

  // Without long polling, several relays need no sticky sessions.
  return io(origin, {
    path: pathname,
    transports: ['websocket'],
    forceNew: true,
    timeout: CONNECT_TIMEOUT_MS,
    reconnectionDelay: FIRST_RETRY_MS,
    reconnectionDelayMax: LONGEST_RETRY_MS,
    auth,
    ...options,
  });
}

/** Reconnects until the result is called, or the relay says that it does not know the pairing. */
export function keepConnected(socket: RelaySocket, onForgotten: () => void): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;

  // Socket.IO retries a broken link by itself, but not one that the server closed or refused.
  function retry(delayMs: number): void {
    clearTimeout(timer);
    timer = setTimeout(() => socket.connect(), delayMs);
  }

  socket.on('disconnect', (reason) => reason === 'io server disconnect' && retry(FIRST_RETRY_MS));
  socket.on('connect_error', (error) => {
    if (error.message === 'unknown_pairing') {
      onForgotten();
    } else if (!socket.active) {
      retry(LONGEST_RETRY_MS);
    }
  });

  return (): void => {
    clearTimeout(timer);
    socket.off().disconnect();
  };
}

/** Rejects with a `RemoteError`. Nothing is kept to be sent later. */
export async function call<Name extends keyof Calls>(
  socket: RelaySocket,
  name: Name,
  argument: Parameters<Calls[Name]>[0],
): Promise<ReturnType<Calls[Name]>> {
  if (!socket.connected) {
    throw new RemoteError('unreachable');
  }

  return unwrap(
    await (socket as Socket)
      .timeout(CALL_TIMEOUT_MS)
      .emitWithAck(name as string, argument)
      .catch(() => Promise.reject(new RemoteError('unreachable'))),
  );
}
