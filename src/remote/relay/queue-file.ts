/** One pairing's queue as a JSONL file. Only its size is held in memory. */

import { appendFileSync } from 'node:fs';
import { tryJson } from '../../platform/fallback.ts';
import { readIfPresent, writeAtomically } from '../../platform/files.ts';
import type { Envelope } from '../wire.ts';
import { MAX_QUEUED_BYTES, MAX_QUEUED_MESSAGES } from './limits.ts';
import { isFresh, type StoredMessage } from './store.ts';

/** The file may grow to this many times the queue's limits, so that it is seldom rewritten. */
const SLACK = 1.5;

export function writeWhole(path: string, text: string, flush = true): void {
  writeAtomically(path, text, { flush, temporary: `${path}.tmp` });
}

export class QueueFile {
  private latest = 0;
  private lines = 0;
  private bytes = 0;

  constructor(private readonly path: string) {
    this.trim();
  }

  append(envelope: Envelope): number {
    // The newline comes first, so that a torn line never spoils the next.
    const line = `\n${JSON.stringify({ sequence: this.latest + 1, at: Date.now(), envelope })}`;

    appendFileSync(this.path, line, { mode: 0o600 });
    this.latest += 1;
    this.lines += 1;
    this.bytes += line.length;

    if (this.lines > MAX_QUEUED_MESSAGES * SLACK || this.bytes > MAX_QUEUED_BYTES * SLACK) {
      this.trim();
    }

    return this.latest;
  }

  read(): { queued: StoredMessage[]; latest: number } {
    const queued: StoredMessage[] = [];
    let bytes = 0;

    for (const line of (readIfPresent(this.path) ?? '').split('\n').reverse()) {
      const message = tryJson<StoredMessage>(line);

      bytes += line.length;
      this.latest = Math.max(this.latest, message?.sequence ?? 0);

      if (bytes > MAX_QUEUED_BYTES || queued.length === MAX_QUEUED_MESSAGES) {
        break;
      }

      if (message?.envelope && isFresh(message)) {
        queued.push(message);
      }
    }

    return { queued: queued.reverse(), latest: this.latest };
  }

  /** Drops what is past the limits. An emptied file keeps the last number, so that numbers never repeat. */
  trim(): void {
    const { queued, latest } = this.read();
    const text = (queued.length > 0 ? queued : [{ sequence: latest }])
      .map((line) => JSON.stringify(line))
      .join('\n');

    if (latest > 0) {
      writeWhole(this.path, text, false);
    }

    this.lines = queued.length;
    this.bytes = text.length;
  }
}
