/** The little that the sockets and the routes of one server have in common. */
import type { OpenClient } from '../../protocol/client/options.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Limits } from './limits.ts';
import type { Sender } from './sender.ts';
import { ApiSession, type ApiSessionOptions, type SessionSetup } from './session.ts';

const MAX_REMEMBERED_WARNINGS = 100;

/** What the hub needs of a connection. */
export interface HubMember {
  sender: Sender;
  session: ApiSession;
  releaseUnlessAlive(): Promise<void>;
  close(): Promise<void>;
}

export class Hub {
  /** Those that have shown the token, until their engines have closed. */
  readonly connections = new Set<HubMember>();
  /** Codex's login listens on a fixed port, so only one can run. */
  isSigningIn = false;

  private readonly own: ApiSession;
  private readonly warnings = new Set<string>();

  constructor(
    private readonly openClient: OpenClient,
    readonly limits: Limits,
    /** Writes to the server's terminal. */
    readonly print: (text: string) => void,
  ) {
    this.own = this.openSession();
  }

  /** Whose workspace and settings an HTTP request has: the only socket's, else the server's own. */
  get forHttp(): ApiSession {
    const [first, second] = [...this.connections].filter(({ sender }) => sender.isOpen);

    return first && !second ? first.session : this.own;
  }

  openSession(
    options: Partial<Omit<ApiSessionOptions, 'openClient'>> = {},
    origin?: SessionSetup,
  ): ApiSession {
    const hear: ApiSessionOptions['hear'] = (event, client) => {
      this.printForOperator(event);
      options.hear?.(event, client);
    };

    return new ApiSession({ ...options, openClient: this.openClient, hear }, origin);
  }

  /** Takes a chat from a socket that is gone or silent, so that a client that comes back gets no mere copy. */
  async free(chatId: string, asker?: HubMember): Promise<void> {
    for (const connection of this.connections) {
      if (connection !== asker && connection.session.holds(chatId)) {
        await connection.releaseUnlessAlive();
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.own.close(), ...[...this.connections].map((connection) => connection.close())]);
  }

  /** Every engine reads the same files, and so has the same warnings. */
  private printForOperator(event: EngineEvent): void {
    if (event.type === 'sign_in_output') {
      this.print(event.text);
    } else if (event.type === 'notice' && event.level === 'warning' && !this.warnings.has(event.text)) {
      if (this.warnings.size >= MAX_REMEMBERED_WARNINGS) {
        this.warnings.clear();
      }

      this.warnings.add(event.text);
      this.print(event.text);
    }
  }
}
