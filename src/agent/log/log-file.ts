import { appendFileSync, closeSync, fdatasync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { LogEntry } from '../../protocol/log.ts';
import { logEntrySchema } from '../../protocol/log.ts';
import { readText } from './files.ts';

export function encodeEntry(entry: LogEntry, at = new Date().toISOString()): string {
  return `${JSON.stringify({ ...entry, at: 'at' in entry ? entry.at : at })}\n`;
}

/** An append-only file. It is made on the first append, so a chat that nobody used leaves nothing behind. */
export class LogFile {
  private descriptor: number | undefined;

  /** `owed` goes in front of the next entry: the header of a new file, or the end of a torn line. */
  constructor(
    readonly path: string,
    private owed: string,
  ) {}

  /** Synchronous, so that the entry has reached the kernel before the step that depends on it starts. */
  append(entry: LogEntry): void {
    try {
      if (this.descriptor === undefined) {
        mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
        this.descriptor = openSync(this.path, 'a', 0o600);
      }

      appendFileSync(this.descriptor, this.owed + encodeEntry(entry));
      this.owed = '';
    } catch (error) {
      // Part of a line may have been written.
      this.owed = `\n${this.owed.trimStart()}`;

      throw new BananaError('storage', `Cannot save the chat to ${this.path}: ${messageOf(error)}.`);
    }
  }

  /** Guards against power loss. Too slow for every entry, so it is done when a turn ends. */
  flush(): Promise<void> {
    return new Promise((resolve) =>
      this.descriptor === undefined ? resolve() : fdatasync(this.descriptor, () => resolve()),
    );
  }

  close(): void {
    if (this.descriptor !== undefined) {
      closeSync(this.descriptor);
      this.descriptor = undefined;
    }
  }
}

export function parseLine(line: string): LogEntry | undefined {
  return tryOr(() => logEntrySchema.parse(JSON.parse(line)), undefined);
}

/** With the ISO time at which it was written. */
export type TimedEntry = LogEntry & { at: string };

/** Every entry of a log that can be read, whether or not it still counts. */
export function readEntries(path: string): TimedEntry[] {
  return readText(path)
    .split('\n')
    .flatMap((line) => {
      const entry = parseLine(line);

      return entry ? { ...entry, at: String(JSON.parse(line).at) } : [];
    });
}
