/** Repairs the replies of servers that leave think tags and tool calls in the text. */
import type { StreamEvent } from '../../protocol/events.ts';
import {
  type AssistantMessage,
  callsOf,
  type ToolCallPart,
  type ToolSpec,
  textOf,
} from '../../protocol/messages.ts';
import { joinText } from '../history.ts';
import type { ModelEvent, Provider } from '../provider.ts';
import { randomCallId } from '../reply.ts';
import { callOpenings, callsAfterReasoning, callsInText } from './text-calls.ts';
import { MAX_LEADING_SPACE, type TextPiece, ThinkSplitter } from './think-tags.ts';

/** Holds the answer back for as long as it begins as a call does. Any other answer passes at once. */
class AnswerBuffer {
  text = '';
  #state: 'undecided' | 'held' | 'passing' = 'undecided';

  constructor(private readonly tools: readonly ToolSpec[]) {}

  get isHeld(): boolean {
    return this.#state === 'held';
  }

  add(text: string): StreamEvent[] {
    this.text += text;

    if (this.#state !== 'undecided') {
      return this.isHeld ? [] : [{ type: 'text_delta', text }];
    }

    const start = this.text.replace(/\s/g, '');
    const openings = callOpenings(this.tools);

    if (openings.some((opening) => start.startsWith(opening))) {
      this.#state = 'held';

      return [];
    }

    const mayBeCall =
      this.text.length <= MAX_LEADING_SPACE && openings.some((opening) => opening.startsWith(start));

    return mayBeCall ? [] : this.release();
  }

  release(): StreamEvent[] {
    const unsent = this.#state === 'passing' ? '' : this.text;

    this.#state = 'passing';

    return unsent ? [{ type: 'text_delta', text: unsent }] : [];
  }
}

/** One reply on its way through the filter. */
class ReplyFilter {
  readonly splitter: ThinkSplitter;
  #answer: AnswerBuffer;

  constructor(
    private readonly tools: readonly ToolSpec[],
    beginsInside: boolean,
  ) {
    this.splitter = new ThinkSplitter(beginsInside ? 'reasoning' : 'text');
    this.#answer = new AnswerBuffer(tools);
  }

  read(event: ModelEvent): ModelEvent[] {
    switch (event.type) {
      case 'text_delta':
        return this.#pass(this.splitter.feed(event.text));
      case 'reasoning_delta':
        this.splitter.noteSeparateReasoning();

        return [event];
      case 'call_delta':
        return [...this.#pass(this.splitter.feed('', true)), ...this.#answer.release(), event];
      case 'finish':
        return this.#finish(event);
      default:
        return [event];
    }
  }

  #pass(pieces: TextPiece[]): StreamEvent[] {
    return pieces.flatMap((piece): StreamEvent[] => {
      if (piece.type === 'correction') {
        this.#answer = new AnswerBuffer(this.tools);

        return [];
      }

      return piece.type === 'text'
        ? this.#answer.add(piece.text)
        : [{ type: 'reasoning_delta', text: piece.text }];
    });
  }

  #recoverCalls(message: AssistantMessage): ToolCallPart[] {
    if (message.stop !== 'end' || callsOf(message).length > 0) {
      return [];
    }

    const reasoning = joinText(message.content, 'reasoning') + this.splitter.reasoning;
    const inAnswer = this.#answer.isHeld ? callsInText(this.#answer.text, this.tools) : [];
    const calls = this.#answer.text.trim() ? inAnswer : callsAfterReasoning(reasoning, this.tools);

    return calls.map((call) => ({ type: 'tool_call', id: randomCallId(), ...call }));
  }

  #finish(event: ModelEvent & { type: 'finish' }): ModelEvent[] {
    const { message } = event;
    const events = this.#pass(this.splitter.feed('', true));
    const calls = this.#recoverCalls(message);
    const text = calls.length > 0 ? '' : this.#answer.text;
    const reasoning = this.splitter.reasoning.trim();

    if (calls.length === 0) {
      events.push(...this.#answer.release());
    }

    for (const call of calls) {
      events.push({ type: 'call_delta', callId: call.id, name: call.name, argumentsDelta: call.arguments });
    }

    if (calls.length === 0 && text === textOf(message)) {
      return [...events, event];
    }

    const content: AssistantMessage['content'] = [
      ...message.content.filter((part) => part.type === 'reasoning'),
      ...(reasoning ? [{ type: 'reasoning' as const, text: reasoning }] : []),
      ...(text ? [{ type: 'text' as const, text }] : []),
      ...callsOf(message),
      ...calls,
    ];

    return [...events, { ...event, message: { ...message, content } }];
  }
}

/**
 * The provider must send all its text as deltas, and not retry. Once a reply has had only a closing tag,
 * the next is taken to begin with reasoning too, so only the first shows its reasoning as text meanwhile.
 */
export function withoutLeaks(provider: Provider): Provider {
  let beginsInside = false;

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const filter = new ReplyFilter(request.tools, beginsInside);

    for await (const event of provider(request, signal)) {
      const events = filter.read(event);

      if (event.type === 'finish') {
        beginsInside = filter.splitter.beganInside;
      }

      for (const filtered of events) {
        signal.throwIfAborted();
        yield filtered;
      }
    }
  };
}
