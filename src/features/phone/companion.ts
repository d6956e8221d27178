/** An engine's side of the pairing: whether it is in force, and how it begins and ends. */
import { setTimeout } from 'node:timers/promises';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import { relayUrlOf } from '../../remote/address.ts';
import { describeCause } from '../../remote/failures.ts';
import { bidFarewell } from './farewells.ts';
import { type Ending, RelayLink } from './link.ts';
import { RemoteChat } from './remote-chat.ts';
import { readPairing, type SavedPairing, savePairing } from './saved-pairing.ts';

/** How long a disconnect waits before it says that the relay is out of reach. */
const FAREWELL_MS = 2_000;

type Services = Pick<FeatureServices, 'configuration' | 'emit' | 'lifetime'> &
  Partial<Pick<FeatureServices, 'client'>>;

export class Companion {
  link: RelayLink | undefined;
  /** Hears that the pairing has ended, once all is erased that should be. */
  onEnded = (): void => undefined;

  private readonly chats = new Map<ChatContext, RemoteChat>();

  constructor(
    private readonly services: Services,
    /** The user's open chats. */
    private readonly sessions: ReadonlySet<ChatContext> = new Set(),
  ) {}

  /** Resolves to false when that pairing has no saved key. It does not wait for the relay. */
  async resume(pairingId: string): Promise<boolean> {
    const { directories, say } = this.services.configuration;
    const pairing = await readPairing(directories);

    if (pairing?.id === pairingId) {
      this.join({ ...pairing, relayUrl: relayUrlOf(pairing.relayUrl, say) });
    }

    return pairing?.id === pairingId;
  }

  /** Takes the place of any earlier pairing. */
  async adopt(pairing: SavedPairing): Promise<void> {
    await this.replace(pairing);
    this.join(pairing);
  }

  /** Resolves to whether the relay has been told, or to undefined if there was no pairing. */
  disconnect(): Promise<boolean | undefined> {
    return this.replace(undefined);
  }

  show(session: ChatContext): void {
    const { link, services } = this;

    if (link && services.client) {
      const chat = new RemoteChat(session, services.client, link);

      this.chats.set(session, chat);
      chat.follow(link.pairing.level).catch((error: unknown) => this.chats.has(session) && this.warn(error));
    }
  }

  hide(session: ChatContext): void {
    this.chats.get(session)?.close();
    this.chats.delete(session);
  }

  isFromPhone(session: ChatContext, text: string): boolean {
    return this.chats.get(session)?.typed.has(text) ?? false;
  }

  async close(): Promise<void> {
    await this.link?.leave(this.lose);
  }

  private async replace(pairing: SavedPairing | undefined): Promise<boolean | undefined> {
    const { configuration, lifetime } = this.services;
    const old = await readPairing(configuration.directories);

    if (old || pairing) {
      await savePairing(configuration.directories, pairing);
    }

    this.link?.end('erased');
    await configuration.reloadUserSettings();

    if (configuration.user.settings.remoteUuid !== pairing?.id) {
      await configuration.save([[['remoteUuid'], pairing?.id]]);
    }

    return (
      old &&
      Promise.race([
        bidFarewell(configuration, old, lifetime),
        setTimeout(FAREWELL_MS, false, { ref: false }),
      ])
    );
  }

  private join(pairing: SavedPairing): void {
    this.link = RelayLink.join(this.services.configuration, pairing, this.lose, this.warn);

    for (const session of this.sessions) {
      this.show(session);
    }
  }

  private readonly lose = (ending: Ending): void => {
    const { say } = this.services.configuration;
    const pairingId = this.link?.pairing.id;

    this.link = undefined;

    for (const session of this.chats.keys()) {
      this.hide(session);
    }

    if (ending === 'unpaired') {
      void this.endFromPhone(pairingId).catch(this.warn).then(this.onEnded);

      return;
    }

    // The relay's word is not signed, so it erases nothing.
    if (ending === 'forgotten') {
      this.warn(describeCause('unknown_pairing', say));
    }

    this.onEnded();
  };

  private async endFromPhone(pairingId: string | undefined): Promise<void> {
    const { directories, say } = this.services.configuration;

    if ((await readPairing(directories))?.id === pairingId) {
      await this.disconnect();
    }

    this.tell('info', say('The phone has ended the pairing.'));
  }

  private tell(level: Notice['level'], text: string): void {
    this.services.emit({ type: 'notice', level, text });
  }

  private readonly warn = (error: unknown): void => this.tell('warning', messageOf(error));
}
