/**
 * The phone's side, with no screen and no particular storage. A page pairs, then keeps one `PhoneLink` for each
 * of `listPairings`. A service worker needs only `notifications.ts`.
 */
import { Queue } from '../platform/queue.ts';
import { Cipher, digestOf, randomIdentifier, tokenOf } from './crypto.ts';
import { applyToFeed, type Feed, type FeedChat } from './feed.ts';
import { admit, emptyLedger, type Ledger } from './ledger.ts';
import { type CodeDisplay, claimLink, offerCode, type Pairing, type PairingOptions } from './pairing.ts';
import { type ApprovalRequest, type Decision, machinePayloadSchema, type PhonePayload } from './payloads.ts';
import { erasePairing, keyOf, type PhoneStorage, savePairing } from './phone-storage.ts';
import { call, keepConnected, openSocket, type RelaySocket, type SocketOptions } from './socket.ts';
import type { Envelope, Queued, Subscription } from './wire.ts';

/** Rejects with a `RemoteError` whose message can be shown. */
export async function pairByCode(
  storage: PhoneStorage,
  relayUrl: string,
  options: PairingOptions & CodeDisplay,
): Promise<Pairing> {
  return savePairing(storage, await offerCode(relayUrl, options));
}

/** `link` is the whole URL from the QR code, which `parseLink` recognises. */
export async function pairByLink(
  storage: PhoneStorage,
  link: string,
  options: PairingOptions,
): Promise<Pairing> {
  return savePairing(storage, await claimLink(link, options));
}

/** A chat is `open`, and a request is listed, only while its process is connected to the relay. */
export interface PhoneView extends Feed {
  /**
   * `connected` once caught up. `unpaired`: the machine ended the pairing, which is erased, or the relay does
   * not know it, and `unpair` erases it.
   */
  status: 'connecting' | 'connected' | 'unpaired';
  /** Whether any process of the machine is connected. */
  machineOnline: boolean;
  /** When messages were last found to be missing, as after a long time offline. */
  missedAt?: number;
}

/** Saved as one value, so that the counters never run ahead of what they admitted. */
interface Saved {
  feed: Feed;
  ledger: Ledger;
  /** The last number taken from the relay's queue. */
  cursor: number;
  missedAt?: number;
}

/** Follows one machine, reconnecting and catching up by itself. */
export class PhoneLink {
  private readonly stream = randomIdentifier();
  private readonly incoming: Cipher;
  private readonly outgoing: Cipher;
  private readonly listeners = new Set<(view: PhoneView) => void>();
  private readonly hangUp: () => void;
  private counter = 0;
  private status: PhoneView['status'] = 'connecting';
  private online: string[] = [];
  private receiving: Promise<unknown> = Promise.resolve();
  private readonly sending = new Queue();

  private constructor(
    private readonly storage: PhoneStorage,
    readonly pairing: Pairing,
    private readonly saved: Saved,
    private readonly socket: RelaySocket,
  ) {
    this.incoming = new Cipher(pairing.secret, 'machine');
    this.outgoing = new Cipher(pairing.secret, 'phone');
    this.hangUp = keepConnected(socket, () => this.inOrder(() => this.setStatus('unpaired')));

    socket.on('connect', () => this.inOrder(() => this.catchUp()));
    socket.on('disconnect', () => this.inOrder(() => this.setStatus('connecting')));
    socket.on('queued', (queued) => this.inOrder(() => this.takeLive(queued)));
    socket.on('sealed', (envelope) => this.inOrder(() => this.take(envelope)));
    socket.on('online', (streams) => this.inOrder(() => this.setOnline(streams)));
  }

  /** Resolves with what is stored, before the relay has answered. */
  static async open(storage: PhoneStorage, pairing: Pairing, options?: SocketOptions): Promise<PhoneLink> {
    const stored = (await storage.get(keyOf('feed', pairing.id))) as Saved | undefined;
    const saved = stored ?? {
      feed: { chats: [], entries: [], requests: [] },
      ledger: emptyLedger(),
      cursor: 0,
    };
    const token = await tokenOf(pairing.secret, 'phone');
    const socket = openSocket(pairing.relayUrl, options, { pairingId: pairing.id, role: 'phone', token });

    return new PhoneLink(storage, pairing, saved, socket);
  }

  get view(): PhoneView {
    const { feed, missedAt } = this.saved;
    const online = this.status === 'unpaired' ? [] : this.online;

    return {
      status: this.status,
      machineOnline: online.length > 0,
      missedAt,
      entries: feed.entries,
      chats: feed.chats.map((chat) =>
        online.includes(chat.origin) ? chat : { ...chat, open: false, turnId: undefined },
      ),
      requests: feed.requests.filter(({ origin }) => online.includes(origin)),
    };
  }

  /** Hears every change from now on. Returns the way to stop. */
  subscribe(listener: (view: PhoneView) => void): () => void {
    this.listeners.add(listener);

    return (): void => void this.listeners.delete(listener);
  }

  /**
   * Pass the very request that was shown. Resolves to whether the relay could hand the answer over, and rejects
   * while the relay is out of reach. The request leaves the view when the machine closes it.
   */
  async answer(request: ApprovalRequest, decision: Decision): Promise<boolean> {
    return this.send(request.origin, {
      type: 'answer',
      requestId: request.id,
      decision,
      digest: await digestOf(request),
    });
  }

  /** Stops the turn that `chat` shows, and never a later one. */
  async stop({ id, origin, turnId }: FeedChat): Promise<boolean> {
    return turnId !== undefined && this.send(origin, { type: 'stop', chatId: id, turnId });
  }

  /** Call it while `connected`. The relay keeps it; `null` ends the notifications. */
  async subscribeForPush(subscription: Subscription | null): Promise<void> {
    await call(this.socket, 'subscribe', subscription);
  }

  /** Tries at once, as when the app comes back to the front. */
  reconnect(): void {
    if (this.status === 'connecting' && !this.socket.connected) {
      this.socket.disconnect().connect();
    }
  }

  /** Tells the machine and the relay if they can be reached, and erases the pairing either way. */
  async unpair(): Promise<void> {
    await call(this.socket, 'unpair', await this.seal({ type: 'unpair' })).catch(() => undefined);
    this.inOrder(() => this.erase());
    await this.receiving;
  }

  close(): void {
    this.listeners.clear();
    this.hangUp();
  }

  private seal(payload: PhonePayload, to?: string): Promise<Envelope> {
    this.counter += 1;

    return this.outgoing.seal({ stream: this.stream, counter: this.counter, to }, payload);
  }

  /** One at a time, as a message that overtook another would make that one a replay. */
  private async send(to: string, payload: PhonePayload): Promise<boolean> {
    const receipt = await this.sending.add(async () =>
      call(this.socket, 'send', await this.seal(payload, to)),
    );

    return receipt.delivered;
  }

  private inOrder(step: () => void | Promise<void>): void {
    // After a failed step, a new connection catches up from the last message that was taken.
    this.receiving = this.receiving.then(step).catch(() => this.socket.io.engine?.close());
  }

  private async catchUp(): Promise<void> {
    let { queued, latest, online } = await call(this.socket, 'catch_up', this.saved.cursor);

    // The relay has lost the end of its queue, and numbers from an earlier point.
    if (latest < this.saved.cursor) {
      ({ queued, latest, online } = await call(this.socket, 'catch_up', 0));
    }

    // The queue has dropped some, which may be all that a quiet process had sent.
    if (queued.length < latest - this.saved.cursor) {
      this.recover(online);
    }

    for (const { envelope } of queued) {
      await this.take(envelope);
    }

    this.saved.cursor = latest;
    this.online = [...online];
    this.setStatus('connected');
    await this.save();
  }

  private async takeLive({ sequence, envelope }: Queued): Promise<void> {
    if (sequence > this.saved.cursor + 1) {
      await this.catchUp();
    } else if (sequence > this.saved.cursor) {
      await this.take(envelope);
      this.saved.cursor = sequence;
      this.announce();
      await this.save();
    }
  }

  private async take(envelope: Envelope): Promise<void> {
    const { saved } = this;
    const opened = await this.incoming.open(envelope, machinePayloadSchema);
    const order = opened && admit(saved.ledger, opened);

    if (!opened || order === 'replay') {
      return;
    }

    if (opened.payload.type === 'unpair') {
      return this.erase();
    }

    if (order === 'after_gap') {
      this.recover([opened.stream]);
    }

    saved.feed = applyToFeed(saved.feed, opened);
  }

  /** A closing may be among what was missed, so these processes are asked what is still open. */
  private recover(streams: string[]): void {
    const { saved } = this;

    saved.missedAt = Date.now();
    saved.feed = {
      ...saved.feed,
      requests: saved.feed.requests.filter(({ origin }) => !streams.includes(origin)),
    };

    for (const stream of streams) {
      this.send(stream, { type: 'refresh' }).catch(() => undefined);
    }
  }

  private async save(): Promise<void> {
    if (this.status !== 'unpaired') {
      // With storage full, the live feed is still worth having.
      await this.storage.set(keyOf('feed', this.pairing.id), this.saved).catch(() => undefined);
    }
  }

  private async erase(): Promise<void> {
    this.hangUp();
    await erasePairing(this.storage, this.pairing.id);
    this.setStatus('unpaired');
  }

  private setOnline(streams: string[]): void {
    this.online = [...streams];
    this.announce();
  }

  private setStatus(status: PhoneView['status']): void {
    this.status = this.status === 'unpaired' ? 'unpaired' : status;
    this.announce();
  }

  private announce(): void {
    const { view } = this;

    for (const listener of this.listeners) {
      listener(view);
    }
  }
}
