import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';

/** Well above a line, so that a client may write a long one before it reads the last. */
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** Takes no more requests while much of our output is unread. Returns a wait for the reader to catch up. */
export function keepPace(input: Readable, output: Writable): (signal: AbortSignal) => Promise<void> {
  // Every turn under way may wait for the same event.
  output.setMaxListeners(0).on('drain', () => input.resume());
  input.on('data', () => {
    if (output.writableLength > MAX_UNREAD_BYTES) {
      input.pause();
    }
  });

  return async (signal): Promise<void> => {
    if (output.writableNeedDrain) {
      await once(output, 'drain', { signal });
    }
  };
}
