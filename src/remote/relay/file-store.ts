/** The embedded store: a folder, for one relay at a time. Codes and counts are kept in memory. */

import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { tryJson } from '../../platform/fallback.ts';
import { readIfPresent } from '../../platform/files.ts';
import type { Envelope, Registration } from '../wire.ts';
import { MAX_PAIRINGS, PAIRING_LIFETIME_MS } from './limits.ts';
import { QueueFile, writeWhole } from './queue-file.ts';
import type { PushTarget, Store, StoredMessage, StoredPairing } from './store.ts';

const SWEEP_INTERVAL_MS = 15 * 60_000;
const MAX_NOTES = 200_000;

const FILES = { pairing: '.pairing.json', push: '.push.json', queue: '.queue.jsonl' };

export class FileStore implements Store {
  private readonly notes = new Map<string, { value: string; until: number }>();
  private readonly pairings: Set<string>;
  private readonly queues = new Map<string, QueueFile>();
  private readonly sweeper: NodeJS.Timeout;

  constructor(
    private readonly directory: string,
    report: (error: unknown) => void,
  ) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });

    const names = readdirSync(directory).filter((name) => name.endsWith(FILES.pairing));

    this.pairings = new Set(names.map((name) => basename(name, FILES.pairing)));
    this.sweeper = setInterval(() => this.sweep().catch(report), SWEEP_INTERVAL_MS).unref();
  }

  async note(key: string, value: string, lifetimeMs: number): Promise<boolean> {
    if (this.liveNote(key)) {
      return false;
    }

    this.addNote(key, value, lifetimeMs);

    return true;
  }

  async readNote(key: string): Promise<string | undefined> {
    return this.liveNote(key)?.value;
  }

  async count(key: string, windowMs: number): Promise<number> {
    const note = this.liveNote(key) ?? this.addNote(key, '0', windowMs);

    note.value = `${Number(note.value) + 1}`;

    return Number(note.value);
  }

  async pushKeys(fresh: string): Promise<string> {
    const path = join(this.directory, 'vapid.json');
    const saved = readIfPresent(path);

    if (saved === undefined) {
      writeWhole(path, fresh);
    }

    return saved ?? fresh;
  }

  async addPairing(registration: Registration): Promise<'added' | 'taken' | 'full'> {
    if (this.pairings.has(registration.pairingId)) {
      return 'taken';
    }

    if (this.pairings.size >= MAX_PAIRINGS) {
      return 'full';
    }

    writeWhole(this.pathOf(registration.pairingId, 'pairing'), JSON.stringify(registration));
    this.pairings.add(registration.pairingId);

    return 'added';
  }

  async readPairing(pairingId: string): Promise<StoredPairing | undefined> {
    return tryJson(readIfPresent(this.pathOf(pairingId, 'pairing')) ?? '');
  }

  async touchPairing(pairingId: string): Promise<void> {
    utimesSync(this.pathOf(pairingId, 'pairing'), new Date(), new Date());
  }

  async endPairing(ended: StoredPairing): Promise<void> {
    const { pairingId } = ended;

    writeWhole(this.pathOf(pairingId, 'pairing'), JSON.stringify(ended));
    this.queues.delete(pairingId);
    rmSync(this.pathOf(pairingId, 'push'), { force: true });
    rmSync(this.pathOf(pairingId, 'queue'), { force: true });
  }

  async removePairing(pairingId: string): Promise<void> {
    this.pairings.delete(pairingId);
    this.queues.delete(pairingId);

    for (const file of ['pairing', 'push', 'queue'] as const) {
      rmSync(this.pathOf(pairingId, file), { force: true });
    }
  }

  async savePushTarget(pairingId: string, target: PushTarget | undefined): Promise<void> {
    if (target && this.pairings.has(pairingId)) {
      writeWhole(this.pathOf(pairingId, 'push'), JSON.stringify(target));
    } else {
      rmSync(this.pathOf(pairingId, 'push'), { force: true });
    }
  }

  async readPushTarget(pairingId: string): Promise<PushTarget | undefined> {
    return tryJson(readIfPresent(this.pathOf(pairingId, 'push')) ?? '');
  }

  async enqueue(pairingId: string, envelope: Envelope): Promise<number | undefined> {
    return this.queueOf(pairingId)?.append(envelope);
  }

  async readQueue(pairingId: string): Promise<{ queued: StoredMessage[]; latest: number }> {
    return this.queueOf(pairingId)?.read() ?? { queued: [], latest: 0 };
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
  }

  /** The id has passed its schema, so it is safe in a path. */
  private pathOf(pairingId: string, file: keyof typeof FILES): string {
    return join(this.directory, pairingId + FILES[file]);
  }

  private queueOf(pairingId: string): QueueFile | undefined {
    if (this.pairings.has(pairingId) && !this.queues.has(pairingId)) {
      this.queues.set(pairingId, new QueueFile(this.pathOf(pairingId, 'queue')));
    }

    return this.queues.get(pairingId);
  }

  private liveNote(key: string): { value: string } | undefined {
    const note = this.notes.get(key);

    return note && note.until > Date.now() ? note : undefined;
  }

  private addNote(key: string, value: string, lifetimeMs: number): { value: string } {
    const note = { value, until: Date.now() + lifetimeMs };

    if (this.notes.size >= MAX_NOTES) {
      throw new Error('Too many codes and counts are held.');
    }

    this.notes.set(key, note);

    return note;
  }

  private async sweep(): Promise<void> {
    for (const key of this.notes.keys()) {
      if (!this.liveNote(key)) {
        this.notes.delete(key);
      }
    }

    for (const pairingId of this.pairings) {
      const touchedAt = statSync(this.pathOf(pairingId, 'pairing'), { throwIfNoEntry: false })?.mtimeMs ?? 0;

      if (Date.now() - touchedAt > PAIRING_LIFETIME_MS) {
        await this.removePairing(pairingId);
      } else {
        this.queueOf(pairingId)?.trim();
      }

      await setImmediate();
    }
  }
}
