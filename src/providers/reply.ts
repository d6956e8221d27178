import type { StreamEvent } from '../protocol/events.ts';
import type { AssistantMessage, ReasoningPart, ToolCallPart, Usage } from '../protocol/messages.ts';
import type { Connection, ModelEvent, ModelRequest, Received } from './provider.ts';
import { RepetitionWatch } from './repetition.ts';

/** One reply as its stream is read: the message so far, and the events not yet passed on. Adding may throw a `RepetitionError`. */
export class Reply implements Received {
  /** Set only by the provider's own finish event. */
  stop: AssistantMessage['stop'] | undefined;
  usage: Usage | undefined;
  bytes = 0;
  /** The provider has more of this reply, and must be asked for it. */
  continuation: { token?: string } | undefined;
  /** The stream has said that nothing follows. */
  isOver = false;

  readonly #content: AssistantMessage['content'] = [];
  readonly #events: StreamEvent[] = [];
  readonly #repetition = new RepetitionWatch();

  constructor(
    private readonly connection: Connection,
    private readonly request: ModelRequest,
  ) {
    request.onReply?.(this);
  }

  addText(text: string | null | undefined): void {
    if (!isFilled(text)) {
      return;
    }

    const last = this.#content.at(-1);

    if (last?.type === 'text') {
      last.text += text;
    } else {
      this.#content.push({ type: 'text', text });
    }

    this.#events.push({ type: 'text_delta', text });
    this.#count('text', text);
  }

  /** `opaque` is kept with the part, and may still be filled in. */
  startReasoning(opaque?: unknown): ReasoningPart {
    const part: ReasoningPart = { type: 'reasoning', text: '', ...(opaque !== undefined && { opaque }) };

    this.#content.push(part);

    return part;
  }

  /** Extends the reasoning under way, or starts a part with `opaque`. */
  addReasoning(text: string | null | undefined, opaque?: unknown): void {
    if (!isFilled(text)) {
      return;
    }

    const last = this.#content.at(-1);
    const part = last?.type === 'reasoning' ? last : this.startReasoning(opaque);

    part.text += text;
    this.#events.push({ type: 'reasoning_delta', text });
    this.#count('reasoning', text);
  }

  /** Some servers give no id, and some count from zero in every reply. */
  startCall(givenId: string | undefined, name: string | undefined): ToolCallPart {
    const id = isFilled(givenId) ? this.#freeId(givenId) : randomCallId();
    const call: ToolCallPart = { type: 'tool_call', id, name: isFilled(name) ? name : '', arguments: '' };
    const previous = this.#content.findLast((part) => part.type === 'tool_call');

    if (previous?.arguments) {
      this.#repetition.addCall(previous.name, previous.arguments);
    }

    this.#content.push(call);

    return call;
  }

  addArguments(call: ToolCallPart, argumentsDelta: string): void {
    call.arguments += argumentsDelta;
    this.#events.push({ type: 'call_delta', callId: call.id, name: call.name, argumentsDelta });
    this.#count('arguments', argumentsDelta);
  }

  takeEvents(): StreamEvent[] {
    return this.#events.splice(0);
  }

  /** Undefined while the provider has not finished. */
  finishEvent(): ModelEvent | undefined {
    const { stop, usage, continuation } = this;
    const last = this.#content.at(-1);

    if (!stop) {
      return undefined;
    }

    // A call cut off before its arguments began would pass for a whole call that has none.
    const isCutCall = stop !== 'end' && last?.type === 'tool_call' && !last.arguments.trim();
    const content = isCutCall ? this.#content.slice(0, -1) : this.#content;
    const origin = { provider: this.connection.vendor.id, model: this.connection.model };

    return {
      type: 'finish',
      message: { role: 'assistant', content, origin, stop },
      ...(usage && { usage }),
      ...(continuation && { continuation }),
    };
  }

  #count(kind: 'text' | 'reasoning' | 'arguments', text: string): void {
    this.bytes += Buffer.byteLength(text);
    this.#repetition.add(kind, text);
  }

  /** Kimi K2's ids, `functions.<name>:<index>`, keep their form, which the model depends on. */
  #freeId(given: string): string {
    const [, stem, index] = /^(functions\..+:)(\d{1,9})$/.exec(given) ?? [];
    let id = given;

    for (let next = Number(index) + 1; this.#isTaken(id); next += 1) {
      id = stem ? `${stem}${next}` : randomCallId();
    }

    return id;
  }

  #isTaken(id: string): boolean {
    return (
      this.#content.some((part) => part.type === 'tool_call' && part.id === id) ||
      this.request.messages.some((message) => message.role === 'tool' && message.callId === id)
    );
  }
}

/** Events are trusted no further than their JSON: what is not text must not reach the log. */
function isFilled(text: unknown): text is string {
  if (text && typeof text !== 'string') {
    throw new TypeError('expected text');
  }

  return Boolean(text);
}

export function randomCallId(): string {
  return `call_${crypto.randomUUID().replaceAll('-', '').slice(0, 24)}`;
}

/** A token count, or zero where the server gave none that makes sense. */
export function count(tokens: unknown): number {
  return typeof tokens === 'number' && tokens > 0 ? tokens : 0;
}

/** For APIs whose count of the prompt includes what was read from the cache or written to it. */
export function inclusiveUsage(
  counts: Record<'prompt' | 'cacheRead' | 'cacheWrite' | 'output', unknown>,
): Usage {
  const cacheRead = count(counts.cacheRead);
  const cacheWrite = count(counts.cacheWrite);
  const input = count(count(counts.prompt) - cacheRead - cacheWrite);

  return { input, cacheRead, cacheWrite, output: count(counts.output) };
}
