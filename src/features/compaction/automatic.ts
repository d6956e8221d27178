/** Compacts during a turn: when the window is nearly full, and when the provider says that it is. */

import { notice, type Turn, type Watcher } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { figure } from '../../i18n/table.ts';
import { hashOf } from '../../platform/files.ts';
import { BananaError, failureOf } from '../../protocol/errors.ts';
import type { Compaction } from '../../protocol/log.ts';
import { type Message, textOf } from '../../protocol/messages.ts';
import { applyCompaction, draftCompaction, roomOf } from './compact.ts';

const MAX_IDLE_COMPACTIONS = 3;
/** After each overflow of one request in turn, the share of the conversation to treat as the room. */
const OVERFLOW_SHARES = [0.8, 0.5];
/** No summary and step fit in less. */
const MIN_ROOM_TOKENS = 600;
/** After an attempt that gained nothing, the next waits for the conversation to grow by this share. */
const GROWTH_BEFORE_RETRY = 0.05;

/** Counts how many times in a row one turn's context has filled with nothing new. */
class IdleCompactions {
  private idle = 0;
  private readonly countedCalls = new Set<string>();
  private readonly outcomes = new Set<string>();

  /** New means a call that succeeded, and that this turn had not already made with the same result. */
  count(messages: readonly Message[]): number {
    const isFirst = this.countedCalls.size === 0;
    const known = this.outcomes.size;
    const actions = new Map<string, string>();

    for (const message of messages) {
      for (const part of message.content) {
        if (part.type === 'tool_call' && !this.countedCalls.has(part.id)) {
          this.countedCalls.add(part.id);
          actions.set(part.id, `${part.name} ${part.arguments}`);
        }
      }

      if (message.role === 'tool' && !message.isError && actions.has(message.callId)) {
        // Timings and process ids differ between two runs that did the same.
        const outcome = `${actions.get(message.callId)} ${textOf(message).replace(/\d+/g, '0')}`;

        this.outcomes.add(hashOf(outcome));
      }
    }

    this.idle = isFirst || this.outcomes.size > known ? 0 : this.idle + 1;

    return this.idle;
  }
}

/** Lives for one turn. */
export class AutomaticCompaction {
  private readonly idleCompactions = new IdleCompactions();
  private hasFailed = false;
  private gainedNothing = false;
  private retryAt = 0;
  private overflows = { of: -1, count: 0 };

  constructor(
    private readonly session: ChatContext,
    private readonly turn: Turn,
    /** The watchers whose `beforeStep` came before the compaction. */
    private readonly others: readonly Watcher[],
  ) {}

  async whenNearlyFull(): Promise<void> {
    const { chat } = this.turn;

    if (!this.hasFailed && chat.tokens >= this.retryAt) {
      const isDone = await this.attempt('size', roomOf(this.session));

      this.retryAt = isDone ? 0 : chat.tokens * (1 + GROWTH_BEFORE_RETRY);
    }
  }

  /** `step` tells one request from the next. True means that it is worth making again. */
  async afterOverflow(step: number): Promise<boolean> {
    const count = this.overflows.of === step ? this.overflows.count : 0;
    const share = OVERFLOW_SHARES[count];

    this.overflows = { of: step, count: count + 1 };

    return (
      share !== undefined &&
      this.attempt('overflow', Math.min(roomOf(this.session), this.turn.chat.history.size * share))
    );
  }

  private async attempt(cause: 'size' | 'overflow', room: number): Promise<boolean> {
    const { session, turn } = this;
    const { say } = session.configuration;

    if (roomOf(session) < MIN_ROOM_TOKENS) {
      session.tellOnce(
        'warning',
        say(
          "This model's context window is too small to work in: the system prompt and tools alone take about {0} tokens. Give it a larger window, or choose another model.",
          figure(turn.chat.gauge.prefix),
        ),
      );

      return false;
    }

    if (
      !this.gainedNothing &&
      this.idleCompactions.count(turn.chat.history.messages) >= MAX_IDLE_COMPACTIONS
    ) {
      throw new BananaError(
        'loop',
        say(
          'Stopped: the context filled up again after {0} compactions, with nothing new done in between. Ask for a smaller piece of the work, or choose a model with a larger window.',
          MAX_IDLE_COMPACTIONS,
        ),
      );
    }

    const compaction = await draftCompaction(session, { cause, room }, turn).catch((error: unknown) =>
      this.fail(error),
    );

    this.gainedNothing = !compaction;

    if (compaction) {
      await this.apply(compaction);
    }

    return compaction !== undefined;
  }

  private async apply(compaction: Compaction): Promise<void> {
    const { session, turn } = this;
    const { say } = session.configuration;
    const { before, after } = await applyCompaction(session, turn, compaction);
    turn.emit(
      notice(
        'info',
        compaction.summary
          ? say(
              'Summarised the conversation, from {0} to about {1} tokens. /clean show prints the summary, and /clean undo takes it back.',
              before,
              after,
            )
          : say(
              'Trimmed tool output, from {0} to about {1} tokens. /clean undo brings it back.',
              before,
              after,
            ),
      ),
    );

    // What they had told the model, such as a folder's rules, may just have gone.
    for (const watcher of this.others) {
      await watcher.beforeStep?.(turn);
    }
  }

  /** The request may fit all the same, so only what would stop it too ends the turn. */
  private fail(error: unknown): undefined {
    const { code, message } = failureOf(error);
    const { say } = this.session.configuration;

    if (this.turn.signal.aborted || code === 'budget' || code === 'storage') {
      throw error;
    }

    this.hasFailed = true;
    this.turn.emit(
      notice('warning', say('The conversation could not be compacted, and is unchanged. {0}', message)),
    );
  }
}
