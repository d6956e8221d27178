import type { ChatContext } from '../../engine/chat-context.ts';
import type { EngineEvent } from '../../protocol/events.ts';

const KEPT_EVENTS = 20;

/** Follows one chat from its start, for what its state does not hold: how far a turn is, and how the last ended. */
export class Tracker {
  /** `ending` follows a reply with no calls, while checks and hooks have their say. */
  phase: 'idle' | 'starting' | 'stepping' | 'ending' = 'idle';
  /** The replies of this turn so far. */
  steps = 0;
  /** By id, each call that has no result yet. */
  readonly calls = new Map<string, { name: string; subject: string; isRunning: boolean }>();
  /** The latest turn's warnings, receipt and failure, which the log does not keep. */
  outcome: EngineEvent[] = [];
  /** Why the latest turn stopped short. */
  problem: string | undefined;
  /** What the model is told at its next step. */
  note: string | undefined;
  isClosed = false;
  /** Each hears every event, and `undefined` between two steps. */
  readonly followers = new Set<(event?: EngineEvent) => void>();
  /** While this is set, no further call starts. */
  gate: Promise<unknown> | undefined;
  /** Set once the chat is leaving. Takes the messages that come too late for this process. */
  forward: ((text: string) => void) | undefined;

  private askedAt: number | undefined;

  constructor(readonly session: ChatContext) {}

  beforeStep(): void {
    if (this.note) {
      this.session.chat.addNote(this.note);
      this.note = undefined;
    }

    this.phase = 'stepping';
    this.tell();
  }

  async beforeCall(): Promise<void> {
    await (this.phase === 'stepping' && this.gate);
  }

  hear(event: EngineEvent): void {
    if (event.type === 'turn_start') {
      Object.assign(this, { phase: 'starting', steps: 0, outcome: [], problem: undefined });
    } else if (event.type === 'turn_end') {
      this.phase = 'idle';
      this.calls.clear();

      if (event.result.outcome === 'failed') {
        this.problem = event.result.failure.message;
        this.outcome.push(event);
      }
    } else if (event.type === 'tool_start') {
      this.calls.set(event.call.id, {
        name: event.call.name,
        subject: event.display.subject,
        isRunning: false,
      });
    } else if (event.type === 'tool_running') {
      Object.assign(this.calls.get(event.callId) ?? {}, { isRunning: true });
    } else if (event.type === 'message' && event.message.role === 'tool') {
      this.calls.delete(event.message.callId);
    } else if (event.type === 'message' && event.message.role === 'assistant') {
      this.steps += 1;
      this.phase = event.message.content.some(({ type }) => type === 'tool_call') ? 'stepping' : 'ending';
    } else if (event.type === 'receipt' || (event.type === 'notice' && event.level === 'warning')) {
      this.outcome = [...this.outcome, event].slice(-KEPT_EVENTS);
    }

    this.excuseWaiting(event);
    this.tell(event);
  }

  /** A time limit does not count the wait for an answer, so neither does what the model is told of it. */
  private excuseWaiting({ type }: EngineEvent): void {
    if (type === 'question') {
      this.askedAt ??= Date.now();
    } else if (type === 'question_closed') {
      const limit = this.phase === 'stepping' ? this.session.turn.timeLimit : undefined;

      if (limit && this.askedAt) {
        limit.endsAt += Date.now() - this.askedAt;
      }

      this.askedAt = undefined;
    }
  }

  private tell(event?: EngineEvent): void {
    for (const follower of this.followers) {
      follower(event);
    }
  }
}
