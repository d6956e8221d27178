/** What a process has yet to hand to the relay. Messages go in order, each until it is acknowledged. */
import { setTimeout } from 'node:timers/promises';
import { Cipher, type Header } from '../../remote/crypto.ts';
import { RemoteError } from '../../remote/failures.ts';
import type { MachineMessage } from '../../remote/messages.ts';
import { partsOf } from '../../remote/parts.ts';
import type { PushPayload } from '../../remote/payloads.ts';
import type { Publication } from '../../remote/wire.ts';
import { sealPush, topicOf } from './pushes.ts';

const MAX_WAITING_MESSAGES = 500;
const MAX_WAITING_CHARACTERS = 8_000_000;
const RETRY_MS = 1_000;

interface Waiting {
  /** Its counter is given on arrival, so that the phone can tell when some were dropped. */
  header: Header;
  payload: object;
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
  private readonly counters = { kept: 0, passed: 0 };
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

  /** The relay is there, and has yet to take what it was given. */
  get isBehind(): boolean {
    return this.waiting.length > 1 && this.carrier.isReady();
  }

  /** For the relay to keep until the phone has it. */
  add(message: MachineMessage, push?: PushPayload): void {
    this.enqueue(message, 'kept', push && this.stillWanted(push));
  }

  /** For a phone that is connected now. */
  pass(message: MachineMessage): void {
    if (this.carrier.isReady()) {
      this.enqueue(message, 'passed');
    }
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

  private enqueue(message: MachineMessage, how: 'kept' | 'passed', push?: PushPayload): void {
    const parts = partsOf(message);

    for (const payload of parts) {
      const size = JSON.stringify(payload).length;

      this.counters[how] += 1;
      this.size += size;
      this.waiting.push({
        header: {
          stream: this.stream,
          counter: this.counters[how],
          ...(how === 'passed' && { to: 'phone' }),
        },
        payload,
        size,
        push: payload === parts.at(-1) ? push : undefined,
      });
    }

    while (this.waiting.length > MAX_WAITING_MESSAGES || this.size > MAX_WAITING_CHARACTERS) {
      this.dropOldest();
    }

    void this.drain();
  }

  /** A question that closed before it left needs no notification, and so no closing of one. */
  private stillWanted(push: PushPayload): PushPayload | undefined {
    const unsent = this.waiting.find((each) => each.push && topicOf(each.push) === topicOf(push));

    if (unsent) {
      unsent.push = undefined;
    }

    return unsent && !unsent.wasTried ? undefined : push;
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
      const envelope = await this.cipher.seal(next.header, next.payload);

      await this.carrier.publish({
        envelope,
        push: next.push && (await sealPush(this.pushCipher, next.push)),
      });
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
}
