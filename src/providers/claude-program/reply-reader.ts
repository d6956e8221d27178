/** Reads one reply of the model from the API events that `claude` passes on. */
import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
} from '@anthropic-ai/sdk/resources/messages';
import { type AssistantMessage, argumentsOf, type ToolCallPart } from '../../protocol/messages.ts';
import { count, type Reply } from '../reply.ts';
import { TransientError } from '../retries.ts';
import { ownName } from './bridge.ts';

const STOPS: Partial<Record<StopReason, AssistantMessage['stop']>> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'refusal',
};

/** `claude` would mend this by telling the model things that are not in our chat, so a new one is asked. */
export function brokenReply(): TransientError {
  return new TransientError('The reply through claude ended before it was complete');
}

export class ReplyReader {
  hasStarted = false;
  isAnsweredByProgram = false;

  readonly #calls = new Map<number, { call: ToolCallPart; id: string; name: string }>();
  #reason: StopReason | null = null;
  #hasText = false;

  constructor(private readonly reply: Reply) {}

  /**
   * Whether the program now waits for us. After any other reply it goes on by itself: it asks the model to
   * continue, or refuses a call that our loop may well run under an alias.
   */
  leavesProgramWaiting(offered: readonly string[]): boolean {
    const calls = [...this.#calls.values()];

    if (calls.length === 0) {
      return this.#reason === 'end_turn' && this.#hasText;
    }

    return (
      this.#reason === 'tool_use' &&
      !this.isAnsweredByProgram &&
      calls.every(({ call, id, name }) => call.id === id && offered.includes(name) && argumentsOf(call))
    );
  }

  read(event: RawMessageStreamEvent): void {
    switch (event.type) {
      case 'message_start':
        if (this.hasStarted) {
          throw brokenReply();
        }

        this.hasStarted = true;
        this.#addUsage(event.message.usage, event.message.usage?.cache_creation?.ephemeral_1h_input_tokens);
        break;
      case 'content_block_start':
        this.#startBlock(event.index, event.content_block);
        break;
      case 'content_block_delta':
        this.#extendBlock(event.index, event.delta);
        break;
      case 'message_delta':
        this.#reason = event.delta.stop_reason ?? this.#reason;
        this.#addUsage(event.usage, this.reply.usage?.cacheWriteHour);
        break;
      case 'message_stop':
        // The program closes a broken stream with this event too, but gives no reason first.
        if (!this.#reason) {
          throw brokenReply();
        }

        this.reply.stop = STOPS[this.#reason] ?? 'end';
        break;
    }
  }

  #startBlock(index: number, block: ContentBlock): void {
    if (block.type === 'tool_use') {
      const call = this.reply.startCall(block.id, ownName(block.name));

      this.#calls.set(index, { call, id: block.id, name: block.name });
      this.reply.addArguments(call, '');
    }
  }

  #extendBlock(index: number, delta: RawContentBlockDelta): void {
    const call = this.#calls.get(index)?.call;

    if (delta.type === 'text_delta') {
      this.#hasText ||= delta.text.trim() !== '';
      this.reply.addText(delta.text);
    } else if (delta.type === 'thinking_delta') {
      this.reply.addReasoning(delta.thinking);
    } else if (delta.type === 'input_json_delta' && call) {
      this.reply.addArguments(call, delta.partial_json);
    }
  }

  #addUsage(usage: MessageDeltaUsage | undefined, cacheWriteHour: number | undefined): void {
    const before = this.reply.usage;

    if (usage) {
      this.reply.usage = {
        input: count(usage.input_tokens ?? before?.input),
        cacheRead: count(usage.cache_read_input_tokens ?? before?.cacheRead),
        cacheWrite: count(usage.cache_creation_input_tokens ?? before?.cacheWrite),
        ...(count(cacheWriteHour) > 0 && { cacheWriteHour }),
        output: count(usage.output_tokens ?? before?.output),
      };
    }
  }
}
