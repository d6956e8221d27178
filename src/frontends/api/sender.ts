/** The sending side of a socket, which keeps what its client has not read within bounds. */
import { EventEmitter, once } from 'node:events';
import type { WebSocket } from 'ws';
import type { Limits } from './limits.ts';
import type { Reply } from './replies.ts';

/** About what Node spends on a queued frame, beyond its bytes. */
const FRAME_OVERHEAD_BYTES = 512;

export class Sender {
  private unreadBytes = 0;
  private readonly pace = new EventEmitter();

  constructor(
    private readonly socket: WebSocket,
    private readonly limits: Limits,
  ) {
    socket.once('close', () => this.pace.emit('caught-up'));
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  get isBehind(): boolean {
    return this.isOpen && this.unreadBytes > this.limits.behindBytes;
  }

  send(reply: Reply): void {
    if (this.unreadBytes > this.limits.unreadBytes) {
      this.socket.terminate();
    }

    if (!this.isOpen) {
      return;
    }

    const text = JSON.stringify(reply);
    const bytes = Buffer.byteLength(text) + FRAME_OVERHEAD_BYTES;

    this.unreadBytes += bytes;
    this.socket.send(text, () => {
      this.unreadBytes -= bytes;

      if (!this.isBehind) {
        this.pace.emit('caught-up');
      }
    });
  }

  /** Also resolves when the socket closes or `signal` aborts. */
  readonly whenRead = async (signal?: AbortSignal): Promise<void> => {
    if (this.isBehind) {
      await once(this.pace, 'caught-up', { signal }).catch(() => {});
    }
  };

  /** A network can lose a connection without telling either end. */
  async isAlive(): Promise<boolean> {
    if (!this.isOpen) {
      return false;
    }

    const patience = new AbortController();
    // Timers run before input is read, so a busy server first looks at what has arrived meanwhile.
    const deadline = setTimeout(() => setImmediate(() => patience.abort()), this.limits.pongMs);

    this.socket.ping();

    try {
      await once(this.socket, 'pong', { signal: patience.signal });

      return true;
    } catch {
      return false;
    } finally {
      clearTimeout(deadline);
    }
  }
}
