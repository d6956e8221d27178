/** The framing of the stdio protocol: one JSON object a line, of bounded size and depth. */
import type { WireEvent } from '../protocol/stdio-wire.ts';

/** With its newline. Go's scanner stops for good at a longer one. */
export const MAX_LINE_BYTES = 4 * 1024 * 1024;
export const MAX_DEPTH = 100;

const NEWLINE = 0x0a;
const START_BYTES = 512;
const CUT_LENGTHS = [256 * 1024, 4096];

/** Never holds more than one line's worth. Of a longer line, `onOverlong` gets the start, once. */
export function lineSplitter(
  onLine: (line: string) => void,
  onOverlong: (start: string) => void,
  maxBytes = MAX_LINE_BYTES,
): (chunk: Buffer) => void {
  const decoder = new TextDecoder();
  let pieces: Buffer[] = [];
  let bytes = 0;

  function take(piece: Buffer): void {
    if (bytes > maxBytes) {
      return;
    }

    pieces.push(piece);
    bytes += piece.length;

    if (bytes > maxBytes) {
      onOverlong(decoder.decode(Buffer.concat(pieces.splice(0), START_BYTES)));
    }
  }

  return (chunk): void => {
    let start = 0;

    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      take(chunk.subarray(start, end));

      const line = decoder.decode(Buffer.concat(pieces));

      pieces = [];
      bytes = 0;
      start = end + 1;

      if (line.trim() !== '') {
        onLine(line);
      }
    }

    take(chunk.subarray(start));
  };
}

/** Parsing takes any depth, but writing the value out again would overflow the stack. */
export function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    (room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1)))
  );
}

/** Undefined for a value that does not fit in a line. */
export function encodeLine(value: object): string | undefined {
  const line = isTooDeep(value) ? undefined : `${JSON.stringify(value)}\n`;

  return line && Buffer.byteLength(line) < MAX_LINE_BYTES ? line : undefined;
}

/** A copy in which each long string is cut, and says so. */
function withStringsCut(value: object, length: number): object {
  const cut = (text: string): string => `${text.slice(0, length)}\n[Cut: it had ${text.length} characters.]`;

  return JSON.parse(
    JSON.stringify(value, (_key, inner) =>
      typeof inner === 'string' && inner.length > length ? cut(inner) : inner,
    ),
  );
}

/** The value itself where it fits in a line, else with its long strings cut, else undefined. */
export function fitted<Value extends object>(value: Value): Value | undefined {
  if (encodeLine(value)) {
    return value;
  }

  for (const length of isTooDeep(value) ? [] : CUT_LENGTHS) {
    const shorter = withStringsCut(value, length);

    if (encodeLine(shorter)) {
      return shorter as Value;
    }
  }

  return undefined;
}

/** An event must arrive, even if a call's arguments cannot come with it. */
export function encodeEvent(event: WireEvent): string {
  const bare = (): WireEvent => ({ ...event, data: { ...Object(event.data), args: undefined } });

  return encodeLine(event) ?? `${JSON.stringify(fitted(event) ?? fitted(bare()) ?? { type: event.type })}\n`;
}
