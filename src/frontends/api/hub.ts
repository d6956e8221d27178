/** The little that the sockets and the routes of one server have in common. */
import type { OpenClient } from '../../protocol/client/options.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Connection } from './connection.ts';
import { type Circumstances, Conversation, type ConversationOptions } from './conversation.ts';
import type { Limits } from './limits.ts';

const MAX_REMEMBERED_WARNINGS = 100;

export class Hub {
  /** Those that have shown the token, until their engines have closed. */
  readonly connections = new Set<Connection>();
  /** Codex's login listens on a fixed port, so only one can run. */
  isSigningIn = false;

  private readonly own: Conversation;
  private readonly warnings = new Set<string>();

  constructor(
    private readonly openClient: OpenClient,
    readonly limits: Limits,
    /** Writes to the server's terminal. */
    readonly print: (text: string) => void,
  ) {
    this.own = this.converse();
  }

  /** Whose workspace and settings an HTTP request has: the only socket's, else the server's own. */
  get forHttp(): Conversation {
    const [first, second] = [...this.connections].filter(({ link }) => link.isOpen);

    return first && !second ? first.conversation : this.own;
  }

  converse(
    options: Partial<Omit<ConversationOptions, 'openClient'>> = {},
    origin?: Circumstances,
  ): Conversation {
    const hear: ConversationOptions['hear'] = (event, client) => {
      this.printWarning(event);
      options.hear?.(event, client);
    };

    return new Conversation({ ...options, openClient: this.openClient, hear }, origin);
  }

  /** Takes a chat from a socket that is gone or silent, so that a client that comes back gets no mere copy. */
  async free(chatId: string, asker?: Connection): Promise<void> {
    for (const connection of this.connections) {
      if (connection !== asker && connection.conversation.holds(chatId)) {
        await connection.releaseUnlessAlive();
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.own.close(), ...[...this.connections].map((connection) => connection.close())]);
  }

  /** Every engine reads the same files, and so has the same warnings. */
  private printWarning(event: EngineEvent): void {
    if (event.type === 'notice' && event.level === 'warning' && !this.warnings.has(event.text)) {
      if (this.warnings.size >= MAX_REMEMBERED_WARNINGS) {
        this.warnings.clear();
      }

      this.warnings.add(event.text);
      this.print(event.text);
    }
  }
}
