/** The links to every paired machine. They live apart from the screens, which a hidden page may not draw. */
import type { Pairing } from '../src/remote/pairing.ts';
import { PhoneLink } from '../src/remote/phone.ts';
import { listPairings } from '../src/remote/phone-storage.ts';
import { storage } from './storage.ts';

export class Machines {
  links: PhoneLink[] = [];
  private readonly listeners = new Set<() => void>();

  async load(): Promise<void> {
    for (const pairing of await listPairings(storage)) {
      await this.add(pairing);
    }
  }

  async add(pairing: Pairing): Promise<void> {
    const link = await PhoneLink.open(storage, pairing);

    link.subscribe(() => this.announce());
    this.links = [...this.links, link];
    this.announce();
  }

  async unpair(link: PhoneLink): Promise<void> {
    await link.unpair();
    link.close();
    this.links = this.links.filter((other) => other !== link);
    this.announce();
  }

  find(pairingId: string): PhoneLink | undefined {
    return this.links.find(({ pairing }) => pairing.id === pairingId);
  }

  reconnect(): void {
    for (const link of this.links) {
      link.reconnect();
    }
  }

  subscribe(listener: () => void): void {
    this.listeners.add(listener);
  }

  private announce(): void {
    for (const listener of this.listeners) {
      listener();
    }
  }
}
