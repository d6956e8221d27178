import type { Work } from '../../../protocol/chat-state.ts';
import type { TurnEvent, TurnResult } from '../../../protocol/events.ts';
import { callLine } from '../display/call-words.ts';
import { cleanLine, clip, INDENT } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { formatDuration } from './activity.ts';

export type ChildEvent = Extract<TurnEvent, { type: 'child' }>;

/** The progress of one sub-agent or attempt, and of those that it has started in turn. */
export class Child {
  outcome: TurnResult['outcome'] | undefined;

  private steps = 0;
  private elapsedMs = 0;
  private readonly startedAt = Date.now();
  private readonly children: Child[] = [];

  constructor(
    readonly id: string,
    private readonly label: string,
  ) {}

  /** Passes the event to the child among `siblings` that it is from, which is added if it is new. */
  static route(siblings: Child[], { childId, label, event }: ChildEvent): Child {
    let child = siblings.find((sibling) => sibling.id === childId && sibling.label === label);

    if (!child) {
      child = new Child(childId, label);
      siblings.push(child);
    }

    child.handle(event);

    return child;
  }

  /** `working` are the children that are in a turn, this one perhaps among them. */
  render(working: Work['children'], theme: Theme, width: number, margin = INDENT): string[] {
    const { accent, danger, muted, say, success, warning } = theme;
    const work = working.find(({ id, label }) => id === this.id && label === this.label);
    const marks = { done: success('✓'), failed: danger('✗'), interrupted: warning('!') };
    const facts = [
      this.steps === 1 ? say('1 step') : say('{0} steps', this.steps),
      formatDuration(this.outcome ? this.elapsedMs : Date.now() - this.startedAt),
      ...(work?.calls.slice(-1).map(({ display }) => callLine(display, say)) ?? []),
    ];
    const mark = this.outcome ? marks[this.outcome] : accent('↳');
    const running = this.outcome ? [] : this.children.filter(({ outcome }) => !outcome);

    return [
      clip(
        `${margin}${mark} ${clip(cleanLine(this.label), Math.ceil(width / 2))} ${muted(`· ${facts.join(' · ')}`)}`,
        width,
      ),
      ...running.flatMap((child) => child.render(work?.children ?? [], theme, width, margin + INDENT)),
    ];
  }

  private handle(event: TurnEvent): void {
    if (event.type === 'step_start') {
      this.steps += 1;
      this.outcome = undefined;
    } else if (event.type === 'child') {
      Child.route(this.children, event);
    } else if (event.type === 'turn_end') {
      this.outcome = event.result.outcome;
      this.elapsedMs = Date.now() - this.startedAt;
    }
  }
}
