/** Looks through a log without decoding it: tool results and prompts make up nearly all of its bytes. */
import { readFileSync } from 'node:fs';
import type { LogEntry } from '../../protocol/log.ts';
import { parseLine } from '../recovery.ts';

const NEWLINE = 0x0a;
/** How every line that Banana writes begins. */
const LINE_START = /^\{"type":"(\w+)"(?:,"message":\{"role":"(\w+)")?/;
const LINE_START_BYTES = 48;

export interface LogLine {
  type: string;
  /** Of a message. */
  role: string | undefined;
  start: number;
  end: number;
}

export class LogLines {
  readonly lines: LogLine[] = [];
  private readonly bytes: Buffer;

  constructor(path: string) {
    this.bytes = readFileSync(path);

    for (let start = 0; start < this.bytes.length; ) {
      const newline = this.bytes.indexOf(NEWLINE, start);
      const end = newline < 0 ? this.bytes.length : newline;

      this.take(start, end);
      start = end + 1;
    }
  }

  textAt({ start, end }: Pick<LogLine, 'start' | 'end'>): string {
    return this.bytes.toString('utf8', start, end).trim();
  }

  /** The last entry of a type that can be read. */
  last<Type extends LogEntry['type']>(type: Type): Extract<LogEntry, { type: Type }> | undefined {
    const isWanted = (entry?: LogEntry): entry is Extract<LogEntry, { type: Type }> => entry?.type === type;

    for (const line of this.lines.filter((candidate) => candidate.type === type).reverse()) {
      const entry = parseLine(this.textAt(line));

      if (isWanted(entry)) {
        return entry;
      }
    }

    return undefined;
  }

  private take(start: number, end: number): void {
    const head = this.bytes.toString('latin1', start, Math.min(end, start + LINE_START_BYTES));
    const [, type, role] = LINE_START.exec(head) ?? [];

    if (type && (role || type !== 'message') && end < this.bytes.length) {
      this.lines.push({ type, role, start, end });

      return;
    }

    // The line was laid out by an editor, or is the last and may be torn.
    const entry = parseLine(this.textAt({ start, end }));

    if (entry) {
      const readRole = entry.type === 'message' ? entry.message.role : undefined;

      this.lines.push({ type: entry.type, role: readRole, start, end });
    }
  }
}
