/** The links to every paired machine. They live apart from the screens, which a hidden page may not draw. */
import type { Pairing } from '../src/remote/pairing.ts';
import { PhoneLink } from '../src/remote/phone/link.ts';
import { deliverFarewells } from '../src/remote/phone/pairing.ts';
import { keyOf, listPairings } from '../src/remote/phone-storage.ts';
import { storage } from './storage.ts';

export class Machines {
  links: PhoneLink[] = [];
  /** A computer was unpaired while the relay was out of reach, and has not been told. */
  owesFarewell = false;
  private readonly listeners = new Set<() => void>();

  async load(): Promise<void> {
    for (const pairing of await listPairings(storage)) {
      await this.add(pairing);
    }

    if ((await storage.keys()).some((key) => key.startsWith(keyOf('farewell', '')))) {
      void this.sayFarewell();
    }
  }

  async add(pairing: Pairing): Promise<void> {
    const link = await PhoneLink.open(storage, pairing);

    link.subscribe(() => this.announce());
    this.links = [...this.links, link];
    this.announce();
  }

  async unpair(link: PhoneLink): Promise<void> {
    if (!(await link.unpair())) {
      void this.sayFarewell();
    }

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

  /** Keeps trying for as long as the page lives. */
  private async sayFarewell(): Promise<void> {
    this.owesFarewell = true;
    this.owesFarewell = !(await deliverFarewells(storage, new AbortController().signal));
    this.announce();
  }

  private announce(): void {
    for (const listener of this.listeners) {
      listener();
    }
  }
}
