import { BananaError } from '../../protocol/errors.ts';
import type { Engines } from './engines.ts';
import { type Peer, StdioSession } from './session.ts';

const MAX_IDLE = 64;

/** The sessions that the client has named, by its ids. */
export class StdioSessions {
  private readonly open = new Map<string, StdioSession>();
  private isStopped = false;

  constructor(
    private readonly engines: Engines,
    private readonly peer: Peer,
  ) {}

  find(sessionId: string): StdioSession | undefined {
    return this.open.get(sessionId);
  }

  ofChat(chatId: string | undefined): StdioSession | undefined {
    return chatId === undefined ? undefined : [...this.open.values()].find((each) => each.chatId === chatId);
  }

  /** Any id will do: Banya's client makes up its own, and never reads ours. */
  take(sessionId: string): StdioSession {
    if (this.isStopped) {
      throw new BananaError('closed', 'The engine is closing.');
    }

    const session = this.open.get(sessionId) ?? new StdioSession(sessionId, this.engines, this.peer);

    // The map's order is that of last use.
    this.open.delete(sessionId);

    for (const stale of [...this.open.values()].filter(({ isIdle }) => isIdle).slice(0, -MAX_IDLE)) {
      this.open.delete(stale.id);
      stale.close().catch(() => {});
    }

    this.open.set(sessionId, session);

    return session;
  }

  async stopAll(): Promise<void> {
    this.isStopped = true;
    await Promise.allSettled([...this.open.values()].map((session) => session.close()));
  }
}
