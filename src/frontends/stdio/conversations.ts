import { BananaError } from '../../protocol/errors.ts';
import { Conversation, type Peer } from './conversation.ts';
import type { Engines } from './engines.ts';

const MAX_IDLE = 64;

/** The sessions that the client has named, by its ids. */
export class Conversations {
  private readonly open = new Map<string, Conversation>();
  private isStopped = false;

  constructor(
    private readonly engines: Engines,
    private readonly peer: Peer,
  ) {}

  find(sessionId: string): Conversation | undefined {
    return this.open.get(sessionId);
  }

  ofChat(chatId: string | undefined): Conversation | undefined {
    return chatId === undefined ? undefined : [...this.open.values()].find((each) => each.chatId === chatId);
  }

  /** Any id will do: Banya's client makes up its own, and never reads ours. */
  take(sessionId: string): Conversation {
    if (this.isStopped) {
      throw new BananaError('closed', 'The engine is closing.');
    }

    const conversation = this.open.get(sessionId) ?? new Conversation(sessionId, this.engines, this.peer);

    // The map's order is that of last use.
    this.open.delete(sessionId);

    for (const stale of [...this.open.values()].filter(({ isIdle }) => isIdle).slice(0, -MAX_IDLE)) {
      this.open.delete(stale.id);
      stale.close().catch(() => {});
    }

    this.open.set(sessionId, conversation);

    return conversation;
  }

  async stopAll(): Promise<void> {
    this.isStopped = true;
    await Promise.allSettled([...this.open.values()].map((conversation) => conversation.close()));
  }
}
