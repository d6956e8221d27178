/** The short-lived socket on which two sides shake hands. */
import { type Cause, RemoteError } from './failures.ts';
import { call, openSocket, type RelaySocket, type SocketOptions } from './socket.ts';
import { CODE_LIFETIME_MS, type Handshake, handshakeSchema } from './wire.ts';

const MAX_WAITING_MESSAGES = 4;

export interface MeetingOptions {
  signal?: AbortSignal;
  socketOptions?: SocketOptions;
}

/** Socket.IO wraps the network's error twice. */
function causeOf(error: Error & { description?: { message?: string } }): string {
  return error.description?.message ?? error.message;
}

export class Meeting {
  readonly socket: RelaySocket;
  private readonly inbox: Handshake[] = [];
  private failure: RemoteError | undefined;
  private wake = (): void => undefined;

  private constructor(relayUrl: string, options?: SocketOptions) {
    this.socket = openSocket(relayUrl, { ...options, reconnection: false });
    this.socket.on('connect', () => this.wake());
    this.socket.on('connect_error', (error) => this.fail('unreachable', causeOf(error)));
    this.socket.on('disconnect', () => this.fail('unreachable'));
    this.socket.on('left', () => this.fail('left'));
    this.socket.on('handshake', (received) => {
      const { data } = handshakeSchema.safeParse(received);

      if (!data || this.inbox.push(data) > MAX_WAITING_MESSAGES) {
        this.fail('mismatch');
      }

      this.wake();
    });
  }

  /** Connects, runs `work` and hangs up. */
  static async hold<Result>(
    relayUrl: string,
    { signal, socketOptions }: MeetingOptions,
    work: (meeting: Meeting) => Promise<Result>,
  ): Promise<Result> {
    const meeting = new Meeting(relayUrl, socketOptions);
    const cancel = (): void => meeting.fail('cancelled');

    signal?.addEventListener('abort', cancel);

    if (signal?.aborted) {
      cancel();
    }

    try {
      await meeting.until(() => meeting.socket.connected);

      return await work(meeting);
    } finally {
      signal?.removeEventListener('abort', cancel);
      meeting.socket.disconnect();
    }
  }

  async send(message: Handshake): Promise<void> {
    this.requireOpen();
    await call(this.socket, 'handshake', message);
  }

  async receive(step: Handshake['step']): Promise<Handshake['value']> {
    await this.until(() => this.inbox.length > 0);

    const message = this.inbox.shift();

    if (message?.step !== step) {
      throw new RemoteError('mismatch');
    }

    return message.value;
  }

  requireOpen(): void {
    if (this.failure) {
      throw this.failure;
    }
  }

  private fail(cause: Cause, detail?: string): void {
    this.failure ??= new RemoteError(cause, detail);
    this.wake();
  }

  private async until(isReady: () => boolean): Promise<void> {
    const timer = setTimeout(() => this.fail('expired_code'), CODE_LIFETIME_MS);

    try {
      while (!isReady()) {
        this.requireOpen();
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
    } finally {
      clearTimeout(timer);
    }
  }
}
