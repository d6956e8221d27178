import type { KeyId } from '@earendil-works/pi-tui/dist/keys.js';
import { CURSOR_MARKER } from '@earendil-works/pi-tui/dist/tui.js';
import { cleanText, clip, hang, INDENT, widthBeside } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { editableText, isKey, isNewLine, pastedText, typedCharacter } from './keyboard.ts';
import { columnsOf, type Row, Rows } from './rows.ts';
import { TextBuffer } from './text-buffer.ts';

type Place = 'previousCharacter' | 'nextCharacter' | 'previousWord' | 'nextWord' | 'lineStart' | 'lineEnd';

const PLACES: { place: Place; move: KeyId[]; erase: KeyId[] }[] = [
  { place: 'previousCharacter', move: ['left', 'ctrl+b'], erase: ['backspace', 'shift+backspace'] },
  { place: 'nextCharacter', move: ['right', 'ctrl+f'], erase: ['delete', 'ctrl+d'] },
  { place: 'previousWord', move: ['alt+left', 'ctrl+left', 'alt+b'], erase: ['ctrl+w', 'alt+backspace'] },
  { place: 'nextWord', move: ['alt+right', 'ctrl+right', 'alt+f'], erase: ['alt+d', 'alt+delete'] },
  { place: 'lineStart', move: ['home', 'ctrl+a'], erase: ['ctrl+u'] },
  { place: 'lineEnd', move: ['end', 'ctrl+e'], erase: ['ctrl+k'] },
];

interface View {
  width: number;
  /** The most rows of text to show. */
  height: number;
  marker: string;
  focused: boolean;
  placeholder?: string;
}

/**
 * The editable text of the draft and of every dialog. pi-tui's editor cannot serve: it turns tabs into spaces,
 * cannot open a folded paste, and lays out the whole text for each frame.
 */
export class TextArea {
  buffer = new TextBuffer();

  private erased = '';
  private width = 80;
  private height = 1;
  /** The offset of the first row on screen. */
  private top = 0;
  /** The column that ↑ and ↓ aim for, while the cursor is where they left it. */
  private aim: { cursor: number; column: number } | undefined;

  /** A secret is drawn as dots. */
  constructor(
    private readonly theme: Theme,
    private readonly isSecret = false,
  ) {}

  get text(): string {
    return this.buffer.unfolded;
  }

  /** Undo brings the old text back. */
  setText(text: string): void {
    this.buffer.replace(0, this.buffer.text.length, editableText(text));
  }

  paste(text: string): void {
    this.buffer.insert(this.isSecret ? text : this.buffer.folds.fold(text));
  }

  /** Returns whether the key meant anything here. Enter does not, nor ↑ on the first row or ↓ on the last. */
  handleInput(data: string): boolean {
    const { buffer } = this;
    const pasted = pastedText(data);
    const character = pasted === undefined ? typedCharacter(data) : undefined;

    if (pasted !== undefined) {
      this.paste(pasted);
    } else if (character !== undefined) {
      buffer.type(character);
    } else if (isNewLine(data)) {
      buffer.insert('\n');
    } else if (isKey(data, 'enter') && buffer.before.endsWith('\\') && !this.isSecret) {
      buffer.replace(buffer.cursor - 1, buffer.cursor, '\n');
    } else if (isKey(data, 'tab')) {
      return buffer.openFold();
    } else if (isKey(data, 'ctrl+y')) {
      this.paste(this.erased);
    } else if (isKey(data, 'ctrl+-', 'ctrl+_')) {
      buffer.undo();
    } else if (isKey(data, 'up', 'down')) {
      return this.moveByRows(isKey(data, 'up') ? -1 : 1);
    } else if (isKey(data, 'pageUp', 'pageDown')) {
      return this.moveByRows(isKey(data, 'pageUp') ? -this.height : this.height);
    } else {
      return this.moveOrErase(data);
    }

    return true;
  }

  render({ width, height, marker, focused, placeholder = '' }: View): string[] {
    const { muted, say } = this.theme;
    const caret = focused ? CURSOR_MARKER : '';

    // The last column is kept for the caret.
    this.width = widthBeside(marker, width - 1);
    this.height = height;

    if (this.buffer.text === '') {
      return [clip(marker + caret + muted(placeholder), width)];
    }

    const shown = this.visibleRows();
    const isCutAbove = this.top > 0;
    const isCutBelow = (shown.at(-1)?.end ?? 0) <= this.buffer.text.length;

    return [
      ...(isCutAbove ? [INDENT + muted(say('↑ more'))] : []),
      ...hang(
        shown.map((row) => this.draw(row, caret)),
        marker,
      ),
      ...(isCutBelow ? [INDENT + muted(say('↓ more'))] : []),
    ];
  }

  private moveOrErase(data: string): boolean {
    const { buffer } = this;
    const { place, move = [] } = PLACES.find(({ move, erase }) => isKey(data, ...move, ...erase)) ?? {};

    if (place === undefined) {
      return false;
    }

    if (isKey(data, ...move)) {
      buffer.cursor = buffer[place];
    } else if (place === 'previousCharacter' || place === 'nextCharacter') {
      buffer.deleteTo(buffer[place]);
    } else if (buffer[place] !== buffer.cursor) {
      this.erased = buffer.deleteTo(buffer[place]);
    } else {
      // At the edge of a line, the line break goes.
      buffer.deleteTo(place === 'lineStart' ? buffer.previousCharacter : buffer.nextCharacter);
    }

    return true;
  }

  private moveByRows(count: number): boolean {
    const { buffer } = this;
    const rows = this.layOut();
    const from = rows.at(buffer.cursor);
    const column =
      this.aim?.cursor === buffer.cursor
        ? this.aim.column
        : columnsOf(from.cells.filter(({ offset }) => offset < buffer.cursor));
    let row = from;

    for (let step = 0; step < Math.abs(count); step += 1) {
      row = (count < 0 ? rows.above(row) : rows.below(row)) ?? row;
    }

    if (row === from) {
      return false;
    }

    const endsLine = (buffer.text[row.end - 1] ?? '\n') === '\n';
    const cell = row.cells.find((_, index) => columnsOf(row.cells.slice(0, index + 1)) > column);

    buffer.cursor = cell?.offset ?? (endsLine ? row.end - 1 : (row.cells.at(-1)?.offset ?? row.start));
    this.aim = { cursor: buffer.cursor, column };

    return true;
  }

  private layOut(): Rows {
    return new Rows(this.buffer.text, this.width, (character) =>
      this.isSecret ? '•' : this.show(character),
    );
  }

  private show(character: string): string {
    const label = this.buffer.folds.labelOf(character, this.theme.say);

    if (label) {
      return this.theme.code(clip(label, this.width));
    }

    return character === '\t' ? cleanText(character).slice(0, this.width) : character;
  }

  /** The rows around the cursor, scrolled as little as possible since the last frame. */
  private visibleRows(): Row[] {
    const rows = this.layOut();
    let first = rows.at(this.buffer.cursor);
    let last = first;
    const shown = [first];

    while (shown.length < this.height) {
      const above = rows.above(first);
      const below = rows.below(last);

      if (above && (above.end > this.top || !below)) {
        first = above;
        shown.unshift(above);
      } else if (below) {
        last = below;
        shown.push(below);
      } else {
        break;
      }
    }

    this.top = first.start;

    return shown;
  }

  private draw({ start, end, cells }: Row, caret: string): string {
    const { cursor } = this.buffer;
    const parts = cells.map(({ shown }) => shown);

    if (start <= cursor && cursor < end) {
      parts.splice(cells.filter(({ offset }) => offset < cursor).length, 0, caret);
    }

    return parts.join('');
  }
}
