import type { CallDisplay, Task, ToolMessage } from '../../../protocol/messages.ts';
import type { ApprovalQuestion } from '../../../protocol/questions.ts';
import type { Transcript } from '../display/transcript.ts';
import { Child, type ChildEvent } from './children.ts';
import { drawOpenTasks } from './tasks.ts';
import { ToolCard } from './tool-card.ts';

const EXPANDABLE_CARDS = 20;

/** The tool calls and child chats of the turn under way, and the finished cards that can still be expanded. */
export class Calls {
  private readonly running = new Map<string, ToolCard>();
  /** Those that no running call started. */
  private children: Child[] = [];
  private shortened: { card: ToolCard; result: ToolMessage }[] = [];
  private taskList: { card: ToolCard; tasks: Task[] } | undefined;

  constructor(private readonly transcript: Transcript) {}

  start(callId: string, display: CallDisplay): void {
    this.running.set(callId, new ToolCard(this.transcript, display));
  }

  addOutput(callId: string, text: string): void {
    this.running.get(callId)?.addOutput(text);
  }

  handleChild(event: ChildEvent): void {
    const card = this.running.get(event.childId);

    // What a child reports after its turn, such as its title, must not bring its row back.
    if (event.event.type === 'status' || event.event.type === 'usage') {
      return;
    }

    const child = Child.route(card?.children ?? this.children, event);

    if (!card && child.outcome) {
      this.children = this.children.filter((other) => other !== child);
      this.transcript.add(child.render(this.transcript.theme, this.transcript.width, ''), this);
    }
  }

  /** Prints what the user is asked to allow, and returns its height. */
  showForApproval({ callId, display }: ApprovalQuestion): number {
    const card = this.running.get(callId);
    // A child's call has no card here, though its id may equal one of ours.
    const isOwn = card?.display.title === display.title && card.display.subject === display.subject;

    return (isOwn ? card : new ToolCard(this.transcript, display)).printRequest(display);
  }

  finish(result: ToolMessage, whole: boolean): void {
    const display = result.display ?? { title: result.name, subject: '' };
    const card = this.running.get(result.callId) ?? new ToolCard(this.transcript, display);

    this.running.delete(result.callId);
    card.isExpanded ||= whole;

    if (card.finish(result)) {
      this.shortened = [...this.shortened.slice(1 - EXPANDABLE_CARDS), { card, result }];
    }

    if (card.display.tasks && !result.isError) {
      this.taskList = { card, tasks: card.display.tasks };
    }
  }

  /** Opens or closes the output of what is running, or else prints whole the latest card that was shortened. */
  expand(): void {
    const printing = [...this.running.values()].filter((card) => card.hasOutput);
    const latest = printing.length === 0 ? this.shortened.pop() : undefined;

    for (const card of printing) {
      card.isExpanded = !card.isExpanded;
    }

    if (latest) {
      const card = new ToolCard(this.transcript, latest.card.display);

      card.isExpanded = true;
      card.finish(latest.result);
    }
  }

  endTurn(): void {
    this.running.clear();
    this.children = [];
    this.taskList = undefined;
  }

  render(width: number): string[] {
    const children = this.children.flatMap((child) => child.render(this.transcript.theme, width, ''));

    return [
      ...[...this.running.values()].flatMap((card) => card.render(width)),
      ...this.transcript.spaced(children, this),
    ];
  }

  /** Nothing while the whole list is the last thing printed. */
  renderTasks(width: number): string[] {
    const { taskList, transcript } = this;

    return !taskList || transcript.endsWith(taskList.card)
      ? []
      : drawOpenTasks(taskList.tasks, transcript.theme, width);
  }
}
