import { NO_CHAT, type OpenCall, type Work } from '../../../protocol/chat-state.ts';
import type { CallDisplay, Task, ToolMessage } from '../../../protocol/messages.ts';
import type { ApprovalQuestion } from '../../../protocol/questions.ts';
import { callWords } from '../display/call-words.ts';
import { clip, INDENT } from '../display/layout.ts';
import type { Transcript } from '../display/transcript.ts';
import { Child, type ChildEvent } from './children.ts';
import { foldedLine, isRead, type Look, lookOf } from './looks.ts';
import { drawOpenTasks } from './tasks.ts';
import { ToolCard } from './tool-card.ts';

const EXPANDABLE_CARDS = 20;

type FinishedLook = Look & { printWhole(): void };

/** The tool calls and child chats of the turn under way, and the finished cards that can still be expanded. */
export class Calls {
  /** Set after each event is drawn, so a call is still in it when its result comes. */
  work: Pick<Work, 'calls' | 'children'> = NO_CHAT;

  private readonly cards = new Map<string, ToolCard>();
  /** Those that no running call started. */
  private children: Child[] = [];
  /** They stay in the live area, where their line can grow, until something else is printed. */
  private readonly looks: FinishedLook[] = [];
  /** Each prints what was left out of an entry. */
  private expansions: (() => void)[] = [];
  private taskList: { card: ToolCard; tasks: Task[] } | undefined;

  constructor(private readonly transcript: Transcript) {}

  /** When the oldest of the running calls began. */
  get startedAt(): number | undefined {
    return this.work.calls.find(({ startedAt }) => startedAt)?.startedAt;
  }

  handleChild(event: ChildEvent): void {
    // What a child reports after its turn, such as its title, must not bring its row back.
    if (event.event.type === 'status' || event.event.type === 'usage') {
      return;
    }

    const call = this.callOf(event.childId);
    const child = Child.route(call ? this.cardOf(call).children : this.children, event);

    if (!call && child.outcome) {
      this.children = this.children.filter((other) => other !== child);
      this.transcript.add(child.render([], this.transcript.theme, this.transcript.width, ''), this);
    }
  }

  /** Prints what the user is asked to allow, and returns its height. */
  showForApproval({ callId, display }: ApprovalQuestion): number {
    const call = this.callOf(callId);
    // A child's call has no card here, though its id may equal one of ours.
    const isOwn = call?.display.title === display.title && call.display.subject === display.subject;

    return (isOwn ? this.cardOf(call) : new ToolCard(this.transcript, display)).printRequest(display);
  }

  finish(result: ToolMessage, whole: boolean): void {
    const { transcript } = this;
    const call = this.callOf(result.callId);
    const display = result.display ?? call?.display ?? { title: result.name, subject: '' };
    const card = call ? this.cardOf(call) : new ToolCard(transcript, display);
    const printWhole = (): void => this.printWhole(result, display);

    this.cards.delete(result.callId);
    card.isExpanded ||= whole;

    const look = card.mayFold ? lookOf(result, display, transcript.theme.say) : undefined;

    if (look) {
      this.looks.push({ ...look, printWhole });
      transcript.defer(() => this.printLooks());
    } else if (card.finish(result, call?.startedAt)) {
      this.offer(printWhole);
    }

    if (display.tasks && !result.isError) {
      this.taskList = { card, tasks: display.tasks };
    }
  }

  /** Opens or closes the output of what is running, or else prints whole the latest entry that was shortened. */
  expand(): void {
    const printing = this.work.calls.filter(({ output }) => output !== '').map((call) => this.cardOf(call));

    for (const card of printing) {
      card.isExpanded = !card.isExpanded;
    }

    if (printing.length === 0) {
      this.transcript.flush();
      this.expansions.pop()?.();
    }
  }

  endTurn(): void {
    this.transcript.flush();
    this.work = NO_CHAT;
    this.cards.clear();
    this.children = [];
    this.taskList = undefined;
  }

  /** With the reads that are under way, so that the line grows in place. */
  renderLooks(width: number): string[] {
    const reading = this.work.calls.filter((call) => this.isFolding(call));
    const looks = [
      ...this.looks,
      ...reading.map(({ display }) => callWords(display, this.transcript.theme.say)),
    ];

    return looks.length === 0 ? [] : ['', this.drawLooks(looks, width)];
  }

  render(width: number): string[] {
    const { transcript, work } = this;
    const children = this.children.flatMap((child) =>
      child.render(work.children, transcript.theme, width, ''),
    );

    return [
      ...work.calls
        .filter((call) => !this.isFolding(call))
        .flatMap((call) => this.cardOf(call).render(call.output, work.children, width)),
      ...transcript.spaced(children, this),
    ];
  }

  /** Nothing while the whole list is the last thing printed. */
  renderTasks(width: number): string[] {
    const { taskList, transcript } = this;

    return !taskList || transcript.endsWith(taskList.card)
      ? []
      : drawOpenTasks(taskList.tasks, transcript.theme, width);
  }

  private callOf(callId: string): OpenCall | undefined {
    return this.work.calls.find(({ id }) => id === callId);
  }

  private cardOf({ id, display }: OpenCall): ToolCard {
    const card = this.cards.get(id) ?? new ToolCard(this.transcript, display);

    this.cards.set(id, card);

    return card;
  }

  private isFolding(call: OpenCall): boolean {
    return isRead(call.display) && this.cardOf(call).mayFold;
  }

  private offer(...expansions: (() => void)[]): void {
    this.expansions = [...this.expansions, ...expansions].slice(-EXPANDABLE_CARDS);
  }

  private printWhole(result: ToolMessage, display: CallDisplay): void {
    const card = new ToolCard(this.transcript, display);

    card.isExpanded = true;
    card.finish(result);
  }

  private drawLooks(looks: readonly Look[], width: number): string {
    const { theme } = this.transcript;

    return clip(theme.accent('● ') + foldedLine(looks, width - INDENT.length, theme), width);
  }

  /** A run expands to a line for each of its calls, and then each of those expands in turn. */
  private printLooks(): void {
    const { transcript } = this;
    const looks = this.looks.splice(0);
    const offerEach = (): void => this.offer(...looks.map(({ printWhole }) => printWhole));

    transcript.add([this.drawLooks(looks, transcript.width)]);

    if (looks.length === 1) {
      offerEach();
    } else {
      this.offer(() => {
        transcript.add(looks.map((look) => this.drawLooks([look], transcript.width)));
        offerEach();
      });
    }
  }
}
