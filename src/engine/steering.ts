/** Holds what the user types during a turn, until the model's next step. */

import type { Watcher } from '../agent/turn.ts';
import { record, type Turn } from '../agent/turn.ts';
import type { UserMessage } from '../protocol/messages.ts';

export class Steering implements Watcher {
  private readonly waiting: { text: string; settle(delivered: boolean): void }[] = [];

  constructor(private readonly compose: (turn: Turn, text: string) => Promise<UserMessage>) {}

  offer(text: string): Promise<boolean> {
    return new Promise((settle) => this.waiting.push({ text, settle }));
  }

  async beforeStep(turn: Turn): Promise<void> {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      record(turn, { ...(await this.compose(turn, next.text)), steering: true });
      this.waiting.shift();
      next.settle(true);
    }
  }

  /** The turn is over, so what is left goes back to whoever typed it. */
  giveBack(): void {
    for (const { settle } of this.waiting.splice(0)) {
      settle(false);
    }
  }
}
