/** How a phone begins a pairing, and how the word that it has ended one gets through. */
import { deliverFarewell, type Farewell } from '../farewell.ts';
import { type CodeDisplay, claimLink, offerCode, type Pairing, type PairingOptions } from '../pairing.ts';
import { keyOf, type PhoneStorage, savePairing } from '../phone-storage.ts';
import type { SocketOptions } from '../socket.ts';

/** Rejects with a `RemoteError` whose message can be shown. */
export async function pairByCode(
  storage: PhoneStorage,
  relayUrl: string,
  options: PairingOptions & CodeDisplay,
): Promise<Pairing> {
  return savePairing(storage, await offerCode(relayUrl, options));
}

/** `link` is the whole URL from the QR code, which `parseLink` recognises. */
export async function pairByLink(
  storage: PhoneStorage,
  link: string,
  options: PairingOptions,
): Promise<Pairing> {
  return savePairing(storage, await claimLink(link, options));
}

/** Tells the computers that were unpaired while the relay was away. Resolves to whether all are told. */
export async function deliverFarewells(
  storage: PhoneStorage,
  signal: AbortSignal,
  options?: SocketOptions,
): Promise<boolean> {
  const keys = (await storage.keys()).filter((key) => key.startsWith(keyOf('farewell', '')));

  async function deliver(key: string): Promise<boolean> {
    const farewell = (await storage.get(key)) as Farewell | undefined;
    const isDelivered = !farewell || (await deliverFarewell(farewell, signal, options));

    if (isDelivered) {
      await storage.delete(key);
    }

    return isDelivered;
  }

  return (await Promise.all(keys.map(deliver))).every(Boolean);
}
