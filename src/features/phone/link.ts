/** One process's socket to the relay, which all its chats share. It holds the phone to the pairing's level. */
import { setTimeout } from 'node:timers/promises';
import * as z from 'zod/mini';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Host } from '../../protocol/host.ts';
import { Cipher, randomIdentifier, tokenOf } from '../../remote/crypto.ts';
import { admit, emptyLedger } from '../../remote/ledger.ts';
import { type Call, type Level, type PhoneMessage, phoneMessageSchema } from '../../remote/messages.ts';
import { Joiner } from '../../remote/parts.ts';
import { call, keepConnected, openSocket, type RelaySocket } from '../../remote/socket.ts';
import type { Envelope, Publication } from '../../remote/wire.ts';
import { socketOptionsFor } from './network.ts';
import { Outbox } from './outbox.ts';
import { readPairing, type SavedPairing } from './saved-pairing.ts';

/** The longest that an exit waits for the relay. */
const GOODBYE_MS = 1_000;

const ALLOWED: Record<Level, readonly PhoneMessage['type'][]> = {
  approve: ['answer', 'stop', 'refresh'],
  full: ['answer', 'stop', 'refresh', 'choice', 'send', 'call'],
};

/** A chat, or with no `chatId`, `banana remote`. */
export interface LinkUser {
  chatId?: string;
  /** Authentic, new, meant for this process, and within the pairing's level. */
  hear?(message: PhoneMessage): Promise<void>;
  call(call: Call): Promise<unknown>;
}

/** `unpaired`: by the phone. `erased`: by this computer. `forgotten`: the relay says that it does not know it. */
export type Ending = 'unpaired' | 'erased' | 'forgotten';
type Holder = (ending: Ending) => void;
export type LinkSetting = Pick<Configuration, 'directories' | 'options' | 'say'>;

/** The engines of one run are handed the same `Host`. Each map is by pairing. */
const LINKS = new WeakMap<Host, Map<string, RelayLink>>();

export class RelayLink {
  /** New in each process, so that no message from before a restart is addressed to it. */
  readonly stream = randomIdentifier();
  readonly outbox: Outbox;

  private readonly holders = new Set<Holder>();
  private readonly users = new Set<LinkUser>();
  private readonly incoming: Cipher;
  private readonly ledger = emptyLedger();
  private readonly parts = new Joiner();
  private readonly lifetime = new AbortController();
  private socket: RelaySocket | undefined;
  private receiving: Promise<unknown> = Promise.resolve();
  private hangUp = (): void => undefined;

  private constructor(
    private readonly setting: LinkSetting,
    readonly pairing: SavedPairing,
  ) {
    this.incoming = new Cipher(pairing.secret, 'phone');
    this.outbox = new Outbox(pairing.secret, this.stream, {
      isReady: (): boolean => this.isConnected,
      publish: (publication: Publication): Promise<void> => this.publish(publication),
    });
  }

  /** Nothing waits for the connection. `report` hears why there can be none, such as a bad proxy variable. */
  static join(
    setting: LinkSetting,
    pairing: SavedPairing,
    holder: Holder,
    report: (error: unknown) => void,
  ): RelayLink {
    const links = LINKS.get(setting.options.host) ?? new Map<string, RelayLink>();
    let link = links.get(pairing.id);

    LINKS.set(setting.options.host, links);

    if (!link) {
      link = new RelayLink(setting, pairing);
      links.set(pairing.id, link);
      link.connect().catch(report);
    }

    link.holders.add(holder);

    return link;
  }

  get isConnected(): boolean {
    return this.socket?.connected ?? false;
  }

  add(user: LinkUser): void {
    this.users.add(user);
    this.announce();
  }

  remove(user: LinkUser): void {
    if (this.users.delete(user)) {
      this.announce();
    }
  }

  refuse(message: PhoneMessage, reason: string): void {
    if (message.type === 'send') {
      this.outbox.add({ type: 'delivery', messageId: message.messageId, state: 'refused', reason });
    } else if (message.type === 'call') {
      this.outbox.pass({ type: 'reply', callId: message.callId, error: reason });
    }
  }

  /** The last to leave closes the socket. */
  async leave(holder: Holder): Promise<void> {
    this.holders.delete(holder);

    if (this.holders.size === 0) {
      const deadline = new AbortController();
      const timeout = setTimeout(GOODBYE_MS, undefined, { signal: deadline.signal });

      await Promise.race([this.outbox.drain(), timeout]).catch(() => undefined);
      deadline.abort();
    }

    if (this.holders.size === 0) {
      this.end('erased');
    }
  }

  end(ending: Ending): void {
    if (!this.lifetime.signal.aborted) {
      LINKS.get(this.setting.options.host)?.delete(this.pairing.id);
      this.hangUp();
      this.lifetime.abort();

      for (const holder of this.holders) {
        holder(ending);
      }
    }
  }

  private announce(): void {
    const users = [...this.users];

    this.outbox.add({
      type: 'process',
      chatIds: users.flatMap(({ chatId }) => chatId ?? []),
      level: this.pairing.level,
      ...(users.some(({ chatId }) => chatId === undefined) && { canStart: true }),
    });
  }

  private async connect(): Promise<void> {
    const { id, relayUrl, secret } = this.pairing;
    const { signal } = this.lifetime;
    const options = await socketOptionsFor(relayUrl, this.setting.options.host.env, signal);
    const token = await tokenOf(secret, 'machine');

    if (signal.aborted) {
      return;
    }

    this.socket = openSocket(relayUrl, options, {
      pairingId: id,
      role: 'machine',
      token,
      stream: this.stream,
    });
    // A phone may have missed all that this process sent before it was cut off.
    this.socket.on('connect', () => (this.users.size > 0 ? this.announce() : void this.outbox.drain()));
    this.socket.on('sealed', (envelope) => this.inOrder(() => this.take(envelope)));
    this.hangUp = keepConnected(this.socket, () =>
      this.inOrder(async () => this.end((await this.isInForce()) ? 'forgotten' : 'erased')),
    );
  }

  private inOrder(step: () => Promise<void>): void {
    // A message that cannot be acted on is dropped, and the local prompt stays.
    this.receiving = this.receiving.then(step).catch(() => undefined);
  }

  /** Another process may have disconnected while the relay was away, and so never told it. */
  private async isInForce(): Promise<boolean> {
    if ((await readPairing(this.setting.directories))?.id !== this.pairing.id) {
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
    const opened = await this.incoming.open(envelope, z.unknown());

    if (opened && opened.to === undefined && phoneMessageSchema.parse(opened.payload).type === 'unpair') {
      return this.end('unpaired');
    }

    if (opened?.to !== this.stream || admit(this.ledger, opened) === 'replay') {
      return;
    }

    const message = phoneMessageSchema.safeParse(this.parts.take(opened)).data;

    if (message && (await this.isInForce())) {
      await this.act(message);
    }
  }

  private async act(message: PhoneMessage): Promise<void> {
    if (!ALLOWED[this.pairing.level].includes(message.type)) {
      this.refuse(message, this.setting.say('This pairing is approve-only. Pair again for full control.'));
    } else if (message.type === 'call') {
      // An undo waits for the phone's next message.
      this.route(message.call).then(
        (value) => this.outbox.pass({ type: 'reply', callId: message.callId, value }),
        (error: unknown) => this.refuse(message, messageOf(error)),
      );
    } else {
      await Promise.all([...this.users].map((user) => user.hear?.(message)));

      if (message.type === 'refresh' && message.chatId === undefined) {
        this.announce();
      }
    }
  }

  private async route(asked: Call): Promise<unknown> {
    const chatId = asked.name === 'folders' || asked.name === 'start' ? undefined : asked.chatId;
    const user = [...this.users].find((each) => each.chatId === chatId);

    if (!user) {
      throw new BananaError('closed', this.setting.say('That is no longer open on the computer.'));
    }

    return user.call(asked);
  }
}
