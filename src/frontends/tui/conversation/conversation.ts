import type { Work } from '../../../protocol/chat-state.ts';
import type { EngineEvent, StreamEvent, TurnResult } from '../../../protocol/events.ts';
import {
  type AssistantMessage,
  type Message,
  typedTextOf,
  type UserMessage,
} from '../../../protocol/messages.ts';
import type { ApprovalQuestion } from '../../../protocol/questions.ts';
import { cleanLine, wrap } from '../display/layout.ts';
import type { Transcript } from '../display/transcript.ts';
import { Activity, formatDuration } from './activity.ts';
import { Calls } from './calls.ts';
import { drawFileDiffs } from './diff.ts';
import { MarkdownFormat } from './markdown.ts';
import { drawReceipt } from './receipt.ts';
import { type LineFormat, plainFormat, TextStream } from './text-stream.ts';

type TextKind = 'text' | 'reasoning';

const QUICK_COMMAND_MS = 300;

/** Draws turns, live or from history. What is finished goes to the transcript; `render` gives the rest. */
export class ConversationView {
  drawsMarkdown = true;

  private stream: { kind: TextKind; text: TextStream } | undefined;
  /** What has become of this step's reply so far. */
  private step = { streamed: false, printed: false };
  private activity: Activity | undefined;
  private readonly calls: Calls;

  constructor(
    private readonly transcript: Transcript,
    private readonly redraw: () => void,
  ) {
    this.calls = new Calls(transcript);
  }

  replay(messages: readonly Message[]): void {
    for (const message of messages) {
      this.showMessage(message, false);

      if (message.role === 'assistant' && message.stop === 'interrupted') {
        this.endTurn({ outcome: 'interrupted' });
      }
    }

    this.calls.endTurn();
  }

  /** `work` has taken the event in. With `whole`, results are not shortened. */
  handle(event: EngineEvent, work: Work, whole: boolean): void {
    const { say } = this.transcript.theme;

    switch (event.type) {
      case 'turn_start':
        this.activity = new Activity(this.transcript.theme, this.redraw);
        break;
      case 'step_start':
        this.step = { streamed: false, printed: false };
        this.describe(say('Waiting for the model'));
        this.activity?.restart();
        break;
      case 'text_delta':
        this.describe(say('Writing'));
        this.push('text', event.text);
        break;
      case 'reasoning_delta':
        this.describe(say('Thinking'));
        this.push('reasoning', event.text);
        break;
      case 'call_delta':
        this.describe(say('Preparing a call'));
        break;
      case 'retry':
        this.retry(event);
        break;
      case 'message':
        this.showMessage(event.message, whole);
        break;
      case 'tool_start':
      case 'tool_running':
        this.describe(say('Running'));
        this.activity?.restart();
        break;
      case 'child':
        this.calls.handleChild(event);
        break;
      case 'receipt':
        this.flush();
        this.transcript.add(drawReceipt(event.receipt, this.transcript.theme, this.transcript.width));
        break;
      case 'turn_end':
        this.endTurn(event.result);
        break;
    }

    this.calls.work = work;
  }

  /** Prints what the user is asked to allow, and returns its height. */
  showForApproval(question: ApprovalQuestion): number {
    return this.calls.showForApproval(question);
  }

  expand(): void {
    this.calls.expand();
  }

  /** Shows that a command is at work, unless a turn already does. */
  async during<Result>(work: () => Promise<Result>, isInTurn: () => boolean): Promise<Result> {
    this.activity ??= new Activity(this.transcript.theme, this.redraw, QUICK_COMMAND_MS);

    try {
      return await work();
    } finally {
      if (!isInTurn()) {
        this.flush();
        this.calls.endTurn();
        this.activity = undefined;
      }
    }
  }

  showMarkdown(markdown: string): void {
    const stream = new TextStream(this.transcript, this.formatOf('text'));

    stream.push(markdown);
    stream.finish();
  }

  showDiff(diff: string): void {
    for (const lines of drawFileDiffs(diff, this.transcript.theme, this.transcript.width)) {
      this.transcript.add(lines);
    }
  }

  /** Prints the unfinished end of the text that is streaming. */
  private flush(): void {
    this.stream?.text.finish();
    this.step.printed ||= this.stream?.text.hasPrinted ?? false;
    this.stream = undefined;
  }

  render(width: number): string[] {
    return [
      ...this.calls.renderLooks(width),
      ...(this.stream?.text.render(width) ?? []),
      ...this.calls.render(width),
      ...(this.activity?.render(width, this.calls.startedAt) ?? []),
      ...this.calls.renderTasks(width),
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

    return this.drawsMarkdown ? new MarkdownFormat(theme) : plainFormat();
  }

  private push(kind: TextKind, text: string): void {
    // Blank reasoning between two pieces of a reply must not cut the reply in two.
    if (text === '' || (kind === 'reasoning' && this.stream?.kind !== kind && text.trim() === '')) {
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
    const { say } = this.transcript.theme;
    const sentences = [
      `${cleanLine(reason).replace(/\.$/, '')}.`,
      delayMs < 1000 ? say('Retrying.') : say('Retrying in {0}.', formatDuration(delayMs)),
      ...(printed ? [say('The partial reply above is discarded.')] : []),
    ];

    this.stream = undefined;
    this.step = { streamed: false, printed: false };
    this.describe(say('Retrying'));
    this.transcript.notice({ level: 'warning', text: sentences.join(' ') });
  }

  private showMessage(message: Message, whole: boolean): void {
    if (message.role === 'assistant') {
      this.showReply(message);
    } else if (message.role === 'tool') {
      this.calls.finish(message, whole);
    } else if (!message.note) {
      this.showUserMessage(message);
    }
  }

  private showUserMessage(message: UserMessage): void {
    const { theme, width } = this.transcript;
    const remarks = [
      ...(message.attachments ?? []).map((label) => `+ ${cleanLine(label)}`),
      ...(message.steering ? [`↳ ${theme.say('sent during the turn')}`] : []),
    ];

    this.transcript.userInput(typedTextOf(message), message);
    this.transcript.add(
      remarks.flatMap((remark) => wrap(theme.muted(remark), width)),
      message,
    );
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
    this.calls.endTurn();
    this.activity = undefined;

    if (result.outcome === 'interrupted') {
      this.transcript.notice({ level: 'warning', text: this.transcript.theme.say('Interrupted.') });
    } else if (result.outcome === 'failed') {
      this.transcript.failure(result.failure.message);
    }
  }
}
