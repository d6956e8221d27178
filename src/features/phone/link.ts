/** One process's socket to the relay, which all its engines share. */
import { setTimeout } from 'node:timers/promises';
import type { Environment, Host } from '../../protocol/host.ts';
import { Cipher, randomIdentifier, tokenOf } from '../../remote/crypto.ts';
import { admit, emptyLedger } from '../../remote/ledger.ts';
import type { Pairing } from '../../remote/pairing.ts';
import { type PhonePayload, phonePayloadSchema } from '../../remote/payloads.ts';
import { call, keepConnected, openSocket, type RelaySocket } from '../../remote/socket.ts';
import type { Envelope, Publication } from '../../remote/wire.ts';
import { socketOptionsFor } from './network.ts';
import { Outbox } from './outbox.ts';

/** The longest that an exit or a disconnect waits for a relay that is connected. */
const GOODBYE_MS = 1_000;

export interface LinkUser {
  /** Authentic, new, and meant for this process. */
  hear(payload: PhonePayload): void | Promise<void>;
  /** `erased`: another process ended the pairing. `forgotten`: the relay says that it does not know it. */
  lose(cause: 'erased' | 'forgotten'): void;
}

export interface LinkSetting {
  pairing: Pairing;
  env: Environment;
  isStillSaved(): Promise<boolean>;
}

/** By pairing. */
type Links = Map<string, RelayLink>;

/** The engines of one run are handed the same `Host`, and share one socket to the relay. */
const LINKS = new WeakMap<Host, Links>();

export class RelayLink {
  /** New in each process, so that no message from before a restart is addressed to it. */
  readonly stream = randomIdentifier();
  readonly outbox: Outbox;

  private readonly users = new Set<LinkUser>();
  private readonly incoming: Cipher;
  private readonly ledger = emptyLedger();
  private readonly lifetime = new AbortController();
  private socket: RelaySocket | undefined;
  private receiving: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly links: Links,
    private readonly setting: LinkSetting,
  ) {
    this.incoming = new Cipher(setting.pairing.secret, 'phone');
    this.outbox = new Outbox(setting.pairing.secret, this.stream, {
      isReady: (): boolean => this.isConnected,
      publish: (publication: Publication): Promise<void> => this.publish(publication),
    });
  }

  /** Nothing waits for the connection. `report` hears why there can be none, such as a bad proxy variable. */
  static join(host: Host, setting: LinkSetting, user: LinkUser, report: (error: unknown) => void): RelayLink {
    const links: Links = LINKS.get(host) ?? new Map();
    let link = links.get(setting.pairing.id);

    LINKS.set(host, links);

    if (!link) {
      link = new RelayLink(links, setting);
      links.set(setting.pairing.id, link);
      link.connect().catch(report);
    }

    link.users.add(user);

    return link;
  }

  get isConnected(): boolean {
    return this.socket?.connected ?? false;
  }

  /** The last to leave closes the socket. */
  async leave(user: LinkUser): Promise<void> {
    this.users.delete(user);

    if (this.users.size === 0) {
      await this.briefly(this.outbox.drain());
    }

    if (this.users.size === 0) {
      this.close();
    }
  }

  /** Tells the phone and the relay, if they can be reached. */
  async unpair(): Promise<void> {
    if (this.socket) {
      await this.briefly(call(this.socket, 'unpair', await this.outbox.sealFarewell()));
    }

    this.end('erased');
  }

  private async connect(): Promise<void> {
    const { pairing, env } = this.setting;
    const { signal } = this.lifetime;
    const options = await socketOptionsFor(pairing.relayUrl, env, signal);
    const token = await tokenOf(pairing.secret, 'machine');

    if (signal.aborted) {
      return;
    }

    this.socket = openSocket(pairing.relayUrl, options, {
      pairingId: pairing.id,
      role: 'machine',
      token,
      stream: this.stream,
    });
    this.socket.on('connect', () => void this.outbox.drain());
    this.socket.on('sealed', (envelope) => this.inOrder(() => this.take(envelope)));
    this.hangUp = keepConnected(this.socket, () =>
      this.inOrder(async () => this.end((await this.setting.isStillSaved()) ? 'forgotten' : 'erased')),
    );
  }

  private hangUp = (): void => undefined;

  private inOrder(step: () => Promise<void>): void {
    // A message that cannot be acted on is dropped, and the local prompt stays.
    this.receiving = this.receiving.then(step).catch(() => undefined);
  }

  /** Another process may have disconnected while the relay was away, and so never told it. */
  private async isInForce(): Promise<boolean> {
    if (!(await this.setting.isStillSaved())) {
      this.end('erased');
    }

    return !this.lifetime.signal.aborted;
  }

  private async publish(publication: Publication): Promise<void> {
    if (this.socket && (await this.isInForce())) {
      await call(this.socket, 'publish', publication);
    }
  }

  private async take(envelope: Envelope): Promise<void> {
    const opened = await this.incoming.open(envelope, phonePayloadSchema);

    if (!opened || (opened.to !== this.stream && opened.payload.type !== 'unpair')) {
      return;
    }

    if (admit(this.ledger, opened) !== 'replay' && (await this.isInForce())) {
      await Promise.all([...this.users].map((user) => user.hear(opened.payload)));
    }
  }

  private async briefly(work: Promise<unknown>): Promise<void> {
    const deadline = new AbortController();

    await Promise.race([work, setTimeout(GOODBYE_MS, undefined, { signal: deadline.signal })]).catch(
      () => undefined,
    );
    deadline.abort();
  }

  private end(cause: 'erased' | 'forgotten'): void {
    this.close();

    for (const user of this.users) {
      user.lose(cause);
    }
  }

  private close(): void {
    if (!this.lifetime.signal.aborted) {
      this.links.delete(this.setting.pairing.id);
      this.hangUp();
      this.lifetime.abort();
    }
  }
}
