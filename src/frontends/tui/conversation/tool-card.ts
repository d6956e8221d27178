import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import { type CallDisplay, type ToolMessage, textOf } from '../../../protocol/messages.ts';
import { revealLine } from '../../plain-text.ts';
import {
  breakLine,
  callTitle,
  clip,
  hang,
  INDENT,
  outputLines,
  widthBeside,
  wrap,
} from '../display/layout.ts';
import type { Transcript } from '../display/transcript.ts';
import type { Child } from './children.ts';
import { diffTotals, drawDiff, parseDiff } from './diff.ts';
import { drawPicture } from './pictures.ts';
import { drawTasks } from './tasks.ts';

const OUTPUT_LINES = 6;
const EXPANDED_LIVE_LINES = 40;
const KEPT_OUTPUT_LENGTH = 8000;
const ERROR_ROWS = 4;
/** For a change that needed no approval. One that did is shown whole. */
const DIFF_LINES = 40;
/** The bracketed sentence that ends a failed command's result. */
const ADVICE_TO_MODEL = /^\[[A-Z].*\.\]$/;

/** One tool call: live while it runs, then an entry of the transcript. */
export class ToolCard {
  isExpanded = false;
  readonly children: Child[] = [];

  private output = '';
  private requestIsPrinted = false;
  private isShortened = false;

  constructor(
    private readonly transcript: Transcript,
    public display: CallDisplay,
  ) {}

  get hasOutput(): boolean {
    return this.output !== '';
  }

  addOutput(text: string): void {
    this.output = (this.output + text).slice(-KEPT_OUTPUT_LENGTH);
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

  render(width: number): readonly string[] {
    const tail = outputLines(this.output).slice(this.isExpanded ? -EXPANDED_LIVE_LINES : -OUTPUT_LINES);

    return this.transcript.spaced(
      [...this.heading(width), ...this.drawChildren(width), ...this.drawOutput(tail, width)],
      this,
    );
  }

  /** Prints the card, and returns whether expanding it would show more. */
  finish(result: ToolMessage): boolean {
    const { theme, width } = this.transcript;

    this.display = result.display ?? this.display;

    const { subject, command, pictures = [] } = this.display;
    const isCut = visibleWidth(this.title()) > width;
    const needsRequest =
      this.isExpanded && !this.transcript.endsWith(this) && (isCut || (command ?? subject) !== subject);

    this.isShortened = isCut && !this.isExpanded && !this.requestIsPrinted;
    this.transcript.add(
      [
        ...(needsRequest ? this.drawRequest(this.display) : this.heading(width)),
        ...this.drawChildren(width),
        ...(result.isError ? this.drawFailure(result) : this.drawSuccess(result)),
        ...pictures.flatMap((path) => drawPicture(path, theme, width)),
      ],
      this,
    );

    return this.isShortened;
  }

  private title(): string {
    const { accent, bold, say } = this.transcript.theme;

    return `${accent('●')} ${bold(callTitle(this.display.title, say))} ${revealLine(this.display.subject)}`;
  }

  private heading(width: number): string[] {
    return this.transcript.endsWith(this) ? [] : [clip(this.title(), width)];
  }

  private drawRequest({ title, subject, command, details }: CallDisplay): string[] {
    const { theme, width } = this.transcript;
    const heading =
      theme.bold(callTitle(title, theme.say)) + (subject === command ? '' : ` ${revealLine(subject)}`);
    const marker = `${INDENT}${theme.muted('$')} `;
    const rows = (text: string | undefined, margin: string): string[] =>
      (text?.split('\n') ?? []).flatMap((line) => breakLine(revealLine(line), widthBeside(margin, width)));

    return [
      ...wrap(heading, width, theme.accent('● ')),
      ...hang(rows(command, marker).map(theme.code), marker),
      ...hang(rows(details === subject ? undefined : details, INDENT), INDENT),
    ];
  }

  private drawChildren(width: number): string[] {
    return this.children.flatMap((child) => child.render(this.transcript.theme, width));
  }

  private drawOutput(lines: string[], width: number): string[] {
    return lines.map((line) => clip(INDENT + this.transcript.theme.muted(`│ ${line}`), width));
  }

  private drawFailure(result: ToolMessage): string[] {
    const { theme, width } = this.transcript;
    const [first = '', ...rest] = outputLines(textOf(result));
    const cause = wrap(theme.danger(first), width, INDENT + theme.danger('✗ '));
    const output = ADVICE_TO_MODEL.test(rest.at(-1) ?? '') ? rest.slice(0, -1) : rest;

    if (this.display.command !== undefined) {
      return [...this.drawTail(output), ...(this.isExpanded ? cause : cause.slice(0, ERROR_ROWS))];
    }

    if (this.isExpanded) {
      return [...cause, ...this.drawTail(output)];
    }

    return [...cause.slice(0, ERROR_ROWS), ...this.drawGap(output.length + cause.slice(ERROR_ROWS).length)];
  }

  private drawSuccess(result: ToolMessage): string[] {
    const { theme, width } = this.transcript;
    const { muted, say } = theme;
    const { command, diff, subject, tasks } = this.display;
    const lines = outputLines(textOf(result));
    const [first = '', ...rest] = lines;
    const success = (summary: string): string => clip(`${INDENT}${theme.success('✓')} ${summary}`, width);

    if (tasks && tasks.length > 0) {
      return drawTasks(tasks, theme, width);
    }

    if (diff !== undefined) {
      const changes = parseDiff(diff);
      const unseen = this.requestIsPrinted ? [] : changes;
      const shown = this.isExpanded ? unseen : unseen.slice(0, DIFF_LINES);

      return [
        ...drawDiff(shown, subject, theme, width),
        ...this.drawGap(unseen.length - shown.length),
        success(diffTotals(changes, theme)),
      ];
    }

    // A command's result starts with how it ended.
    if (command !== undefined) {
      return [...this.drawTail(rest), success(muted(first))];
    }

    if (rest.length === 0 && visibleWidth(`${INDENT}✓ ${first}`) <= width) {
      return [success(muted(first))];
    }

    const size = rest.length === 0 ? first : say('{0} lines', lines.length);

    this.isShortened = !this.isExpanded;

    return [...(this.isExpanded ? this.drawTail(lines) : []), success(muted(size))];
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
