import type { EngineEvent, Progress, TurnEvent, TurnResult } from '../../../protocol/events.ts';
import {
  type CallDisplay,
  type Message,
  type ToolMessage,
  textOf,
  typedTextOf,
} from '../../../protocol/messages.ts';
import type { Question } from '../../../protocol/questions.ts';
import { revealLine } from '../../plain-text.ts';
import { receiptLines } from '../../receipt-text.ts';
import { foldedLine, isRead, type Look, lookOf } from '../conversation/looks.ts';
import { outcomeOf } from '../conversation/results.ts';
import { callLine, isPoll } from '../display/call-words.ts';
import { cleanLine } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';

const OUTPUT_LINES = 6;
const FOLDED_COLUMNS = 200;
const PROGRESS_STEP_PERCENT = 25;

/** Tells a turn in whole lines, each saying in words what it is. */
export class Narrator {
  /** The reply's unfinished line. */
  private partial = '';
  private hasStreamed = false;
  private hasBegunReply = false;
  private lastProgress = '';
  /** By id, the calls that have not been named yet. One that is asked about is named by its question. */
  private readonly untold = new Map<string, CallDisplay>();
  /** By id, in the order in which they began. Calls that run together end in any order. */
  private readonly looks = new Map<string, Look | undefined>();
  /** The call that the next result would be taken for. */
  private lastNamed: string | undefined;
  private endsInPoll = false;

  constructor(
    private readonly theme: Theme,
    private readonly write: (text: string) => void,
  ) {}

  replay(messages: readonly Message[]): void {
    for (const message of messages) {
      if (message.role === 'user') {
        this.print(this.theme.say('You: {0}', typedTextOf(message)));
      } else if (message.role === 'tool') {
        this.untold.set(message.callId, message.display ?? { title: message.name, subject: '' });
      }

      this.tellMessage(message, false);
    }

    this.tellLooks();
  }

  /** Call it before a question is printed. */
  makeWayFor(question: Question): void {
    this.tellLooks();

    if (question.kind === 'approve' && this.untold.get(question.callId)?.title === question.display.title) {
      this.untold.delete(question.callId);
      this.lastNamed = question.callId;
    }
  }

  /** With `whole`, results are not shortened. */
  handle(event: EngineEvent, whole: boolean): void {
    const { say } = this.theme;

    switch (event.type) {
      case 'turn_start':
        this.print(say('Working. Ctrl+C interrupts.'));
        break;
      case 'text_delta':
        this.push(event.text);
        break;
      case 'retry':
        this.print(`${cleanLine(event.reason)} ${say('Retrying.')}`);
        this.print(this.hasBegunReply ? say('The partial reply above is discarded.') : '');
        this.resetReply();
        break;
      case 'message':
        this.tellMessage(event.message, whole);
        break;
      case 'tool_start':
        this.untold.set(event.call.id, event.display);
        this.looks.set(event.call.id, undefined);
        break;
      case 'tool_running':
        this.tellRunning(event.callId);
        break;
      case 'child':
        this.tellChild(event.label, event.event);
        break;
      case 'notice':
        this.print(event.level === 'warning' ? say('Warning: {0}', event.text) : event.text);
        break;
      case 'progress':
        this.tellProgress(event.progress);
        break;
      case 'receipt':
        this.print(
          receiptLines(event.receipt, say)
            .map(({ text }) => revealLine(text))
            .join('\n'),
        );
        break;
      case 'turn_end':
        this.endTurn(event.result);
        break;
    }
  }

  private print(text: string): void {
    if (text !== '') {
      this.tellLooks();
      this.write(text);
    }
  }

  private tellLooks(): void {
    const ended: Look[] = [];

    this.endsInPoll = false;

    for (const [callId, look] of this.looks) {
      if (look) {
        ended.push(look);
        this.looks.delete(callId);
      }
    }

    if (ended.length > 0) {
      const line = foldedLine(ended, FOLDED_COLUMNS, { bold: String, muted: String });

      this.write(this.theme.say('Done: {0}', line));
    }
  }

  private push(text: string): void {
    const end = text.lastIndexOf('\n');

    this.hasStreamed = true;

    if (end >= 0) {
      this.tellReply(this.partial + text.slice(0, end));
      this.partial = '';
    }

    this.partial += text.slice(end + 1);
  }

  /** The lines of a reply are indented, so none can pass for one of the program's own. */
  private tellReply(text: string): void {
    for (const line of text.split('\n').filter((candidate) => candidate.trim() !== '')) {
      this.print(this.hasBegunReply ? `  ${line}` : `Banana: ${line}`);
      this.hasBegunReply = true;
    }
  }

  private resetReply(): void {
    this.partial = '';
    this.hasStreamed = false;
    this.hasBegunReply = false;
  }

  private tellMessage(message: Message, whole: boolean): void {
    if (message.role === 'assistant') {
      this.tellReply(this.hasStreamed ? this.partial : textOf(message));
      this.resetReply();
    } else if (message.role === 'tool') {
      this.tellResult(message, whole);
    } else if (message.attachments) {
      this.print(this.theme.say('Attached: {0}', cleanLine(message.attachments.join(', '))));
    }
  }

  private tellCall(display: CallDisplay): void {
    this.print(this.theme.say('Tool: {0}', callLine(display, this.theme.say)));
  }

  /** A read is told with those around it. So is a poll, but for the first, since a wait can be long. */
  private tellRunning(callId: string): void {
    const display = this.untold.get(callId);

    if (display && !isRead(display) && !(isPoll(display) && this.endsInPoll)) {
      this.untold.delete(callId);
      this.tellCall(display);
      this.lastNamed = callId;
    }
  }

  private tellResult(result: ToolMessage, whole: boolean): void {
    const { say } = this.theme;
    const untold = this.untold.get(result.callId);
    const display = result.display ?? untold ?? { title: result.name, subject: '' };
    const look = whole ? undefined : lookOf(result, display, say);

    this.untold.delete(result.callId);

    if (look) {
      this.looks.set(result.callId, look);
      this.endsInPoll = isPoll(display);

      return;
    }

    if (untold || this.lastNamed !== result.callId) {
      this.tellCall(untold ?? display);
    }

    this.looks.delete(result.callId);
    this.lastNamed = result.callId;

    const { tasks = [], pictures = [] } = display;
    const { summary, lines, isOutput } = outcomeOf(result, display, say);
    const states = { pending: say('To do'), doing: say('In progress'), done: say('Finished') };

    this.print(
      [
        result.isError ? say('Failed: {0}', summary) : say('Done: {0}', summary),
        ...(whole || isOutput ? lines.slice(whole ? 0 : -OUTPUT_LINES) : []),
        ...tasks.map(({ status, text }) => `${states[status]}: ${cleanLine(text)}`),
        ...pictures.map((path) => say('Picture: {0}', revealLine(path))),
      ].join('\n  '),
    );
  }

  private tellChild(label: string, event: TurnEvent): void {
    if (event.type === 'child') {
      this.tellChild(`${label}, ${event.label}`, event.event);
    } else if (event.type === 'tool_start') {
      this.tellCall({ ...event.display, title: `${label}, ${event.display.title}` });
    }
  }

  private tellProgress(progress: Progress | null): void {
    const { label = '', doneBytes = 0, totalBytes } = progress ?? {};
    const steps = totalBytes ? Math.floor((100 * doneBytes) / totalBytes / PROGRESS_STEP_PERCENT) : 0;
    const text = cleanLine(steps > 0 ? `${label} ${steps * PROGRESS_STEP_PERCENT}%` : label);

    if (text !== this.lastProgress) {
      this.lastProgress = text;
      this.print(text);
    }
  }

  private endTurn(result: TurnResult): void {
    const { say } = this.theme;

    this.tellReply(this.partial);
    this.resetReply();
    this.tellLooks();
    this.untold.clear();
    this.looks.clear();

    if (result.outcome !== 'done') {
      this.print(
        result.outcome === 'failed' ? say('Error: {0}', result.failure.message) : say('Interrupted.'),
      );
    }
  }
}
