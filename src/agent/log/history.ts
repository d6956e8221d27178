import type { Compaction, Summary } from '../../protocol/log.ts';
import {
  callsOf,
  type Message,
  type ToolCallPart,
  type ToolMessage,
  typedTextOf,
  type UserMessage,
} from '../../protocol/messages.ts';
import { sizeOf, sizeOfAll } from './size.ts';

/** Enough of a prompt to name its turn. */
const PROMPT_START_CHARACTERS = 240;

/** All that was said, from which the model's view can be made again. */
interface Archive {
  messages: Message[];
  /** Each took out or blanked only messages before the index `reach`. */
  compactions: { compaction: Compaction; reach: number }[];
}

export function errorResult(call: ToolCallPart, text: string): ToolMessage {
  return { role: 'tool', callId: call.id, name: call.name, content: [{ type: 'text', text }], isError: true };
}

export function startsTurn(message: Message): message is UserMessage & { note?: never; steering?: never } {
  return message.role === 'user' && !message.note && !message.steering;
}

export function noteOf(text: string): UserMessage {
  return { role: 'user', note: true, content: [{ type: 'text', text: `<note>\n${text}\n</note>` }] };
}

export function withBlanks(messages: readonly Message[], blanks: Compaction['blanks']): Message[] {
  const texts = new Map(blanks.map(({ callId, text }) => [callId, text]));

  return messages.map((message) => {
    const text = message.role === 'tool' ? texts.get(message.callId) : undefined;

    return text === undefined ? message : { ...message, content: [{ type: 'text', text }] };
  });
}

function startOf(prompt: UserMessage): UserMessage {
  // A slice would keep the whole string alive.
  const text = Buffer.from(typedTextOf(prompt).slice(0, PROMPT_START_CHARACTERS)).toString();

  return { role: 'user', content: [{ type: 'text', text }] };
}

/**
 * The conversation as a model must see it. Results are logged as they finish, and come out of here in call
 * order, exactly one for each call, whatever the log held.
 */
export class History {
  /** The estimated size of `messages`, in tokens. */
  size = 0;
  /** What the first of `messages` was made from, once there has been a summary. */
  summary: Summary | undefined;
  isCompacted = false;
  /** The id of the last call in each of the two latest batches that were blanked to save money. */
  batchEnds: string[] = [];
  /** The ids of calls that a summary took out. An undo brings them back, so no later call may have one. */
  readonly retiredCallIds = new Set<string>();

  private settled: Message[] = [];
  private open: { call: ToolCallPart; result?: ToolMessage }[] = [];
  private readonly turns: UserMessage[] = [];
  private turnsCutShort = 0;
  private archive: Archive | undefined = { messages: [], compactions: [] };

  /** Complete whenever `unansweredCalls` is empty. */
  get messages(): readonly Message[] {
    return this.settled;
  }

  /** Every message, uncompacted. Undefined after `release`, when `rewind` and `undoCompaction` do nothing. */
  get transcript(): readonly Message[] | undefined {
    return this.archive?.messages;
  }

  /** What the user wrote: one message for each turn. Of a turn that was compacted away, maybe only the start. */
  get prompts(): readonly UserMessage[] {
    return this.turns;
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
    this.push(message);
    this.open = message.role === 'assistant' ? callsOf(message).map((call) => ({ call })) : [];

    if (startsTurn(message)) {
      this.turns.push(message);
    }

    return true;
  }

  compact(compaction: Compaction): void {
    const { summary, blanks } = compaction;

    this.settle();

    const earliest = this.summary ? 1 : 0;
    let cut = Math.max(earliest, this.settled.length - (summary?.kept ?? Number.POSITIVE_INFINITY));

    // Where a line of the log was lost, the count is off.
    while (this.settled[cut]?.role === 'tool') {
      cut += 1;
    }

    for (const message of this.settled.slice(0, cut)) {
      if (message.role === 'tool') {
        this.retiredCallIds.add(message.callId);
      }
    }

    const kept = this.settled.slice(cut);
    const reach = (this.archive?.messages.length ?? 0) - (summary ? kept.length : 0);

    this.archive?.compactions.push({ compaction, reach });
    this.isCompacted = true;

    if (compaction.forCost) {
      this.blankBatch(blanks);
    } else {
      this.show(summary ?? this.summary, withBlanks(kept, blanks));
    }
  }

  /** Takes back the latest compaction, and keeps what was said since. */
  undoCompaction(): void {
    if (this.archive?.compactions.pop()) {
      this.rebuild(this.archive);
    }
  }

  /** Cuts just before a turn, counted from 1, so a call is never parted from its result. */
  rewind(turn: number): void {
    const { archive } = this;
    const prompt = this.turns[turn - 1];

    if (!archive || !prompt) {
      return;
    }

    const end = archive.messages.lastIndexOf(prompt);
    const removed = archive.messages.splice(end);
    const spoiled = archive.compactions.findIndex(({ reach }) => reach > end);

    this.turns.length = turn - 1;
    this.open = [];

    if (spoiled >= 0) {
      archive.compactions.length = spoiled;
      this.rebuild(archive);
    } else {
      this.size -= sizeOfAll(this.settled.slice(-removed.length));
      this.settled = this.settled.slice(0, -removed.length);
    }
  }

  /** Lets go of what was compacted away, so that memory does not grow with the chat. The log still has it. */
  release(): void {
    if (!this.isCompacted) {
      return;
    }

    const compactedTurns = this.turns.length - this.settled.filter(startsTurn).length;

    for (const prompt of this.turns.slice(this.turnsCutShort, compactedTurns)) {
      this.turns[this.turnsCutShort++] = startOf(prompt);
    }

    this.archive = undefined;
  }

  /** Reasoning is bound to the prefix that it followed, and providers refuse it after another. */
  dropReasoning(from = 0): void {
    this.settled = this.settled.map((message, index) =>
      index >= from &&
      message.role === 'assistant' &&
      message.content.some((part) => part.type === 'reasoning')
        ? { ...message, content: message.content.filter((part) => part.type !== 'reasoning') }
        : message,
    );
    this.size = sizeOfAll(this.settled);
  }

  /** All before the first blank stays byte for byte, so its cache and its signed reasoning hold. */
  private blankBatch(blanks: Compaction['blanks']): void {
    const before = this.settled;

    this.settled = withBlanks(before, blanks);
    this.batchEnds = [...this.batchEnds.slice(-1), ...blanks.slice(-1).map(({ callId }) => callId)];
    this.dropReasoning(this.settled.findIndex((message, index) => message !== before[index]));
  }

  private rebuild({ messages, compactions }: Archive): void {
    const latest = compactions.findLast(({ compaction }) => compaction.summary);
    const blanks = compactions.flatMap(({ compaction }) => compaction.blanks);

    this.isCompacted = compactions.length > 0;
    this.show(latest?.compaction.summary, withBlanks(messages.slice(latest?.reach), blanks));
  }

  private show(summary: Summary | undefined, kept: Message[]): void {
    this.summary = summary;
    this.batchEnds = [];
    this.settled = summary ? [noteOf(summary.note), ...kept] : kept;
    this.dropReasoning();
  }

  private push(message: Message): void {
    this.settled.push(message);
    this.archive?.messages.push(message);
    this.size += sizeOf(message);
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
      this.push(result ?? errorResult(call, 'The result of this call was lost from the saved chat.'));
    }

    this.open = [];
  }
}
