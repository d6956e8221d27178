/** What a relay remembers. None of it opens a message: it holds hashes of tokens, and sealed envelopes. */
import type { Envelope, Queued, Registration, Role, Subscription } from '../wire.ts';
import { QUEUE_LIFETIME_MS } from './limits.ts';

export interface PushTarget {
  subscription: Subscription;
  /** The contact that push services ask for: the relay's own address, as the phone reached it. */
  subject: string;
}

/** The last message of a pairing, for the side that has yet to hear it. */
export interface Ending {
  by: Role;
  envelope: Envelope;
}

export type StoredPairing = Registration & { ending?: Ending };

export interface Store {
  /** Keeps a short-lived value, unless the key has one. Resolves to whether it did. */
  note(key: string, value: string, lifetimeMs: number): Promise<boolean>;
  readNote(key: string): Promise<string | undefined>;
  /** Adds one, and resolves to the total of the window that the first began. */
  count(key: string, windowMs: number): Promise<number>;

  /** The relay's VAPID keys: `fresh`, unless it has some already. */
  pushKeys(fresh: string): Promise<string>;

  addPairing(registration: Registration): Promise<'added' | 'taken' | 'full'>;
  readPairing(pairingId: string): Promise<StoredPairing | undefined>;
  /** Starts its lifetime afresh. */
  touchPairing(pairingId: string): Promise<void>;
  /** Keeps `ended` in the pairing's place, and drops its queue and its push target. */
  endPairing(ended: StoredPairing): Promise<void>;
  removePairing(pairingId: string): Promise<void>;

  savePushTarget(pairingId: string, target: PushTarget | undefined): Promise<void>;
  readPushTarget(pairingId: string): Promise<PushTarget | undefined>;

  /** Resolves to the message's number, or to undefined when the pairing is gone. */
  enqueue(pairingId: string, envelope: Envelope): Promise<number | undefined>;
  readQueue(pairingId: string): Promise<{ queued: StoredMessage[]; latest: number }>;

  close(): Promise<void>;
}

export interface StoredMessage extends Queued {
  at: number;
}

export function isFresh({ at }: StoredMessage): boolean {
  return Date.now() - at < QUEUE_LIFETIME_MS;
}
