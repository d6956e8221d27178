/**
 * The phone's side, with no screen and no particular storage. A page pairs, then keeps one `PhoneLink` for each
 * of `listPairings`. A service worker needs only `notifications.ts`.
 */
import type { Mode } from '../../protocol/chat.ts';
import { digestOf, type Opened, randomIdentifier, tokenOf } from '../crypto.ts';
import { RemoteError } from '../failures.ts';
import { farewellOf } from '../farewell.ts';
import type { Call, CallResults, Choice, Draft, MachineMessage } from '../messages.ts';
import type { Pairing } from '../pairing.ts';
import type { ApprovalRequest, Decision } from '../payloads.ts';
import { erasePairing, keyOf, type PhoneStorage } from '../phone-storage.ts';
import { call, openSocket, type RelaySocket, type SocketOptions } from '../socket.ts';
import type { Subscription } from '../wire.ts';
import { withEarlier } from './chats.ts';
import { Connection } from './connection.ts';
import { deliverFarewells } from './pairing.ts';
import { applyMessage, type MachineRecord, readRecord, replaceChat } from './record.ts';
import { Unsent } from './unsent.ts';
import { type PhoneChat, type PhoneView, viewOf } from './view.ts';

const SAVE_DELAY_MS = 500;
const FAREWELL_MS = 2_000;
/** A snapshot that has not come by then is asked for again. */
const REFRESH_MS = 5_000;

type Reply = Extract<MachineMessage, { type: 'reply' }>;

/** Follows one computer. A method that needs the relay rejects with a `RemoteError` while it is out of reach. */
export class PhoneLink {
  view: PhoneView;

  private readonly connection: Connection;
  private readonly listeners = new Set<(view: PhoneView) => void>();
  private readonly calls = new Map<string, { to: string; settle(reply?: Reply): void }>();
  private readonly refreshedAt = new Map<string, number>();
  private saving: ReturnType<typeof setTimeout> | undefined;
  private savedCursor: number;

  private constructor(
    private readonly storage: PhoneStorage,
    readonly pairing: Pairing,
    private readonly record: MachineRecord,
    private readonly unsent: Unsent,
    socket: RelaySocket,
    private readonly options?: SocketOptions,
  ) {
    this.connection = new Connection(pairing.secret, socket, record, {
      hear: (opened): Promise<void> => this.hear(opened),
      missed: (streams): void => {
        for (const stream of streams) {
          this.refresh(stream);
        }
      },
      changed: (): void => this.update(),
    });
    this.savedCursor = record.cursor;
    this.view = viewOf(record, this.connection, unsent.messages);
  }

  /** Resolves with what is stored, before the relay has answered. */
  static async open(storage: PhoneStorage, pairing: Pairing, options?: SocketOptions): Promise<PhoneLink> {
    const record = readRecord(await storage.get(keyOf('feed', pairing.id)));
    const unsent = await Unsent.open(storage, pairing.id);
    const token = await tokenOf(pairing.secret, 'phone');
    const socket = openSocket(pairing.relayUrl, options, { pairingId: pairing.id, role: 'phone', token });

    return new PhoneLink(storage, pairing, record, unsent, socket, options);
  }

  /** Hears every change from now on. Returns the way to stop. */
  subscribe(listener: (view: PhoneView) => void): () => void {
    this.listeners.add(listener);

    return (): void => void this.listeners.delete(listener);
  }

  /**
   * Pass the very request that was shown. Resolves to whether the relay could hand the answer over. The request
   * leaves the view when the computer closes it. A denial's `reason` needs full control.
   */
  async answer(request: ApprovalRequest, decision: Decision, reason?: string): Promise<boolean> {
    const digest = await digestOf(request);

    return this.connection.send(request.origin, {
      type: 'answer',
      requestId: request.id,
      decision,
      digest,
      reason,
    });
  }

  /** Answers a question that is not an approval, and has no `limit`. */
  choose({ origin }: PhoneChat, questionId: string, answer: Choice): Promise<boolean> {
    return this.connection.send(origin, { type: 'choice', questionId, answer });
  }

  /** Stops the turn that `chat` shows, and never a later one. */
  async stop({ id, origin, turnId }: PhoneChat): Promise<boolean> {
    return turnId !== undefined && this.connection.send(origin, { type: 'stop', chatId: id, turnId });
  }

  /** Steers the turn under way, or starts one. Resolves once it is stored: it is in `unsent` until it arrives. */
  async send(chatId: string, draft: Draft): Promise<void> {
    await this.unsent.add(chatId, draft);
    this.update();
  }

  async retry(messageId: string): Promise<void> {
    await this.unsent.retry(messageId);
    this.update();
  }

  /** It does not call back a message that the computer has. */
  async discard(messageId: string): Promise<void> {
    await this.unsent.remove(messageId);
    this.update();
  }

  setMode({ id, origin }: PhoneChat, mode: Mode): Promise<string> {
    return this.call(origin, { name: 'mode', chatId: id, mode });
  }

  /** The chat asks to confirm, with a question like any other. Resolves to what was done. */
  undo({ id, origin }: PhoneChat): Promise<string> {
    return this.call(origin, { name: 'undo', chatId: id });
  }

  /** `checkpoint` is that of a receipt's entry. */
  diff({ id, origin }: PhoneChat, checkpoint: string): Promise<CallResults['diff']> {
    return this.call(origin, { name: 'diff', chatId: id, checkpoint });
  }

  async loadEarlier({ id, origin, entries }: PhoneChat): Promise<void> {
    const through = entries[0]?.place ?? 0;
    const page = await this.call(origin, { name: 'earlier', chatId: id, through });
    const chat = this.record.chats.find((kept) => kept.id === id);

    if (chat) {
      replaceChat(this.record, withEarlier(chat, page, through));
      this.update();
    }
  }

  /** The folders in which `start` may begin a chat. */
  folders(): Promise<string[]> {
    return this.call(this.starter, { name: 'folders' });
  }

  /** Starts a background chat, or brings back the closed one that `chatId` names. Resolves to its id. */
  async start(folder: string, chatId: string = crypto.randomUUID()): Promise<string> {
    await this.call(this.starter, { name: 'start', chatId, folder });

    return chatId;
  }

  /** Call it while `connected`. The relay keeps it; `null` ends the notifications. */
  async subscribeForPush(subscription: Subscription | null): Promise<void> {
    await call(this.connection.socket, 'subscribe', subscription);
  }

  /** Dials afresh, as when the app comes back to the front: a socket that slept can look connected and be dead. */
  reconnect(): void {
    const { status, socket } = this.connection;

    if (status !== 'unpaired') {
      socket.disconnect().connect();
    }
  }

  /** Erases the pairing. Resolves to whether the relay was told; if not, `deliverFarewells` goes on trying. */
  async unpair(): Promise<boolean> {
    await this.connection.inOrder(() => this.erase());

    return deliverFarewells(this.storage, AbortSignal.timeout(FAREWELL_MS), this.options);
  }

  /** Stores what has arrived, as when the app is hidden: its timers may never run again. */
  saveNow(): void {
    if (this.record.cursor !== this.savedCursor) {
      this.save();
    }
  }

  close(): void {
    this.listeners.clear();
    this.connection.hangUp();
    this.save();
  }

  private get starter(): string | undefined {
    return this.record.starters.findLast((stream) => this.connection.online.includes(stream));
  }

  /** Rejects with the computer's own words when it refuses. */
  private async call<Asked extends Call>(
    to: string | undefined,
    asked: Asked,
  ): Promise<CallResults[Asked['name']]> {
    const callId = randomIdentifier();
    const reply = await new Promise<Reply | undefined>((settle, fail) => {
      if (to === undefined) {
        return settle(undefined);
      }

      this.calls.set(callId, { to, settle });
      this.connection
        .send(to, { type: 'call', callId, call: asked })
        .then((isDelivered) => isDelivered || settle(undefined), fail);
    }).finally(() => this.calls.delete(callId));

    if (!reply || reply.error !== undefined) {
      throw reply ? new Error(reply.error) : new RemoteError('no_reply');
    }

    return reply.value as CallResults[Asked['name']];
  }

  private async hear(opened: Opened<MachineMessage>): Promise<void> {
    const { stream, payload } = opened;

    if (payload.type === 'unpair') {
      await this.erase();
      // The relay holds the computer's farewell until it hears that it has arrived.
      void deliverFarewells(this.storage, AbortSignal.timeout(FAREWELL_MS), this.options);
    } else if (payload.type === 'reply') {
      this.calls.get(payload.callId)?.settle(payload);
    } else if (payload.type === 'delivery') {
      await this.unsent.hear(payload);
    } else if (!applyMessage(this.record, opened, this.connection.online)) {
      this.refresh(stream);
    } else if (payload.type === 'events') {
      for (const { event } of payload.entries) {
        await (event.type === 'message' &&
          'id' in event.message &&
          this.unsent.remove(event.message.id ?? ''));
      }
    } else if (payload.type === 'snapshot') {
      this.refreshedAt.delete(stream);
      this.refreshedAt.delete(stream + payload.chatId);
    }
  }

  private refresh(stream: string, chatId?: string): void {
    const key = stream + (chatId ?? '');

    if (Date.now() - (this.refreshedAt.get(key) ?? 0) > REFRESH_MS) {
      this.refreshedAt.set(key, Date.now());
      this.connection.send(stream, { type: 'refresh', chatId }).catch(() => this.refreshedAt.delete(key));
    }
  }

  /** Sends what is due, and tells the listeners. */
  private update(): void {
    const { connection, record, unsent } = this;
    const isConnected = connection.status === 'connected';
    const open = record.chats.filter(
      (chat) => isConnected && !chat.isClosed && connection.online.includes(chat.origin),
    );

    for (const { id, origin } of open.filter(({ lacks }) => lacks)) {
      this.refresh(origin, id);
    }

    for (const { message, to } of unsent.takeDue((id) => open.find((chat) => chat.id === id)?.origin)) {
      const { id, chatId, text, photos } = message;

      connection
        .send(to, { type: 'send', chatId, messageId: id, text, photos })
        .catch(() => unsent.forgetOffers());
    }

    for (const { to, settle } of this.calls.values()) {
      if (!isConnected || !connection.online.includes(to)) {
        settle();
      }
    }

    // While the relay is out of reach, what is stored is all that a restarted app has.
    if (!isConnected) {
      this.saveNow();
    } else if (record.cursor !== this.savedCursor) {
      this.saving ??= setTimeout(() => this.save(), SAVE_DELAY_MS);
    }

    this.view = viewOf(record, connection, unsent.messages);

    for (const listener of this.listeners) {
      listener(this.view);
    }
  }

  private save(): void {
    clearTimeout(this.saving);
    this.saving = undefined;
    this.savedCursor = this.record.cursor;

    if (this.connection.status !== 'unpaired') {
      // With storage full, the live chats are still worth having.
      this.storage.set(keyOf('feed', this.pairing.id), this.record).catch(() => undefined);
    }
  }

  private async erase(): Promise<void> {
    const { storage, pairing, connection } = this;

    connection.hangUp();
    connection.setStatus('unpaired');
    this.record.chats = [];
    this.unsent.messages = [];
    await erasePairing(storage, pairing.id);
    await storage.set(keyOf('farewell', pairing.id), await farewellOf(pairing, 'phone'));
  }
}
