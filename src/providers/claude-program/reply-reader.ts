/** Reads one reply of the model from the API events that `claude` passes on. */

import type { RawMessageStreamEvent, StopReason } from '@anthropic-ai/sdk/resources/messages';
import { argumentsOf, type ToolCallPart } from '../../protocol/messages.ts';
import type { Reply } from '../reply.ts';
import { TransientError } from '../retries.ts';
import { createAnthropicReader } from '../wires/anthropic-reader.ts';
import { ownName } from './bridge.ts';

/** `claude` would mend this by telling the model things that are not in our chat, so a new one is asked. */
export function brokenReply(): TransientError {
  return new TransientError('The reply through claude ended before it was complete');
}

export class ReplyReader {
  hasStarted = false;
  isAnsweredByProgram = false;

  readonly #calls: { call: ToolCallPart; id: string; name: string }[] = [];
  readonly #read: (event: RawMessageStreamEvent) => void;
  #reason: StopReason | null = null;
  #hasText = false;

  constructor(reply: Reply) {
    this.#read = createAnthropicReader(reply, (id, name) => {
      const call = reply.startCall(id, ownName(name));

      this.#calls.push({ call, id, name });

      return call;
    });
  }

  /**
   * Whether the program now waits for us. After any other reply it goes on by itself: it asks the model to
   * continue, or refuses a call that our loop may well run under an alias.
   */
  leavesProgramWaiting(offered: readonly string[]): boolean {
    if (this.#calls.length === 0) {
      return this.#reason === 'end_turn' && this.#hasText;
    }

    return (
      this.#reason === 'tool_use' &&
      !this.isAnsweredByProgram &&
      this.#calls.every(({ call, id, name }) => call.id === id && offered.includes(name) && argumentsOf(call))
    );
  }

  read(event: RawMessageStreamEvent): void {
    // The program closes a broken stream with `message_stop` too, but gives no reason first.
    if (
      (event.type === 'message_start' && this.hasStarted) ||
      (event.type === 'message_stop' && !this.#reason)
    ) {
      throw brokenReply();
    }

    if (event.type === 'message_start') {
      this.hasStarted = true;
    } else if (event.type === 'message_delta') {
      this.#reason = event.delta.stop_reason ?? this.#reason;
    } else if (event.type === 'content_block_delta' && event.delta.type === 'text_delta') {
      this.#hasText ||= event.delta.text.trim() !== '';
    }

    this.#read(event);
  }
}
