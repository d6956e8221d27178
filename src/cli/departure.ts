import type { Duplex } from 'node:stream';
import type { Holder } from '../engine/configuration/options.ts';
import type { Client } from '../protocol/client/client.ts';
import type { MovedChat } from '../protocol/open-chats.ts';

/** Holds a terminal's chat, and collects what it takes along if `/background` moves it. Every chat's start loads this. */
export class Departure implements Holder {
  readonly kind = 'terminal';
  /** Known after `settle`. */
  moved: MovedChat | undefined;

  private moving: Promise<MovedChat | undefined> | undefined;
  private carried: string[] = [];

  readonly serve = (client: Client, socket: Duplex, token: string): void =>
    void import('../link/attach.ts').then(({ acceptClient }) => acceptClient(client, socket, token));

  moveOut(moving: Promise<MovedChat | undefined>): void {
    const outlast = (): void => {};

    // From here on, a terminal that closes must not end the process before the next one has the chat.
    process.on('SIGHUP', outlast);
    this.moving = moving.catch(() => undefined);
    void this.moving.then((moved) => {
      if (!moved) {
        this.moving = undefined;
        process.off('SIGHUP', outlast);
      }
    });
  }

  isPending(): boolean {
    return this.moving !== undefined;
  }

  carry(texts: string[]): void {
    this.carried = texts;
  }

  /** Call it before the engine closes. */
  async settle(): Promise<void> {
    this.moved = await this.moving;
    this.moved?.queued.unshift(...this.carried);
  }
}
