import { getGraphemeSegmenter } from '@earendil-works/pi-tui/dist/utils.js';
import { findWordBackward, findWordForward } from '@earendil-works/pi-tui/dist/word-navigation.js';
import { Folds } from './folds.ts';

const MAX_UNDO_STEPS = 100;
/** How far one step of the cursor looks, so that its cost does not grow with the text. */
const REACH = 256;

/** Text, a cursor and the steps that undo takes back. Offsets count UTF-16 units. */
export class TextBuffer {
  /** With each folded paste as one character. */
  text = '';
  cursor = 0;
  readonly folds = new Folds();

  private readonly steps: { text: string; cursor: number }[] = [];
  /** Where the word being typed ends. More of it joins the same undo step. */
  private wordEnd: number | undefined;

  get unfolded(): string {
    return this.folds.unfold(this.text);
  }

  get lineStart(): number {
    return this.cursor === 0 ? 0 : this.text.lastIndexOf('\n', this.cursor - 1) + 1;
  }

  get lineEnd(): number {
    const end = this.text.indexOf('\n', this.cursor);

    return end === -1 ? this.text.length : end;
  }

  get previousCharacter(): number {
    const { before } = this;
    const last = getGraphemeSegmenter()
      .segment(before)
      .containing(before.length - 1);

    return this.cursor - (last?.segment.length ?? 0);
  }

  get nextCharacter(): number {
    return this.cursor + (getGraphemeSegmenter().segment(this.after).containing(0)?.segment.length ?? 0);
  }

  get previousWord(): number {
    const { before } = this;

    return this.cursor - before.length + findWordBackward(before, before.length);
  }

  get nextWord(): number {
    return this.cursor + findWordForward(this.after, 0);
  }

  /** The text just before the cursor. */
  get before(): string {
    return this.text.slice(Math.max(0, this.cursor - REACH), this.cursor).replace(/^[\udc00-\udfff]/, '');
  }

  /** The text just after the cursor. */
  get after(): string {
    return this.text.slice(this.cursor, this.cursor + REACH).replace(/[\ud800-\udbff]$/, '');
  }

  /** Leaves the cursor after `text`. */
  replace(start: number, end: number, text: string): void {
    if (start !== end || text !== '') {
      this.steps.push({ text: this.text, cursor: this.cursor });
      this.steps.splice(0, this.steps.length - MAX_UNDO_STEPS);
      this.splice(start, end, text);
      this.wordEnd = undefined;
    }
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  type(character: string): void {
    if (this.cursor === this.wordEnd && character !== ' ') {
      this.splice(this.cursor, this.cursor, character);
    } else {
      this.insert(character);
    }

    this.wordEnd = this.cursor;
  }

  /** Deletes from the cursor to `offset`, on either side of it, and returns what was there. */
  deleteTo(offset: number): string {
    const [start, end] = [Math.min(this.cursor, offset), Math.max(this.cursor, offset)];
    const deleted = this.text.slice(start, end);

    this.replace(start, end, '');

    return this.folds.unfold(deleted);
  }

  undo(): void {
    Object.assign(this, this.steps.pop());
    this.wordEnd = undefined;
  }

  /** The offset of a folded paste that the cursor touches. */
  get foldAtCursor(): number | undefined {
    return [this.cursor - 2, this.cursor].find((start) => this.folds.has(this.text.slice(start, start + 2)));
  }

  /** Returns whether there was a fold to open. */
  openFold(): boolean {
    const start = this.foldAtCursor;

    if (start !== undefined) {
      this.replace(start, start + 2, this.folds.unfold(this.text.slice(start, start + 2)));
    }

    return start !== undefined;
  }

  private splice(start: number, end: number, text: string): void {
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
    this.cursor = start + text.length;
  }
}
