/** Puts messages in providers' own shapes together into a history that any provider accepts. */
import {
  type AssistantMessage,
  callsOf,
  type Message,
  type ToolCallPart,
  type ToolMessage,
  textOf,
} from '../../../protocol/messages.ts';
import { errorResult } from '../../log/history.ts';
import { type NativeCall, type NativeResult, type Piece, readNativeMessage } from './shapes.ts';

const NO_RESULT =
  'No result was saved for this call. It may or may not have run: check before you repeat it.';
const NO_START = '<note>\nThe start of this chat was not saved.\n</note>';

interface Slot {
  call: ToolCallPart;
  nativeId: string | undefined;
  result?: ToolMessage;
}

/** A message, with the results that must follow it. */
interface Step {
  message: Message;
  slots: Slot[];
}

export class ImportedConversation {
  /** How many messages were of no known shape, or answered no call. */
  skipped = 0;

  private readonly steps: Step[] = [];
  private open: Slot[] = [];
  private callCount = 0;

  constructor(private readonly origin: AssistantMessage['origin']) {}

  get messages(): Message[] {
    const messages = this.steps.flatMap(({ message, slots }) => [
      message,
      ...slots.map(({ call, result }) => result ?? errorResult(call, NO_RESULT)),
    ]);

    // Claude and Gemini want the user to speak first.
    return messages[0]?.role === 'assistant'
      ? [{ role: 'user', note: true, content: [{ type: 'text', text: NO_START }] }, ...messages]
      : messages;
  }

  add(value: unknown): void {
    const native = readNativeMessage(value);

    if (!native) {
      this.skipped += 1;
    } else if (native.side === 'assistant') {
      this.addReply(native.pieces);
    } else if (native.side === 'user') {
      this.addFromUser(native.pieces);
    }
  }

  private addFromUser(pieces: Piece[]): void {
    const content = pieces.filter((piece) => piece.type === 'text' || piece.type === 'image');

    for (const result of pieces.filter((piece) => piece.type === 'result')) {
      this.answer(result);
    }

    if (content.length > 0) {
      this.steps.push({ message: { role: 'user', content }, slots: [] });
    }
  }

  /** Saved ids may be absent, repeated or all `mcp_call`. Those that name no call pair by name, then by order. */
  private answer({ callId, name, content, isError }: NativeResult): void {
    const waiting = this.open.filter(({ result }) => !result);
    const slot =
      waiting.find(({ nativeId }) => callId !== undefined && nativeId === callId) ??
      waiting.find(({ call }) => call.name === name) ??
      waiting.find(({ nativeId }) => !nativeId || !callId || callId === 'mcp_call');

    if (slot) {
      slot.result = { role: 'tool', callId: slot.call.id, name: slot.call.name, content, isError };
    } else {
      this.skipped += 1;
    }
  }

  private slotFor({ id, name, arguments: input, signature }: NativeCall): Slot {
    const isSigned = signature !== undefined && this.origin.provider === 'gemini';

    this.callCount += 1;

    return {
      nativeId: id,
      call: {
        type: 'tool_call',
        id: `imported_${this.callCount}`,
        name,
        arguments: input,
        ...(isSigned && { opaque: { signature } }),
      },
    };
  }

  private addReply(pieces: Piece[]): void {
    const slots = pieces.filter((piece) => piece.type === 'call').map((call) => this.slotFor(call));
    const said = pieces.filter((piece) => piece.type === 'text' || piece.type === 'reasoning');
    const content = [...said, ...slots.map(({ call }) => call)];
    const message: Message = { role: 'assistant', content, origin: this.origin, stop: 'end' };
    const previous = this.steps.at(-1)?.message;

    if (slots.length > 0) {
      const isRepeated =
        previous?.role === 'assistant' &&
        callsOf(previous).length === 0 &&
        textOf(previous).trim() === textOf(message).trim();

      this.open = slots;

      // Banana Code saved a reply's text once by itself, and again with its calls.
      if (isRepeated) {
        this.steps.pop();
      }
    }

    if (content.length > 0) {
      this.steps.push({ message, slots });
    }
  }
}
