import { cleanText, wrap } from '../display/layout.ts';
import type { Style } from '../display/theme.ts';
import type { Transcript } from '../display/transcript.ts';

/** A line is broken here, so that one which never ends costs no more to redraw than any other. */
const MAX_LINE_LENGTH = 4000;

/** Turns source lines into screen lines, holding back those whose look depends on what follows. */
export interface LineFormat {
  /** Takes whole lines, and returns the screen lines that are now final. */
  take(lines: string[], width: number): string[];
  /** How the held lines and an unfinished one look so far. */
  preview(partial: string, width: number): string[];
}

export function plainFormat(style: Style = String): LineFormat {
  const draw = (line: string, width: number): string[] =>
    line.trim() === '' ? [''] : wrap(style(line), width);

  return { take: (lines, width) => lines.flatMap((line) => draw(line, width)), preview: draw };
}

function cutLongLine(line: string): string[] {
  const pieces: string[] = [];
  let rest = line;

  while (rest.length > MAX_LINE_LENGTH) {
    const head = rest.slice(0, MAX_LINE_LENGTH).replace(/[\ud800-\udbff]$/, '');
    const end = head.lastIndexOf(' ') + 1 || head.length;

    pieces.push(rest.slice(0, end));
    rest = rest.slice(end);
  }

  return [...pieces, rest];
}

/** One streamed text. What is final goes to the transcript at once, so a delta's cost is bounded. */
export class TextStream {
  hasPrinted = false;

  /** Kept raw, since a delta can end in the middle of an escape sequence. */
  private partial = '';
  /** Blank lines wait for text to follow them, which drops those at either end. */
  private blankLines: string[] = [];

  constructor(
    private readonly transcript: Transcript,
    private readonly format: LineFormat,
  ) {}

  push(delta: string): void {
    const lines = (this.partial + delta).split('\n').flatMap(cutLongLine);

    this.partial = lines.pop() ?? '';
    this.print(this.format.take(lines.map(cleanText), this.transcript.width));
  }

  finish(): void {
    this.print(this.format.preview(cleanText(this.partial), this.transcript.width));
  }

  render(width: number): readonly string[] {
    const [lines] = this.withoutOuterBlanks(this.format.preview(cleanText(this.partial), width));

    return this.transcript.spaced(lines, this);
  }

  private print(lines: string[]): void {
    const [body, trailing] = this.withoutOuterBlanks(lines);

    this.transcript.add(body, this);
    this.blankLines = trailing;
    this.hasPrinted ||= body.length > 0;
  }

  private withoutOuterBlanks(lines: string[]): [body: string[], trailing: string[]] {
    const all = [...this.blankLines, ...lines];
    const start = this.hasPrinted ? 0 : all.findIndex((line) => line !== '');
    const end = all.findLastIndex((line) => line !== '') + 1;

    return [all.slice(start, end), all.slice(end)];
  }
}
