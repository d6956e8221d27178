/** Looks through a log without decoding it: tool results and prompts make up nearly all of its bytes. */
import type { LogEntry } from '../../protocol/log.ts';
import type { Message } from '../../protocol/messages.ts';
import { parseLine } from '../log/log-file.ts';

const NEWLINE = 0x0a;

/** A message goes by its role. */
type Kind = Message['role'] | 'settings' | 'title' | 'rewind';

/** How every line that Banana writes begins, and how each kind goes on. */
const ENTRY_START = Buffer.from('{"type":"');
const MESSAGE_START = Buffer.from('message"');
const KIND_STARTS = Object.entries({
  user: 'message","message":{"role":"user"',
  assistant: 'message","message":{"role":"assistant"',
  tool: 'message","message":{"role":"tool"',
  settings: 'settings"',
  title: 'title"',
  rewind: 'rewind"',
}).map(([kind, start]) => ({ kind: kind as Kind, start: Buffer.from(start) }));

interface LineSpan {
  kind: Kind;
  start: number;
  end: number;
}

/** A native comparison costs more to call than this takes. */
function hasAt(bytes: Buffer, offset: number, part: Buffer): boolean {
  let index = 0;

  while (index < part.length && bytes[offset + index] === part[index]) {
    index += 1;
  }

  return index === part.length;
}

export class LogLines {
  /** Only those of the kinds that a list or a search needs. */
  readonly lines: LineSpan[] = [];

  constructor(private readonly bytes: Buffer) {
    for (let start = 0; start < this.bytes.length; ) {
      const newline = this.bytes.indexOf(NEWLINE, start);
      const end = newline < 0 ? this.bytes.length : newline;
      const kind = this.kindAt(start, end);

      if (kind) {
        this.lines.push({ kind, start, end });
      }

      start = end + 1;
    }
  }

  textAt({ start, end }: Pick<LineSpan, 'start' | 'end'>): string {
    return this.bytes.toString('utf8', start, end).trim();
  }

  /** The last entry of a kind that can be read. */
  last(kind: Kind): LogEntry | undefined {
    let entry: LogEntry | undefined;

    this.lines.findLast((line) => {
      entry = line.kind === kind ? parseLine(this.textAt(line)) : undefined;

      return entry !== undefined;
    });

    return entry;
  }

  private kindAt(start: number, end: number): Kind | undefined {
    const { bytes } = this;
    const typeAt = start + ENTRY_START.length;

    if (end < bytes.length && hasAt(bytes, start, ENTRY_START)) {
      for (const known of KIND_STARTS) {
        if (hasAt(bytes, typeAt, known.start)) {
          return known.kind;
        }
      }

      if (!hasAt(bytes, typeAt, MESSAGE_START)) {
        return undefined;
      }
    }

    // The line was laid out by an editor, or is the last and may be torn.
    const entry = parseLine(this.textAt({ start, end }));
    const name = entry?.type === 'message' ? entry.message.role : entry?.type;

    return KIND_STARTS.find(({ kind }) => kind === name)?.kind;
  }
}
