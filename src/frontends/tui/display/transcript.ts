import type { Notice } from '../../../protocol/events.ts';
import { cleanText, INDENT, INPUT_MARKER, wrap, wrapLines } from './layout.ts';
import type { Screen } from './screen.ts';
import type { Theme } from './theme.ts';

/** A paste can be megabytes, which would take seconds to lay out and bury the chat. */
const MAX_ECHOED_CHARACTERS = 20_000;

/** The finished part of the chat: entries that are printed once, with a blank line between them. */
export class Transcript {
  private lastOwner: object | undefined;
  private deferred: (() => void) | undefined;

  constructor(
    private readonly screen: Pick<Screen, 'width' | 'print'>,
    readonly theme: Theme,
  ) {}

  get width(): number {
    return this.screen.width;
  }

  /** Whether the latest entry is `owner`'s, so that more lines from it would join on. */
  endsWith(owner: object): boolean {
    return this.lastOwner === owner;
  }

  /** `lines` as they would be printed now: after a blank line, unless they join on. */
  spaced(lines: readonly string[], owner: object): readonly string[] {
    return lines.length === 0 || this.endsWith(owner) ? lines : ['', ...lines];
  }

  /** An entry that is printed in pieces passes the same `owner` with each. */
  add(lines: readonly string[], owner: object = {}): void {
    if (lines.length > 0) {
      this.flush();
      this.screen.print(this.spaced(lines, owner));
      this.lastOwner = owner;
    }
  }

  /** Keeps the next place for an entry that may yet grow. `print` is called before anything else is added. */
  defer(print: () => void): void {
    this.deferred = print;
    this.lastOwner = undefined;
  }

  flush(): void {
    const { deferred } = this;

    this.deferred = undefined;
    deferred?.();
  }

  userInput(text: string, owner?: object): void {
    const { theme, width } = this;
    const shown = text.slice(0, MAX_ECHOED_CHARACTERS).replace(/[\uD800-\uDBFF]$/, '');
    const rest = text.length - shown.length;
    const note =
      rest > 0 ? wrap(theme.muted(theme.say('… and {0} more characters, all sent', rest)), width) : [];

    this.add([...wrap(theme.bold(cleanText(shown)), width, theme.accent(INPUT_MARKER)), ...note], owner);
  }

  text(text: string): void {
    this.add(wrapLines(cleanText(text).trimEnd(), this.width));
  }

  notice({ level, text }: Omit<Notice, 'type'>): void {
    const [style, marker] = level === 'warning' ? [this.theme.warning, '! '] : [this.theme.muted, INDENT];

    this.add(wrapLines(cleanText(text), this.width, style(marker), style));
  }

  failure(message: string): void {
    const { danger } = this.theme;

    this.add(wrapLines(cleanText(message), this.width, danger('✗ '), danger));
  }
}
