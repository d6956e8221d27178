/** The last message of a pairing. It holds no key, so it can wait for the relay after the keys are erased. */
import { Cipher, randomIdentifier, tokenOf } from './crypto.ts';
import type { Pairing } from './pairing.ts';
import { call, keepConnected, openSocket, type SocketOptions } from './socket.ts';
import type { Credentials, Envelope, Role } from './wire.ts';

export interface Farewell {
  relayUrl: string;
  credentials: Credentials;
  envelope: Envelope;
}

export async function farewellOf({ id, relayUrl, secret }: Pairing, role: Role): Promise<Farewell> {
  const header = { stream: randomIdentifier(), counter: 1 };

  return {
    relayUrl,
    credentials: { pairingId: id, role, token: await tokenOf(secret, role) },
    envelope: await new Cipher(secret, role).seal(header, { type: 'unpair' }),
  };
}

/** Tries until the relay has it or does not know the pairing, and resolves to false if `signal` aborts first. */
export function deliverFarewell(
  { relayUrl, credentials, envelope }: Farewell,
  signal: AbortSignal,
  options?: SocketOptions,
): Promise<boolean> {
  return new Promise((resolve) => {
    if (signal.aborted) {
      return resolve(false);
    }

    const socket = openSocket(relayUrl, options, credentials);
    const hangUp = keepConnected(socket, () => end(true));

    function end(isDelivered: boolean): void {
      hangUp();
      resolve(isDelivered);
    }

    signal.addEventListener('abort', () => end(false), { once: true });
    socket.on('connect', () =>
      call(socket, 'unpair', envelope).then(
        () => end(true),
        () => socket.io.engine?.close(),
      ),
    );
  });
}
