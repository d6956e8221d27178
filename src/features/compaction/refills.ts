import { createHash } from 'node:crypto';
import { type Message, textOf } from '../../protocol/messages.ts';

/** Counts how many times in a row one turn's context has filled with nothing new. */
export class Refills {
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

        this.outcomes.add(createHash('sha256').update(outcome).digest('base64'));
      }
    }

    this.idle = isFirst || this.outcomes.size > known ? 0 : this.idle + 1;

    return this.idle;
  }
}
