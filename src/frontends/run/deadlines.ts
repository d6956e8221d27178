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

/** Watches one turn's events, and reports a time limit that runs out. */
export class Deadlines {
  private turnTimer: NodeJS.Timeout | undefined;
  private waitTimer: NodeJS.Timeout | undefined;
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
      this.turnTimer = this.after(timeout, 'timeout', 'The turn did not finish within', this.timeoutFlag);
      this.waitTimer = this.after(
        idleAbort,
        'idle_abort',
        'The model made no tool call within',
        '--idle-abort',
      );
    } else if (event.type === 'call_delta' && event.callId !== this.streamingCall) {
      // A model that has begun to write a call is not idle, however long the file in it is.
      this.streamingCall = event.callId;
      this.waitForNextCall();
    } else if (event.type === 'tool_start') {
      this.openCalls.add(event.call.id);
      clearTimeout(this.waitTimer);
    } else if (event.type === 'message' && event.message.role === 'tool') {
      this.openCalls.delete(event.message.callId);

      if (this.openCalls.size === 0) {
        this.waitForNextCall();
      }
    } else if (event.type === 'turn_end') {
      clearTimeout(this.turnTimer);
      clearTimeout(this.waitTimer);
    }
  }

  private waitForNextCall(): void {
    clearTimeout(this.waitTimer);
    this.waitTimer = this.after(
      this.limits.thinkingAbort,
      'idle_abort',
      'The model made no further tool call within',
      '--thinking-abort',
    );
  }

  private after(
    limitMs: number,
    reason: Expiry['reason'],
    what: string,
    flag: string,
  ): NodeJS.Timeout | undefined {
    const message = `${what} ${limitMs / 1000} s (${flag}).`;

    return limitMs > 0 ? setTimeout(() => this.onExpiry({ reason, message }), limitMs) : undefined;
  }
}
