/** A socket that has shown the token: the order in which its requests run, and their end. */
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { EventFrames } from './event-frames.ts';
import { answerRequest, type Caller, type QueuedRequest } from './handlers.ts';
import type { Hub } from './hub.ts';
import { MEGABYTE } from './limits.ts';
import { parseRequest, type SocketRequest } from './requests.ts';
import type { Sender } from './sender.ts';
import type { ApiSession } from './session.ts';

/** Settings that a user changes in order to affect the turn under way. */
const URGENT_SETTINGS = ['yolo', 'useBananaGuard', 'permissions'];

const CHANGES_OF_CHAT: readonly QueuedRequest['type'][] = [
  'set_workspace',
  'load_session',
  'delete_session',
  'clear_history',
  'clean',
  'init',
  'set_beta_features',
  'set_imagegen',
];

/** Whether it changes the chat, so that it must wait for the turns before it. */
function waitsForTurns(request: QueuedRequest): boolean {
  return request.type === 'update_config'
    ? Object.keys(request.config).some((key) => !URGENT_SETTINGS.includes(key))
    : CHANGES_OF_CHAT.includes(request.type);
}

export class Connection implements Caller {
  readonly session: ApiSession;
  readonly frames: EventFrames;
  knownChatId: string | undefined;

  /** Requests start in order. Turns have a line of their own, so that a list need not wait for one. */
  private requests: Promise<void> = Promise.resolve();
  private turns: Promise<void> = Promise.resolve();
  /** One for each request that has had no reply. */
  private readonly waiting = new Set<AbortController>();
  private waitingBytes = 0;
  private closing: Promise<void> | undefined;

  constructor(
    readonly hub: Hub,
    readonly sender: Sender,
  ) {
    this.frames = new EventFrames(sender);
    this.session = hub.openSession({ attended: true, whenRead: sender.whenRead, hear: this.frames.hear });
    hub.connections.add(this);
  }

  receive(text: string): void {
    this.dispatch(text).catch(this.fail);
  }

  async releaseUnlessAlive(): Promise<void> {
    if (!(await this.sender.isAlive())) {
      this.cancel();
      await (this.closing ?? this.turns.then(() => this.session.release()));
    }
  }

  /** Stopping the turn denies its tickets. What it has finished is in the log. */
  close(): Promise<void> {
    this.closing ??= this.end()
      .catch((error: unknown) => this.hub.print(messageOf(error)))
      .finally(() => this.hub.connections.delete(this));

    return this.closing;
  }

  private async end(): Promise<void> {
    this.cancel();

    // The first ends whatever a request is waiting for, and the second whatever that request went on to open.
    await this.session.close();
    await this.requests;
    await this.turns;
    await this.session.close();
  }

  private cancel(): void {
    for (const controller of this.waiting) {
      controller.abort();
    }
  }

  private readonly fail = (error: unknown): void =>
    this.sender.send({ type: 'error', message: messageOf(error) });

  private async dispatch(text: string): Promise<void> {
    const request: SocketRequest = parseRequest(text);

    if (request.type === 'auth') {
      this.sender.send({ type: 'auth_success' });
    } else if (request.type === 'cancel') {
      this.cancel();
    } else if (request.type === 'permission_response') {
      const consent = request.session ? 'session' : 'once';

      await this.frames.answer(request.ticketId, { decision: request.allowed ? consent : 'deny' });
    } else if (request.type !== 'browser_bridge_ready' && request.type !== 'browser_state') {
      this.enqueue(request, text.length);
    }
  }

  private enqueue(request: QueuedRequest, bytes: number): void {
    const { waitingRequests, waitingBytes } = this.hub.limits;
    const controller = new AbortController();

    if (this.waiting.size >= waitingRequests || this.waitingBytes + bytes > waitingBytes) {
      throw new BananaError(
        'too_large',
        `At most ${waitingRequests} requests, of ${waitingBytes / MEGABYTE} MB in all, may wait. Wait for replies.`,
      );
    }

    const run = async (): Promise<void> => {
      await this.sender.whenRead(controller.signal);

      if (!this.closing) {
        await answerRequest(this, request, controller.signal).then(
          (reply) => this.sender.send(reply),
          this.fail,
        );
      }

      this.waiting.delete(controller);
      this.waitingBytes -= bytes;
    };

    this.waiting.add(controller);
    this.waitingBytes += bytes;
    this.requests = this.requests.then(async () => {
      if (request.type === 'chat') {
        this.turns = this.turns.then(run);
      } else if (request.type === 'trigger_codex_login') {
        void run();
      } else {
        await (waitsForTurns(request) ? this.turns.then(run) : run());
      }
    });
  }
}
