/** A phone's socket to the relay: it reconnects, catches up from the queue, and gives each message once, in order. */
import * as z from 'zod/mini';
import { Queue } from '../../platform/queue.ts';
import { Cipher, type Opened, randomIdentifier } from '../crypto.ts';
import { admit, type Ledger } from '../ledger.ts';
import type { MachineMessage, PhoneMessage } from '../messages.ts';
import { Joiner, partsOf } from '../parts.ts';
import { call, keepConnected, type RelaySocket } from '../socket.ts';
import type { Envelope, Queued } from '../wire.ts';

/** The computer has signed it, so only its type is looked at. */
const anything = z.unknown();

/** Stored with what it admitted, so that the counters never run ahead of that. */
export interface Position {
  ledger: Ledger;
  /** The last number taken from the relay's queue. */
  cursor: number;
}

export interface ConnectionUser {
  hear(message: Opened<MachineMessage>): void | Promise<void>;
  /** Some of what these processes sent never came. */
  missed(streams: string[]): void;
  /** After any change of `status` or `online`, and any message. */
  changed(): void;
}

export class Connection {
  /** `connected` once caught up. `unpaired`: the relay does not know the pairing, or it has been ended. */
  status: 'connecting' | 'connected' | 'unpaired' = 'connecting';
  /** The streams of the computer's processes that are connected. */
  online: string[] = [];
  readonly hangUp: () => void;

  private readonly stream = randomIdentifier();
  private readonly incoming: Cipher;
  private readonly outgoing: Cipher;
  private readonly queuedParts = new Joiner();
  private readonly passingParts = new Joiner();
  private readonly sending = new Queue();
  private receiving: Promise<unknown> = Promise.resolve();
  private counter = 0;

  constructor(
    secret: string,
    readonly socket: RelaySocket,
    private readonly position: Position,
    private readonly user: ConnectionUser,
  ) {
    this.incoming = new Cipher(secret, 'machine');
    this.outgoing = new Cipher(secret, 'phone');
    this.hangUp = keepConnected(socket, () => this.inOrder(() => this.setStatus('unpaired')));

    socket.on('connect', () => this.inOrder(() => this.catchUp()));
    socket.on('disconnect', () => this.inOrder(() => this.setStatus('connecting')));
    socket.on('queued', (queued) => this.inOrder(() => this.takeNext(queued)));
    socket.on('sealed', (envelope) => this.inOrder(() => this.takePassing(envelope)));
    socket.on('online', (streams) =>
      this.inOrder(() => {
        this.online = [...streams];
      }),
    );
  }

  /** Resolves to whether the relay could hand it over. One at a time, as one that overtook another would make it a replay. */
  send(to: string, message: PhoneMessage): Promise<boolean> {
    return this.sending.add(async () => {
      for (const part of partsOf(message)) {
        this.counter += 1;

        const envelope = await this.outgoing.seal({ stream: this.stream, counter: this.counter, to }, part);

        if (!(await call(this.socket, 'send', envelope)).delivered) {
          return false;
        }
      }

      return true;
    });
  }

  /** Resolves when the step has run, after all that has arrived. */
  inOrder(step: () => void | Promise<void>): Promise<unknown> {
    // After a failed step, a new connection catches up from the last message that was taken.
    this.receiving = this.receiving
      .then(step)
      .then(() => this.user.changed())
      .catch(() => this.socket.io.engine?.close());

    return this.receiving;
  }

  setStatus(status: Connection['status']): void {
    this.status = this.status === 'unpaired' ? 'unpaired' : status;
  }

  private async catchUp(): Promise<void> {
    const { position } = this;
    let { queued, latest, online } = await call(this.socket, 'catch_up', position.cursor);

    // The relay has lost the end of its queue, and numbers from an earlier point.
    if (latest < position.cursor) {
      ({ queued, latest, online } = await call(this.socket, 'catch_up', 0));
    }

    // The queue has dropped some, which may be all that a quiet process had sent.
    if (queued.length < latest - position.cursor) {
      this.user.missed(online);
    }

    this.online = [...online];

    for (const { envelope } of queued) {
      await this.take(envelope);
    }

    position.cursor = latest;
    this.setStatus('connected');
  }

  private async takeNext({ sequence, envelope }: Queued): Promise<void> {
    if (sequence > this.position.cursor + 1) {
      await this.catchUp();
    } else if (sequence > this.position.cursor) {
      await this.take(envelope);
      this.position.cursor = sequence;
    }
  }

  private async take(envelope: Envelope): Promise<void> {
    const opened = await this.incoming.open(envelope, anything);
    // What is addressed to the phone was not for the queue, and is counted apart.
    const order = opened && opened.to === undefined && admit(this.position.ledger, opened);

    if (!opened || !order || order === 'replay') {
      return;
    }

    if (order === 'after_gap') {
      this.user.missed([opened.stream]);
    }

    const payload = this.queuedParts.take(opened) as MachineMessage | undefined;

    if (payload) {
      await this.user.hear({ ...opened, payload });
    }
  }

  /** These need no ledger: a batch has its number, a reply names one call, and an ending is final. */
  private async takePassing(envelope: Envelope): Promise<void> {
    const opened = await this.incoming.open(envelope, anything);
    const payload = opened && (this.passingParts.take(opened) as MachineMessage | undefined);

    if (opened && payload && (opened.to !== undefined || payload.type === 'unpair')) {
      await this.user.hear({ ...opened, payload });
    }
  }
}
