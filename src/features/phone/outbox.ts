/** What a process has yet to hand to the relay. Messages go in order, each until it is acknowledged. */
import { setTimeout } from 'node:timers/promises';
import { Cipher } from '../../remote/crypto.ts';
import { RemoteError } from '../../remote/failures.ts';
import type { MachinePayload, PushPayload } from '../../remote/payloads.ts';
import { type Envelope, MAX_PUSHED_LENGTH, type Publication } from '../../remote/wire.ts';
import { excerptOf } from './disclosure.ts';

const MAX_WAITING_MESSAGES = 500;
const MAX_WAITING_CHARACTERS = 8_000_000;
const RETRY_MS = 1_000;
/** For each field of a request too large to push whole. The first that fits is used. */
const PUSHED_EXCERPT_CHARACTERS = [240, 40];

interface Waiting {
  /** Given on arrival, so that the phone can tell when some were dropped. */
  counter: number;
  payload: MachinePayload;
  size: number;
  push?: PushPayload;
  wasTried?: true;
}

export interface Carrier {
  isReady(): boolean;
  publish(publication: Publication): Promise<unknown>;
}

export class Outbox {
  private readonly waiting: Waiting[] = [];
  private readonly cipher: Cipher;
  private readonly pushCipher: Cipher;
  private counter = 0;
  private size = 0;
  private draining: Promise<void> | undefined;

  constructor(
    secret: string,
    private readonly stream: string,
    private readonly carrier: Carrier,
  ) {
    this.cipher = new Cipher(secret, 'machine');
    this.pushCipher = new Cipher(secret, 'push');
  }

  /** With `notifies`, a request or its closing also goes as a push. */
  add(payload: MachinePayload, notifies = false): void {
    const size = JSON.stringify(payload).length;

    this.counter += 1;
    this.size += size;
    this.waiting.push({
      counter: this.counter,
      payload,
      size,
      push: notifies ? this.pushFor(payload) : undefined,
    });

    while (this.waiting.length > MAX_WAITING_MESSAGES || this.size > MAX_WAITING_CHARACTERS) {
      this.dropOldest();
    }

    void this.drain();
  }

  /** Seals a last message, ahead of any that wait. */
  sealFarewell(): Promise<Envelope> {
    this.counter += 1;

    return this.cipher.seal({ stream: this.stream, counter: this.counter }, { type: 'unpair' });
  }

  /** Resolves when nothing waits, or the relay is out of reach. */
  drain(): Promise<void> {
    if (!this.draining && this.waiting.length > 0 && this.carrier.isReady()) {
      this.draining = this.sendOldest().then(() => {
        this.draining = undefined;
        void this.drain();
      });
    }

    return this.draining?.then(() => this.draining && this.drain()) ?? Promise.resolve();
  }

  /** A request that closed before it left needs no notification, and so no closing of one. */
  private pushFor(payload: MachinePayload): PushPayload | undefined {
    if (payload.type !== 'closed') {
      return payload.type === 'request' ? payload : undefined;
    }

    const unsent = this.waiting.find(
      ({ push }) => push?.type === 'request' && push.request.id === payload.requestId,
    );

    if (unsent) {
      unsent.push = undefined;
    }

    return unsent && !unsent.wasTried ? undefined : payload;
  }

  private dropOldest(): void {
    this.size -= this.waiting.shift()?.size ?? 0;
  }

  private async sendOldest(): Promise<void> {
    const [next] = this.waiting;

    if (!next) {
      return;
    }

    next.wasTried = true;

    try {
      const envelope = await this.cipher.seal({ stream: this.stream, counter: next.counter }, next.payload);

      await this.carrier.publish({ envelope, push: next.push && (await this.sealPush(next.push)) });
    } catch (error) {
      // What the relay cannot read now it never will. A repeat of the rest is dropped by its counter.
      if (!(error instanceof RemoteError && error.reason === 'malformed')) {
        return this.carrier.isReady() ? setTimeout(RETRY_MS, undefined, { ref: false }) : undefined;
      }
    }

    if (this.waiting[0] === next) {
      this.dropOldest();
    }
  }

  private async sealPush(payload: PushPayload): Promise<Envelope | undefined> {
    if (payload.type !== 'request') {
      const [stream, counter] = payload.type === 'closed' ? [payload.requestId, 2] : [payload.id, 1];

      return this.pushCipher.seal({ stream, counter }, payload);
    }

    const excerpts = PUSHED_EXCERPT_CHARACTERS.map((characters) => excerptOf(payload.request, characters));

    for (const request of [payload.request, ...excerpts]) {
      const envelope = await this.pushCipher.seal(
        { stream: request.id, counter: 1 },
        { type: 'request', request },
      );

      if (envelope.data.length <= MAX_PUSHED_LENGTH) {
        return envelope;
      }
    }

    return undefined;
  }
}
