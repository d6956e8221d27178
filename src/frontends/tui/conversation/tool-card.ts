import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { Work } from '../../../protocol/chat-state.ts';
import type { CallDisplay, ToolMessage } from '../../../protocol/messages.ts';
import { revealLine } from '../../plain-text.ts';
import { besideCommand, callTitle, callWords } from '../display/call-words.ts';
import { breakLine, clip, hang, INDENT, outputLines, widthBeside, wrap } from '../display/layout.ts';
import type { Transcript } from '../display/transcript.ts';
import { formatDuration } from './activity.ts';
import type { Child } from './children.ts';
import { diffTotals, drawDiff, parseDiff } from './diff.ts';
import { drawPicture } from './pictures.ts';
import { type Outcome, outcomeOf } from './results.ts';
import { drawTasks } from './tasks.ts';

const OUTPUT_LINES = 6;
const EXPANDED_LIVE_LINES = 40;
const ERROR_ROWS = 4;
/** For a change that needed no approval. One that did is shown whole. */
const DIFF_LINES = 40;
const NEW_FILE_LINES = 10;
/** A command that took this long ends with its time. */
const SLOW_MS = 10_000;

/** One tool call: live while it runs, then an entry of the transcript. */
export class ToolCard {
  isExpanded = false;
  readonly children: Child[] = [];

  private requestIsPrinted = false;
  private isShortened = false;

  constructor(
    private readonly transcript: Transcript,
    private display: CallDisplay,
  ) {}

  /** What the user was asked about, or wants whole, keeps its own place. */
  get mayFold(): boolean {
    return !this.requestIsPrinted && !this.isExpanded;
  }

  /** Prints all that an approval covers, however tall, and returns the number of rows. */
  printRequest(display: CallDisplay): number {
    const { theme, width } = this.transcript;
    const lines = [
      ...this.drawRequest(display),
      ...drawDiff(parseDiff(display.diff ?? ''), display.subject, theme, width),
    ];

    this.transcript.add(lines, this);
    this.requestIsPrinted = true;

    return lines.length;
  }

  render(output: string, working: Work['children'], width: number): readonly string[] {
    const tail = outputLines(output).slice(this.isExpanded ? -EXPANDED_LIVE_LINES : -OUTPUT_LINES);

    return this.transcript.spaced(
      [...this.heading(width), ...this.drawChildren(working, width), ...this.drawOutput(tail, width)],
      this,
    );
  }

  /** Prints the card, and returns whether expanding it would show more. */
  finish(result: ToolMessage, startedAt = Date.now()): boolean {
    const { theme, width } = this.transcript;

    this.display = result.display ?? this.display;

    const { subject, command, pictures = [] } = this.display;
    const outcome = outcomeOf(result, this.display, theme.say);
    const elapsed = Date.now() - startedAt;
    const time = outcome.isOutput && elapsed >= SLOW_MS ? theme.muted(` · ${formatDuration(elapsed)}`) : '';
    const isCut = visibleWidth(this.title()) > width;
    const needsRequest =
      this.isExpanded && !this.transcript.endsWith(this) && (isCut || (command ?? subject) !== subject);

    this.isShortened = isCut && !this.isExpanded && !this.requestIsPrinted;
    this.transcript.add(
      [
        ...(needsRequest ? this.drawRequest(this.display) : this.heading(width)),
        ...this.drawChildren([], width),
        ...(result.isError ? this.drawFailure(outcome, time) : this.drawSuccess(outcome, time)),
        ...pictures.flatMap((path) => drawPicture(path, theme, width)),
      ],
      this,
    );

    return this.isShortened;
  }

  private title(): string {
    const { accent, bold, say } = this.transcript.theme;
    const { title, subject } = callWords(this.display, say);

    return `${accent('●')} ${bold(title)} ${subject}`;
  }

  private heading(width: number): string[] {
    return this.transcript.endsWith(this) ? [] : [clip(this.title(), width)];
  }

  private drawRequest(display: CallDisplay): string[] {
    const { title, subject, command, details } = display;
    const { theme, width } = this.transcript;
    const heading = `${theme.bold(callTitle(title, theme.say))} ${revealLine(besideCommand(display))}`.trim();
    const marker = `${INDENT}${theme.muted('$')} `;
    const rows = (text: string | undefined, margin: string): string[] =>
      (text?.split('\n') ?? []).flatMap((line) => breakLine(revealLine(line), widthBeside(margin, width)));

    return [
      ...wrap(heading, width, theme.accent('● ')),
      ...hang(rows(command, marker).map(theme.code), marker),
      ...hang(rows(details === subject ? undefined : details, INDENT), INDENT),
    ];
  }

  private drawChildren(working: Work['children'], width: number): string[] {
    return this.children.flatMap((child) => child.render(working, this.transcript.theme, width));
  }

  private drawOutput(lines: string[], width: number): string[] {
    return lines.map((line) => clip(INDENT + this.transcript.theme.muted(`│ ${line}`), width));
  }

  private drawFailure({ summary, lines: output, isOutput }: Outcome, time: string): string[] {
    const { theme, width } = this.transcript;
    const cause = wrap(theme.danger(summary) + time, width, INDENT + theme.danger('✗ '));

    if (isOutput) {
      return [...this.drawTail(output), ...(this.isExpanded ? cause : cause.slice(0, ERROR_ROWS))];
    }

    if (this.isExpanded) {
      return [...cause, ...this.drawTail(output)];
    }

    return [...cause.slice(0, ERROR_ROWS), ...this.drawGap(output.length + cause.slice(ERROR_ROWS).length)];
  }

  private drawSuccess({ summary, lines, isOutput }: Outcome, time: string): string[] {
    const { theme, width } = this.transcript;
    const { diff, subject, tasks } = this.display;
    const success = (text: string): string => clip(`${INDENT}${theme.success('✓')} ${text}`, width);

    if (tasks && tasks.length > 0) {
      return drawTasks(tasks, theme, width);
    }

    if (diff !== undefined) {
      const changes = parseDiff(diff);
      const unseen = this.requestIsPrinted ? [] : changes;
      const isNewFile = changes.every(({ sign }) => sign === '+' || sign === '\\');
      const shown = this.isExpanded ? unseen : unseen.slice(0, isNewFile ? NEW_FILE_LINES : DIFF_LINES);

      return [
        ...drawDiff(shown, subject, theme, width),
        ...this.drawGap(unseen.length - shown.length),
        success(diffTotals(changes, theme)),
      ];
    }

    if (isOutput) {
      return [...this.drawTail(lines), success(theme.muted(summary) + time)];
    }

    const isCut = visibleWidth(`${INDENT}✓ ${summary}`) > width;
    const hidden = lines.length === 0 && isCut ? [summary] : lines;

    this.isShortened ||= hidden.length > 0 && !this.isExpanded;

    return [...(this.isExpanded ? this.drawTail(hidden) : []), success(theme.muted(summary))];
  }

  private drawTail(lines: string[]): string[] {
    const { theme, width } = this.transcript;
    const bar = `${INDENT}${theme.muted('│')} `;

    if (this.isExpanded) {
      return lines.flatMap((line) => breakLine(line, widthBeside(bar, width))).map((row) => bar + row);
    }

    const tail = lines.slice(-OUTPUT_LINES);

    this.isShortened ||= tail.some((line) => visibleWidth(bar + line) > width);

    return [...this.drawGap(lines.length - tail.length), ...this.drawOutput(tail, width)];
  }

  private drawGap(hiddenLines: number): string[] {
    const { theme, width } = this.transcript;

    if (hiddenLines === 0) {
      return [];
    }

    this.isShortened = true;

    return [clip(INDENT + theme.muted(`⋮ ${theme.say('{0} more · Ctrl+O to expand', hiddenLines)}`), width)];
  }
}
