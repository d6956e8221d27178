/** An engine's side of the pairing: whether it is in force, and how it begins and ends. */

import type { Say } from '../../i18n/language.ts';
import type { Directories } from '../../platform/environment.ts';
import type { ChatStatus } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Notice } from '../../protocol/events.ts';
import type { Host } from '../../protocol/host.ts';
import { relayUrlOf } from '../../remote/address.ts';
import { describeCause } from '../../remote/failures.ts';
import type { Pairing } from '../../remote/pairing.ts';
import { type LinkUser, RelayLink } from './link.ts';
import { Mirror } from './mirror.ts';
import { readPairing, savePairing } from './saved-pairing.ts';

export interface CompanionSetting {
  client: Client;
  directories: Directories;
  host: Host;
  say: Say;
  tell(level: Notice['level'], text: string): void;
  openChats(): ChatStatus[];
  /** Replaces the secrets in a text. */
  hide(text: string): string;
  /** Sets or removes `remoteUuid`. */
  saveId(pairingId: string | undefined): Promise<void>;
}

export class Companion {
  private current: { pairing: Pairing; link: RelayLink; user: LinkUser; mirror: Mirror } | undefined;

  constructor(readonly setting: CompanionSetting) {}

  get mirror(): Mirror | undefined {
    return this.current?.mirror;
  }

  get status(): { pairing: Pairing; isConnected: boolean } | undefined {
    return this.current && { pairing: this.current.pairing, isConnected: this.current.link.isConnected };
  }

  /** Resolves to false when that pairing has no saved key. It does not wait for the relay. */
  async resume(pairingId: string): Promise<boolean> {
    const pairing = await readPairing(this.setting.directories);

    if (pairing?.id === pairingId) {
      this.follow({ ...pairing, relayUrl: relayUrlOf(pairing.relayUrl, this.setting.say) });
    }

    return pairing?.id === pairingId;
  }

  /** Takes the place of any earlier pairing. */
  async adopt(pairing: Pairing): Promise<void> {
    const link = this.current?.link;

    await savePairing(this.setting.directories, pairing);
    await Promise.all([link?.unpair(), this.setting.saveId(pairing.id)]);
    this.follow(pairing);
  }

  /** Resolves to whether there was a pairing. */
  async disconnect(): Promise<boolean> {
    const told = this.current?.link.unpair();
    const wasPaired = (await readPairing(this.setting.directories)) !== undefined;

    this.stopMirror();
    await Promise.all([told, wasPaired && savePairing(this.setting.directories, undefined)]);
    await this.setting.saveId(undefined);

    return wasPaired;
  }

  async close(): Promise<void> {
    const { current } = this;

    this.stopMirror();
    await current?.link.leave(current.user);
  }

  private stopMirror(): void {
    this.current?.mirror.close();
    this.current = undefined;
  }

  private follow(pairing: Pairing): void {
    const { client, directories, host, say, tell, openChats, hide } = this.setting;
    const warn = (error: unknown): void => tell('warning', messageOf(error));
    const isStillSaved = async (): Promise<boolean> => (await readPairing(directories))?.id === pairing.id;

    const user: LinkUser = {
      hear: (payload): Promise<void> =>
        payload.type === 'unpair' ? this.endFromPhone().catch(warn) : mirror.hear(payload),
      lose: (cause): void => {
        if (this.current?.user === user) {
          this.stopMirror();
        }

        // The relay's word is not signed, so it erases nothing.
        if (cause === 'forgotten') {
          warn(describeCause('unknown_pairing', say));
        }
      },
    };
    const link = RelayLink.join(host, { pairing, env: host.env, isStillSaved }, user, warn);
    const mirror = new Mirror(client, link, openChats(), hide);

    this.current = { pairing, link, user, mirror };
  }

  private async endFromPhone(): Promise<void> {
    const { say, tell } = this.setting;

    await this.disconnect();
    tell('info', say('The phone has ended the pairing.'));
  }
}
