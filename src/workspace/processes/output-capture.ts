import { randomBytes } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { prepareScratch } from '../../platform/scratch.ts';
import { messageOf } from '../../protocol/errors.ts';
import { ByteTail } from './byte-tail.ts';
import { headOf, plainText, tailOf } from './plain-text.ts';

const HEAD_CHARACTERS = 8000;
const TAIL_CHARACTERS = 16_000;
/** Well above what is returned, since colours and progress bars shrink a lot when cleaned. */
const HELD_BYTES = 256 * 1024;
const TAIL_BYTES = 64 * 1024;
const SAVED_MEGABYTES = 16;
const SAVED_BYTES = SAVED_MEGABYTES * 1024 * 1024;

/** Collects a command's output in bounded memory. Only output too long to return touches the disk. */
export class OutputCapture {
  /** Where the output is kept, once it is too long to return. */
  savedPath: string | undefined;

  private readonly held: Buffer[] = [];
  private tail: ByteTail | undefined;
  private totalBytes = 0;
  private savedBytes = 0;
  private saveFailure: string | undefined;

  constructor(private readonly directory: string) {}

  add(chunk: Buffer): void {
    if (this.totalBytes < HELD_BYTES) {
      this.held.push(Buffer.from(chunk));
    } else {
      this.tail ??= this.overflow();
      this.tail.add(chunk);
      this.save(chunk);
    }

    this.totalBytes += chunk.length;
  }

  finish(): string {
    const start = plainText(Buffer.concat(this.held).toString()).trimEnd();

    if (!this.tail && start.length <= HEAD_CHARACTERS + TAIL_CHARACTERS) {
      return start;
    }

    const end = plainText((this.tail ?? this.overflow()).take().toString()).trimEnd();
    const gap = `[Middle left out: the output was ${this.totalBytes} bytes. ${this.whereSaved()}]`;

    return [headOf(start, HEAD_CHARACTERS), gap, tailOf(end, TAIL_CHARACTERS)].join('\n');
  }

  private overflow(): ByteTail {
    const tail = new ByteTail(TAIL_BYTES);
    const bytes = Buffer.concat(this.held);

    tail.add(bytes);
    this.save(bytes);

    return tail;
  }

  private save(chunk: Buffer): void {
    if (this.savedBytes >= SAVED_BYTES || this.saveFailure !== undefined) {
      return;
    }

    try {
      if (this.savedPath === undefined) {
        prepareScratch(this.directory);
        this.savedPath = join(this.directory, `output-${randomBytes(6).toString('hex')}.log`);
      }

      appendFileSync(this.savedPath, chunk.subarray(0, SAVED_BYTES - this.savedBytes), { mode: 0o600 });
      this.savedBytes += chunk.length;
    } catch (error) {
      this.saveFailure = messageOf(error);

      // The part that was saved is of no use, and may be what keeps the disk full.
      tryOr(() => this.savedPath && rmSync(this.savedPath, { force: true }), undefined);
      this.savedPath = undefined;
    }
  }

  private whereSaved(): string {
    if (this.saveFailure !== undefined) {
      return `It could not be saved (${this.saveFailure}). To see more, filter it with grep.`;
    }

    const part = this.totalBytes > SAVED_BYTES ? `its first ${SAVED_MEGABYTES} MB` : 'all of it';

    return `Read or search ${part} in ${this.savedPath}`;
  }
}
