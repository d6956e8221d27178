import { type CallDisplay, type ToolMessage, textOf } from '../../../protocol/messages.ts';
import { plural } from '../../../protocol/plural.ts';
import {
  breakLine,
  cleanLine,
  cleanText,
  clip,
  hang,
  INDENT,
  revealLine,
  widthBeside,
  wrap,
} from '../layout.ts';
import type { Transcript } from '../transcript.ts';
import { type DiffLine, diffTotals, drawDiff, parseDiff } from './diff.ts';

const OUTPUT_LINES = 6;
const KEPT_OUTPUT_LENGTH = 4000;
const ERROR_ROWS = 4;
/** For a change that needed no approval. One that did is shown whole. */
const DIFF_LINES = 40;
/** The bracketed sentence that ends a failed command's result. */
const ADVICE_TO_MODEL = /^\[[A-Z].*\.\]$/;

/** Lines as a terminal would leave them: a progress bar keeps only what follows its last carriage return. */
function outputLines(output: string): string[] {
  const text = output.trimEnd();

  return text === ''
    ? []
    : text.split('\n').map((line) => cleanText(line.trimEnd().split('\r').at(-1) ?? ''));
}

/** One tool call: live while it runs, then an entry of the transcript. */
export class ToolCard {
  private output = '';
  private shownWhole = false;

  constructor(
    private readonly transcript: Transcript,
    private readonly display: CallDisplay,
  ) {}

  addOutput(text: string): void {
    this.output = (this.output + text).slice(-KEPT_OUTPUT_LENGTH);
  }

  /** Prints all that an approval covers, however tall, and returns the number of rows. */
  printWhole({ command, diff, subject, title }: CallDisplay): number {
    const { theme, width } = this.transcript;
    const heading = theme.bold(cleanLine(title)) + (subject === command ? '' : ` ${revealLine(subject)}`);
    const marker = `${INDENT}${theme.muted('$')} `;
    const commandRows = (command?.split('\n') ?? []).flatMap((line) =>
      breakLine(revealLine(line), widthBeside(marker, width)),
    );
    const lines = [
      ...wrap(heading, width, theme.accent('● ')),
      ...hang(commandRows.map(theme.code), marker),
      ...drawDiff(parseDiff(diff ?? ''), theme, width),
    ];

    this.transcript.add(lines, this);
    this.shownWhole = true;

    return lines.length;
  }

  render(width: number): readonly string[] {
    const tail = this.drawOutput(outputLines(this.output).slice(-OUTPUT_LINES), width);

    return this.transcript.spaced([...this.heading(width), ...tail], this);
  }

  finish(result: ToolMessage): void {
    this.transcript.add([...this.heading(this.transcript.width), ...this.drawResult(result)], this);
  }

  private heading(width: number): string[] {
    const { theme } = this.transcript;
    const { title, subject } = this.display;

    return this.transcript.endsWith(this)
      ? []
      : [clip(`${theme.accent('●')} ${theme.bold(cleanLine(title))} ${revealLine(subject)}`, width)];
  }

  private drawOutput(lines: string[], width: number): string[] {
    return lines.map((line) => clip(INDENT + this.transcript.theme.muted(`│ ${line}`), width));
  }

  private drawResult(result: ToolMessage): string[] {
    const { theme, width } = this.transcript;
    const { command, diff } = this.display;
    const lines = outputLines(textOf(result));
    const [first = '', ...rest] = lines;

    if (result.isError) {
      const cause = wrap(theme.danger(first), width, INDENT + theme.danger('✗ ')).slice(0, ERROR_ROWS);
      const output = ADVICE_TO_MODEL.test(rest.at(-1) ?? '') ? rest.slice(0, -1) : rest;

      return [...(command === undefined ? [] : this.drawTail(output)), ...cause];
    }

    const success = (summary: string): string => clip(`${INDENT}${theme.success('✓')} ${summary}`, width);

    if (diff !== undefined) {
      const changes = parseDiff(diff);

      return [...(this.shownWhole ? [] : this.drawShortDiff(changes)), success(diffTotals(changes, theme))];
    }

    // A command's result starts with how it ended.
    if (command !== undefined) {
      return [...this.drawTail(rest), success(theme.muted(first))];
    }

    return [success(theme.muted(rest.length === 0 ? first : plural(lines.length, 'line')))];
  }

  private drawTail(lines: string[]): string[] {
    const gap = lines.length > OUTPUT_LINES ? [INDENT + this.transcript.theme.muted('⋮')] : [];

    return [...gap, ...this.drawOutput(lines.slice(-OUTPUT_LINES), this.transcript.width)];
  }

  private drawShortDiff(lines: DiffLine[]): string[] {
    const { theme, width } = this.transcript;
    const hidden = lines.length - DIFF_LINES;
    const gap = hidden > 0 ? [INDENT + theme.muted(`⋮ ${plural(hidden, 'more line')}`)] : [];

    return [...drawDiff(lines.slice(0, DIFF_LINES), theme, width), ...gap];
  }
}
