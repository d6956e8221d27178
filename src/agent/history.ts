import { callsOf, type Message, type ToolCallPart, type ToolMessage } from '../protocol/messages.ts';

export function errorResult(call: ToolCallPart, text: string): ToolMessage {
  return { role: 'tool', callId: call.id, name: call.name, content: [{ type: 'text', text }], isError: true };
}

/**
 * The conversation as a model must see it. Results are logged as they finish, and come out of here in call
 * order, exactly one for each call, whatever the log held.
 */
export class History {
  private settled: Message[] = [];
  private open: { call: ToolCallPart; result?: ToolMessage }[] = [];

  /** Complete whenever `unansweredCalls` is empty. */
  get messages(): readonly Message[] {
    return this.settled;
  }

  /** What the user wrote: one message for each turn. */
  get prompts(): Message[] {
    return this.settled.filter((message) => message.role === 'user' && !message.note && !message.steering);
  }

  get unansweredCalls(): ToolCallPart[] {
    return this.open.filter((slot) => !slot.result).map((slot) => slot.call);
  }

  /** Returns false for a result that answers no open call, which is left out. */
  add(message: Message): boolean {
    if (message.role === 'tool') {
      return this.answer(message);
    }

    this.settle();
    this.settled.push(message);
    this.open = message.role === 'assistant' ? callsOf(message).map((call) => ({ call })) : [];

    return true;
  }

  /** Cuts just before a turn, counted from 1, so a call is never parted from its result. */
  rewind(turn: number): void {
    const prompt = this.prompts[turn - 1];

    if (prompt) {
      this.settled = this.settled.slice(0, this.settled.indexOf(prompt));
      this.open = [];
    }
  }

  /** Reasoning is bound to the prefix that it followed, and providers refuse it after another. */
  dropReasoning(): void {
    this.settled = this.settled.map((message) =>
      message.role === 'assistant'
        ? { ...message, content: message.content.filter((part) => part.type !== 'reasoning') }
        : message,
    );
  }

  private answer(result: ToolMessage): boolean {
    const slot = this.open.find((open) => open.call.id === result.callId && !open.result);

    if (!slot) {
      return false;
    }

    slot.result = result;

    if (this.open.every((open) => open.result)) {
      this.settle();
    }

    return true;
  }

  private settle(): void {
    for (const { call, result } of this.open) {
      this.settled.push(result ?? errorResult(call, 'The result of this call was lost from the saved chat.'));
    }

    this.open = [];
  }
}
