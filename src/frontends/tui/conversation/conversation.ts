import type { StreamEvent, TurnEvent, TurnResult } from '../../../protocol/events.ts';
import { type AssistantMessage, type Message, textOf } from '../../../protocol/messages.ts';
import type { ApprovalQuestion } from '../../../protocol/questions.ts';
import { cleanLine } from '../layout.ts';
import type { Transcript } from '../transcript.ts';
import { Activity, formatDuration } from './activity.ts';
import { drawFileDiffs } from './diff.ts';
import { MarkdownFormat } from './markdown.ts';
import { drawReceipt } from './receipt.ts';
import { type LineFormat, plainFormat, TextStream } from './text-stream.ts';
import { ToolCard } from './tool-card.ts';

type TextKind = 'text' | 'reasoning';

/** Draws turns, live or from history. What is finished goes to the transcript; `render` gives the rest. */
export class Conversation {
  private stream: { kind: TextKind; text: TextStream } | undefined;
  /** What has become of this step's reply so far. */
  private step = { streamed: false, printed: false };
  private activity: Activity | undefined;
  private readonly cards = new Map<string, ToolCard>();

  constructor(
    private readonly transcript: Transcript,
    private readonly markdown: boolean,
    private readonly redraw: () => void,
  ) {}

  replay(messages: readonly Message[]): void {
    for (const message of messages) {
      this.showMessage(message);

      if (message.role === 'assistant' && message.stop === 'interrupted') {
        this.endTurn({ outcome: 'interrupted' });
      }
    }
  }

  handle(event: TurnEvent): void {
    switch (event.type) {
      case 'turn_start':
        this.activity = new Activity(this.transcript.theme, this.redraw);
        break;
      case 'step_start':
        this.step = { streamed: false, printed: false };
        this.describe('Waiting for the model');
        break;
      case 'text_delta':
        this.describe('Writing');
        this.push('text', event.text);
        break;
      case 'reasoning_delta':
        this.describe('Thinking');
        this.push('reasoning', event.text);
        break;
      case 'call_delta':
        this.describe(`Preparing ${cleanLine(event.name)}`);
        break;
      case 'retry':
        this.retry(event);
        break;
      case 'message':
        this.showMessage(event.message);
        break;
      case 'tool_start':
        this.describe('Running');
        this.cards.set(event.call.id, new ToolCard(this.transcript, event.display));
        break;
      case 'tool_output':
        this.cards.get(event.callId)?.addOutput(event.text);
        break;
      case 'receipt':
        this.flush();
        this.transcript.add(drawReceipt(event.receipt, this.transcript.theme, this.transcript.width));
        break;
      case 'turn_end':
        this.endTurn(event.result);
        break;
    }
  }

  /** Prints what the user is asked to allow, and returns its height. */
  showForApproval({ callId, display }: ApprovalQuestion): number {
    return (this.cards.get(callId) ?? new ToolCard(this.transcript, display)).printWhole(display);
  }

  showDiff(diff: string): void {
    for (const lines of drawFileDiffs(diff, this.transcript.theme, this.transcript.width)) {
      this.transcript.add(lines);
    }
  }

  /** Prints the unfinished end of the text that is streaming. */
  flush(): void {
    this.stream?.text.finish();
    this.step.printed ||= this.stream?.text.hasPrinted ?? false;
    this.stream = undefined;
  }

  render(width: number): string[] {
    return [
      ...(this.stream?.text.render(width) ?? []),
      ...[...this.cards.values()].flatMap((card) => card.render(width)),
      ...(this.activity?.render(width) ?? []),
    ];
  }

  private describe(label: string): void {
    if (this.activity) {
      this.activity.label = label;
    }
  }

  private formatOf(kind: TextKind): LineFormat {
    const { theme } = this.transcript;

    if (kind === 'reasoning') {
      return plainFormat((line) => theme.muted(theme.italic(line)));
    }

    return this.markdown ? new MarkdownFormat(theme) : plainFormat();
  }

  private push(kind: TextKind, text: string): void {
    if (text === '') {
      return;
    }

    if (this.stream?.kind !== kind) {
      this.flush();
      this.stream = { kind, text: new TextStream(this.transcript, this.formatOf(kind)) };
    }

    this.stream.text.push(text);
    this.step.streamed = true;
  }

  /** The live part of a void reply disappears. What is already printed can only be disowned. */
  private retry({ reason, delayMs }: Extract<StreamEvent, { type: 'retry' }>): void {
    const printed = this.step.printed || this.stream?.text.hasPrinted;
    const wait = delayMs < 1000 ? '' : ` in ${formatDuration(delayMs)}`;
    const discarded = printed ? ' The partial reply above is discarded.' : '';

    this.stream = undefined;
    this.step = { streamed: false, printed: false };
    this.describe('Retrying');
    this.transcript.notice({
      level: 'warning',
      text: `${cleanLine(reason).replace(/\.$/, '')}. Retrying${wait}.${discarded}`,
    });
  }

  private showMessage(message: Message): void {
    if (message.role === 'assistant') {
      this.showReply(message);
    } else if (message.role === 'tool') {
      const display = message.display ?? { title: message.name, subject: '' };

      (this.cards.get(message.callId) ?? new ToolCard(this.transcript, display)).finish(message);
      this.cards.delete(message.callId);
    } else if (!message.note) {
      this.transcript.userInput(textOf(message));
    }
  }

  private showReply(message: AssistantMessage): void {
    for (const part of this.step.streamed ? [] : message.content) {
      if (part.type !== 'tool_call') {
        this.push(part.type, part.text);
      }
    }

    this.flush();
    this.step = { streamed: false, printed: false };
  }

  private endTurn(result: TurnResult): void {
    this.flush();
    this.step = { streamed: false, printed: false };
    this.cards.clear();
    this.activity = undefined;

    if (result.outcome === 'interrupted') {
      this.transcript.notice({ level: 'warning', text: 'Interrupted.' });
    } else if (result.outcome === 'failed') {
      this.transcript.failure(result.failure.message);
    }
  }
}
