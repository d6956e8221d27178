/** What a phone keeps. The page and the service worker share it, and each record has one kind of writer. */
import type { Pairing } from './pairing.ts';

/** Values are plain JSON data. */
export interface PhoneStorage {
  /** Undefined for a key that is not there. */
  get(key: string): Promise<unknown>;
  set(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<void>;
  keys(): Promise<string[]>;
}

export function keyOf(
  record: 'pairing' | 'feed' | 'pushes' | 'unsent' | 'farewell',
  pairingId: string,
): string {
  return `${record}:${pairingId}`;
}

export async function readPairing(storage: PhoneStorage, pairingId: string): Promise<Pairing | undefined> {
  return (await storage.get(keyOf('pairing', pairingId))) as Pairing | undefined;
}

/** One for each machine. */
export async function listPairings(storage: PhoneStorage): Promise<Pairing[]> {
  const keys = (await storage.keys()).filter((key) => key.startsWith(keyOf('pairing', '')));

  return (await Promise.all(keys.map((key) => storage.get(key)))) as Pairing[];
}

export async function savePairing(storage: PhoneStorage, pairing: Pairing): Promise<Pairing> {
  await storage.set(keyOf('pairing', pairing.id), pairing);

  return pairing;
}

export async function erasePairing(storage: PhoneStorage, pairingId: string): Promise<void> {
  for (const key of (await storage.keys()).filter((each) => each.split(':')[1] === pairingId)) {
    await storage.delete(key);
  }
}
