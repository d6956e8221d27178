import { EventEmitter, once } from 'node:events';

/**
 * Bun's stdout and stderr do not say how much a slow reader has left unread, and drop it on exit. This counts it,
 * as Node's do. Returns a wait for all of it to be written.
 */
export function countUnread(stream: NodeJS.WriteStream): () => Promise<void> {
  const write = stream.write;
  const events = new EventEmitter();
  let unreadBytes = 0;
  let isFull = false;

  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const done = rest.find((argument) => typeof argument === 'function');
    const encoding = rest.find((argument) => typeof argument === 'string');
    const bytes = Buffer.byteLength(chunk);

    function onWritten(error?: Error | null): void {
      unreadBytes -= bytes;
      done?.(error);

      if (unreadBytes === 0) {
        events.emit('written');
      }
    }

    unreadBytes += bytes;

    const hasRoom: boolean = Reflect.apply(write, stream, [chunk, encoding, onWritten]);

    isFull ||= !hasRoom;

    return hasRoom;
  };

  stream.on('drain', () => {
    isFull = false;
  });
  Object.defineProperties(stream, {
    writableLength: { get: (): number => unreadBytes },
    writableNeedDrain: { get: (): boolean => isFull && unreadBytes > 0 },
  });

  return async (): Promise<void> => {
    if (unreadBytes > 0) {
      await once(events, 'written');
    }
  };
}
