/** The screen on which the user keeps, reverts and comments on hunks. */
import type { Component } from '@earendil-works/pi-tui/dist/tui.js';
import { Queue } from '../../../platform/queue.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { cleanLine, wrap } from '../display/layout.ts';
import type { Screen } from '../display/screen.ts';
import type { Theme } from '../display/theme.ts';
import { isEnter, isKey, typedCharacter } from '../editor/keyboard.ts';
import { TextArea } from '../editor/text-area.ts';
import type { QuestionQueue } from '../questions/question-queue.ts';
import { drawHeading, drawHints, drawLabel, drawLines, tallyText } from './drawing.ts';
import type { Item, Progress } from './progress.ts';

const MAX_FILE_ROWS = 6;
const MAX_COMMENT_ROWS = 5;
/** The list of files, and the keys, each take at most one row in this many. */
const ROWS_FOR_EACH = 5;

export interface Surroundings {
  screen: Screen;
  theme: Theme;
  /** Those of the chat behind this screen. */
  questions: Pick<QuestionQueue, 'isOpen' | 'waitForPause'>;
}

export class ChangesView implements Component {
  private readonly keys = new Queue();
  private readonly drawn = new WeakMap<Item, { width: number; rows: string[] }>();
  private editor: TextArea | undefined;
  private problem: string | undefined;
  private isClosed = false;
  /** How many rows of the hunk in view are scrolled off the top, and the most that can be. */
  private offset = 0;
  private maxOffset = 0;
  private page = 1;

  constructor(
    private readonly progress: Progress,
    private readonly surroundings: Surroundings,
    private readonly onClose: (sendsComments: boolean) => void,
  ) {}

  /** Keys act in the order typed, each after the engine has answered the last. */
  handleInput(data: string): void {
    void this.keys.add(async () => {
      this.problem = undefined;

      try {
        await (this.isClosed ? undefined : this.editor ? this.edit(this.editor, data) : this.act(data));
      } catch (error) {
        this.problem = messageOf(error);
      }

      this.surroundings.screen.requestRender();
    });
  }

  render(width: number): string[] {
    const { screen, theme } = this.surroundings;
    const share = Math.max(1, Math.floor(screen.height / ROWS_FOR_EACH));
    const rule = theme.muted('─'.repeat(width));
    const top = [...drawHeading(this.progress, theme, width, Math.min(share, MAX_FILE_ROWS)), rule];
    const foot = this.drawFoot(width, share);
    const room = Math.max(1, screen.height - top.length - foot.length - 1);
    const body = this.drawBody(width, room);
    const below = this.maxOffset - this.offset;
    const more = below > 0 ? theme.muted(`── ${theme.say('{0} more rows', below)} ↓`) : rule;

    return [...top, ...body, ...Array<string>(room - body.length).fill(''), more, ...foot];
  }

  invalidate(): void {
    // What is kept between frames names its own width.
  }

  private async act(data: string): Promise<void> {
    const { progress } = this;
    const { theme } = this.surroundings;
    const letter = typedCharacter(data);
    const item = progress.current;

    if (letter === 'q' || isKey(data, 'escape', 'ctrl+c', 'ctrl+d')) {
      this.close(false);
    } else if (letter === 's' && progress.message) {
      this.close(true);
    } else if (letter === 's') {
      this.problem = theme.say('There is no comment to send. c writes one.');
    } else if (letter === 'y' && item) {
      await progress.keep(item);
      await this.move(progress.step(1));
    } else if (letter === 'r' && item) {
      await progress.revert(item);
      await this.move(progress.step(1));
    } else if (letter === 'Y' || letter === 'R') {
      for (const each of progress.items) {
        await (letter === 'Y' ? progress.keep(each) : progress.revert(each));
      }

      await this.move(progress.goTo(progress.file + 1));
    } else if (letter === 'u') {
      this.problem = (await this.move(progress.undo())) ? undefined : theme.say('Nothing is reverted.');
    } else if (letter === 'c' && item) {
      this.editor = new TextArea(theme);
      this.editor.setText(item.comment ?? '');
    } else {
      await this.navigate(data, letter);
    }
  }

  private async navigate(data: string, letter: string | undefined): Promise<void> {
    const { progress } = this;
    const scroll = async (rows: number): Promise<void> => {
      const offset = Math.max(0, Math.min(this.maxOffset, this.offset + rows));

      if (offset === this.offset) {
        await this.move(progress.step(rows > 0 ? 1 : -1));
      } else {
        this.offset = offset;
      }
    };

    if (letter === 'j' || isKey(data, 'down')) {
      await scroll(1);
    } else if (letter === 'k' || isKey(data, 'up')) {
      await scroll(-1);
    } else if (letter === ' ' || isKey(data, 'pageDown')) {
      await scroll(this.page);
    } else if (isKey(data, 'pageUp')) {
      await scroll(-this.page);
    } else if (letter === 'n' || letter === 'p') {
      await this.move(progress.step(letter === 'n' ? 1 : -1));
    } else if (isKey(data, 'right', 'left')) {
      await this.move(progress.goTo(progress.file + (isKey(data, 'right') ? 1 : -1)));
    }
  }

  private async move(going: Promise<boolean>): Promise<boolean> {
    const hasMoved = await going;

    if (hasMoved) {
      this.offset = 0;
      this.maxOffset = 0;
    }

    return hasMoved;
  }

  private edit(editor: TextArea, data: string): void {
    const item = this.progress.current;

    if (isKey(data, 'escape', 'ctrl+c')) {
      this.editor = undefined;
    } else if (!editor.handleInput(data) && isEnter(data) && item) {
      item.comment = editor.text.trim() || undefined;
      this.editor = undefined;
    }
  }

  private close(sendsComments: boolean): void {
    this.isClosed = true;
    this.onClose(sendsComments);
  }

  private rowsOf(item: Item, width: number): string[] {
    const { theme } = this.surroundings;
    const { progress } = this;
    const path = progress.changes.files[item.file]?.path ?? '';
    const cached = this.drawn.get(item);
    const rows = cached?.width === width ? cached.rows : drawLines(item, path, theme, width);

    this.drawn.set(item, { width, rows });

    return drawLabel(item, theme, width).concat(rows);
  }

  /** The hunk in view comes first, marked by a bar. Those after it fill what is left. */
  private drawBody(width: number, room: number): string[] {
    const { items, hunk, current } = this.progress;
    const own = current ? this.rowsOf(current, width) : [];
    const bar = this.surroundings.theme.accent('▌');

    this.page = Math.max(1, room - 1);
    this.maxOffset = Math.max(0, own.length - room);
    this.offset = Math.min(this.offset, this.maxOffset);

    // Every row begins with a space, in whose place the bar goes.
    let rows = own.slice(this.offset, this.offset + room).map((row) => bar + row.replace(' ', ''));

    for (const next of items.slice(hunk + 1, hunk + room)) {
      rows = rows.length < room ? rows.concat('', this.rowsOf(next, width).slice(0, room)) : rows;
    }

    return rows.slice(0, room);
  }

  private drawFoot(width: number, maxRows: number): string[] {
    const { theme, questions } = this.surroundings;
    const { accent, muted, say, warning } = theme;
    const { editor, progress } = this;

    if (editor) {
      return [
        ...editor.render({
          width,
          height: Math.min(maxRows, MAX_COMMENT_ROWS),
          marker: accent('# '),
          focused: true,
        }),
        ...drawHints([say('Enter saves the comment'), say('Esc cancels')], theme, width),
      ];
    }

    const warnings = [
      ...(this.problem ? [this.problem] : progress.changes.gaps),
      ...(questions.isOpen ? [say('The chat has a question. q goes back to it.')] : []),
    ];
    const tally = tallyText(progress, theme);
    const hints = [
      ...(progress.tally.comments > 0 ? [say('s send comments')] : []),
      say('y keep'),
      say('r revert'),
      say('c comment'),
      say('q close'),
      say('u undo revert'),
      say('↑↓ move'),
      say('←→ file'),
      say('Y R whole file'),
    ];

    return [
      ...warnings.flatMap((text) => wrap(warning(cleanLine(text)), width, '')),
      ...(warnings.length === 0 && tally ? wrap(muted(tally), width, '') : []),
      ...drawHints(hints, theme, width).slice(0, maxRows),
    ];
  }
}
