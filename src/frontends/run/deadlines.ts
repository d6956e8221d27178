import type { EngineEvent } from '../../protocol/events.ts';

/** In milliseconds; 0 switches a limit off. */
export interface TimeLimits {
  /** For the whole turn. */
  timeout: number;
  /** From the start of the turn to the first tool call. */
  idleAbort: number;
  /** Between later tool calls, not counting the time that they run. */
  thinkingAbort: number;
}

export interface Expiry {
  reason: 'timeout' | 'idle_abort';
  message: string;
}

/** A limit on how long the turn, or the model, may take. */
interface Wait {
  expiry: Expiry;
  leftMs: number;
  /** Absent while the clock is stopped. */
  running?: { timer: NodeJS.Timeout; since: number };
}

function expiryOf(limitMs: number, reason: Expiry['reason'], what: string, flag: string): Expiry {
  return { reason, message: `${what} ${limitMs / 1000} s (${flag}).` };
}

/** Watches one turn's events, and reports a time limit that runs out. */
export class Deadlines {
  private turn: Wait | undefined;
  private wait: Wait | undefined;
  /** The program is at work of its own, such as a compaction or a review. */
  private isPaused = false;
  /** No clock runs while a person is waited for. */
  private readonly openQuestions = new Set<string>();
  private readonly openCalls = new Set<string>();
  private streamingCall: string | undefined;

  constructor(
    private readonly limits: TimeLimits,
    private readonly timeoutFlag: string,
    private readonly onExpiry: (expiry: Expiry) => void,
  ) {}

  observe(event: EngineEvent): void {
    const { timeout, idleAbort } = this.limits;

    if (event.type === 'turn_start') {
      const expiry = expiryOf(timeout, 'timeout', 'The turn did not finish within', this.timeoutFlag);

      this.turn = timeout > 0 ? { expiry, leftMs: timeout } : undefined;
      this.startWait(idleAbort, 'The model made no tool call within', '--idle-abort');
    } else if (event.type === 'call_delta' && event.callId !== this.streamingCall) {
      // A model that has begun to write a call is not idle, however long the file in it is.
      this.streamingCall = event.callId;
      this.waitForNextCall();
    } else if (event.type === 'tool_start') {
      this.openCalls.add(event.call.id);
      this.endWait();
    } else if (event.type === 'message' && event.message.role === 'tool') {
      this.openCalls.delete(event.message.callId);

      if (this.openCalls.size === 0) {
        this.waitForNextCall();
      }
    } else if (event.type === 'progress') {
      this.isPaused = event.progress !== null;
    } else if (event.type === 'question') {
      this.openQuestions.add(event.question.id);
    } else if (event.type === 'question_closed') {
      this.openQuestions.delete(event.questionId);
    } else if (event.type === 'turn_end') {
      this.setClock(this.turn, false);
      this.turn = undefined;
      this.endWait();
    }

    this.setClock(this.turn, this.openQuestions.size === 0);
    this.setClock(this.wait, this.openQuestions.size === 0 && !this.isPaused);
  }

  private waitForNextCall(): void {
    this.startWait(
      this.limits.thinkingAbort,
      'The model made no further tool call within',
      '--thinking-abort',
    );
  }

  private startWait(limitMs: number, what: string, flag: string): void {
    this.endWait();

    if (limitMs > 0) {
      this.wait = { expiry: expiryOf(limitMs, 'idle_abort', what, flag), leftMs: limitMs };
    }
  }

  private endWait(): void {
    this.setClock(this.wait, false);
    this.wait = undefined;
  }

  private setClock(wait: Wait | undefined, runs: boolean): void {
    if (wait && runs && !wait.running) {
      const timer = setTimeout(() => this.onExpiry(wait.expiry), Math.max(0, wait.leftMs));

      wait.running = { timer, since: performance.now() };
    } else if (wait?.running && !runs) {
      clearTimeout(wait.running.timer);
      wait.leftMs -= performance.now() - wait.running.since;
      wait.running = undefined;
    }
  }
}
