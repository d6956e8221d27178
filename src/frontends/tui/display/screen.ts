import { ProcessTerminal } from '@earendil-works/pi-tui/dist/terminal.js';
import { setCapabilities } from '@earendil-works/pi-tui/dist/terminal-image.js';
import { type Component, TuiBase } from '@earendil-works/pi-tui/dist/tui.js';
import { sliceByColumn, visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import { guardKeyboard } from './keyboard-guard.ts';
import { cleanLine } from './layout.ts';

const BEGIN_FRAME = '\x1b[?2026h\x1b[?25l';
const END_FRAME = '\x1b[?2026l';
const SHOW_CURSOR = '\x1b[?25h';
const RESET_STYLE = '\x1b[0m';
const ERASE_LINE = '\r\x1b[2K';
/** Starts one column in, since tmux takes an erase from the top left corner for a clear and saves the screen. */
const ERASE_DOWN = `${ERASE_LINE}\x1b[C\x1b[J\r`;
const ENTER_ALTERNATE_SCREEN = '\x1b[?1049h';
const LEAVE_ALTERNATE_SCREEN = '\x1b[?1049l';
const SAVE_TITLE = '\x1b[22;2t';
const RESTORE_TITLE = '\x1b[23;2t';

const NARROWEST_MAX_WIDTH = 20;
const SIGNAL_DELIVERY_MS = 50;
/** While a window is being dragged, the size that we are told lags behind the one on screen. */
const RESIZE_SETTLE_MS = 120;

/**
 * Draws below the shell's prompt. Printed lines go to the terminal once and are then its own, to scroll,
 * select and reflow. Only the live area under them, which holds the child components, is ever redrawn.
 * pi-tui's own screen cannot serve: it clears the scrollback on a resize.
 */
export class Screen extends TuiBase {
  readonly mode = 'regular';

  maxWidth: number | undefined;
  /** The chat's, for the window. */
  title: string | undefined;
  isSuspended = false;

  private shownTitle: string | undefined;
  private unprinted: string[] = [];
  private live: string[] = [];
  private cursorRow = 0;
  private cursorColumn = 0;
  private drawnSize = this.size;
  private seenSize = this.size;
  /** What fills the window, the rows that it last drew, and what had the keys before it. */
  private covering: { view: Component; rows: string[]; beneath: Component | null } | undefined;
  private settling: NodeJS.Timeout | undefined;

  constructor() {
    super(new ProcessTerminal(), true);

    // With no hyperlinks a link shows its real target, and no subprocess is started to probe the terminal.
    setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  }

  /** What text is laid out for. */
  get width(): number {
    return Math.min(this.columns, Math.max(NARROWEST_MAX_WIDTH, this.maxWidth ?? this.columns));
  }

  get height(): number {
    return this.terminal.rows;
  }

  private get columns(): number {
    return this.terminal.columns;
  }

  private get size(): string {
    return `${this.columns}x${this.height}`;
  }

  override start(): void {
    super.start();
    guardKeyboard(true);
  }

  /** Adds finished lines above the live area. The terminal wraps any that are too wide. */
  print(lines: readonly string[]): void {
    for (const line of lines) {
      this.unprinted.push(line);
    }

    this.requestRender();
  }

  /** Gives `view` the keys and the whole window, on the terminal's alternate screen. What is printed meanwhile waits. */
  cover(view: Component): void {
    this.terminal.write(this.replaceLive([]) + ENTER_ALTERNATE_SCREEN);
    this.live = [];
    this.cursorColumn = 0;
    this.covering = { view, rows: [], beneath: this.getFocusedComponent() };
    this.setFocus(view);
    this.requestRender();
  }

  uncover(): void {
    if (this.covering) {
      this.terminal.write(LEAVE_ALTERNATE_SCREEN);
      this.setFocus(this.covering.beneath);
      this.covering = undefined;
      this.requestRender();
    }
  }

  /** Prints what is left, removes the live area and gives the terminal back. */
  close(): void {
    if (!this.stopped) {
      this.uncover();
      guardKeyboard(false);
      this.terminal.write(this.replaceLive([]) + this.changeTitle(undefined));
      this.stop();
    }
  }

  /** Hands the terminal to `work`, such as an editor. What is printed meanwhile waits. */
  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.close();
    this.live = [];
    this.isSuspended = true;

    try {
      return await work();
    } finally {
      this.isSuspended = false;
      this.start();
      this.requestRender(true);
    }
  }

  /** What Ctrl+Z does in a shell. With no shell to continue the job, the signal is ignored and we carry on. */
  stopJob(): Promise<void> {
    return this.suspend(async () => {
      process.kill(0, 'SIGTSTP');
      await new Promise((resolve) => setTimeout(resolve, SIGNAL_DELIVERY_MS));
    });
  }

  protected doRender(): void {
    if (this.size !== this.seenSize) {
      this.seenSize = this.size;
      this.covering?.rows.splice(0);
      clearTimeout(this.settling);

      this.settling = setTimeout(() => {
        this.settling = undefined;
        this.requestRender();
      }, RESIZE_SETTLE_MS).unref();
    }

    if (this.settling) {
      return;
    }

    if (this.covering) {
      this.drawCover(this.covering);
    } else {
      this.draw();
    }
  }

  private drawCover(covering: { view: Component; rows: string[] }): void {
    const rendered = this.resolveFakeCursors(covering.view.render(this.width).slice(-this.height));
    const cursor = this.extractCursorPosition(rendered, this.height);
    const rows = rendered.map((line) => this.fit(line));
    const changed = rows.map((line, row) =>
      line === covering.rows[row] ? '' : `\x1b[${row + 1}H${ERASE_LINE}${line}${RESET_STYLE}`,
    );
    const caret = cursor ? `\x1b[${cursor.row + 1};${cursor.col + 1}H${SHOW_CURSOR}` : '';

    covering.rows = rows;
    this.terminal.write(BEGIN_FRAME + changed.join('') + caret + END_FRAME);
  }

  private draw(): void {
    const rendered = this.resolveFakeCursors(this.render(this.width).slice(-this.height));
    const cursor = this.extractCursorPosition(rendered, this.height);
    const lines = rendered.map((line) => this.fit(line));
    const inPlace =
      this.unprinted.length === 0 && this.size === this.drawnSize && lines.length === this.live.length;

    let frame = inPlace ? this.updateLive(lines) : this.replaceLive(lines);

    frame += this.moveToRow(cursor?.row ?? lines.length - 1);
    frame += cursor ? `\x1b[${cursor.col + 1}G${SHOW_CURSOR}` : '\r';

    this.live = lines;
    this.cursorColumn = cursor?.col ?? 0;
    this.drawnSize = this.size;
    this.terminal.write(BEGIN_FRAME + frame + this.changeTitle(this.title) + END_FRAME);
  }

  /** The window's own title is saved first, and comes back with `undefined`. */
  private changeTitle(title: string | undefined): string {
    const shown = this.shownTitle;

    this.shownTitle = title;

    if (title === shown) {
      return '';
    }

    return title === undefined
      ? RESTORE_TITLE
      : `${shown === undefined ? SAVE_TITLE : ''}\x1b]2;Banana · ${cleanLine(title)}\x07`;
  }

  /** A live line must take exactly one row, and has no padding for a narrower window to wrap. */
  private fit(line: string): string {
    const text = this.prepareTextLine(line).trimEnd();

    return visibleWidth(text) > this.columns ? sliceByColumn(text, 0, this.columns, true) : text;
  }

  private updateLive(lines: string[]): string {
    return lines
      .map((line, row) =>
        line === this.live[row] ? '' : this.moveToRow(row) + ERASE_LINE + line + RESET_STYLE,
      )
      .join('');
  }

  private replaceLive(lines: string[]): string {
    this.cursorRow += this.rowsAddedByReflow();

    const erase = this.moveToRow(0) + ERASE_DOWN;
    const printed = this.unprinted.map((line) => `${line}${RESET_STYLE}\r\n`).join('');

    this.unprinted = [];
    this.cursorRow = Math.max(0, lines.length - 1);

    return erase + printed + lines.map((line) => line + RESET_STYLE).join('\r\n');
  }

  /**
   * A window that became narrower has wrapped what comes before the cursor. Some terminals cut a line instead,
   * so a blank first row is left behind rather than risk erasing a printed one.
   */
  private rowsAddedByReflow(): number {
    const byOwnLine = this.cursorColumn >= this.columns ? 1 : 0;
    const added = this.live
      .slice(0, this.cursorRow)
      .reduce(
        (rows, line) => rows + Math.max(0, Math.ceil(visibleWidth(line) / this.columns) - 1),
        byOwnLine,
      );

    return added > 0 && this.live[0] === '' ? added - 1 : added;
  }

  private moveToRow(row: number): string {
    const distance = row - this.cursorRow;

    this.cursorRow = row;

    return distance === 0 ? '' : `\x1b[${Math.abs(distance)}${distance < 0 ? 'A' : 'B'}`;
  }
}
