import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { CommandInfo, Suggestion } from '../../../protocol/chat.ts';
import { cleanLine, clip, INDENT } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { editableText, isEnter, isKey } from './keyboard.ts';
import { Menu } from './menu.ts';
import type { TextBuffer } from './text-buffer.ts';

const DROPDOWN_ROWS = 8;
const MAX_LABEL_COLUMNS = 32;
const COMMAND = /^\/\S*$/;
const MENTION = /(?<=^|[\s([{,])@@?(?:"[^"\n]*|'[^'\n]*|[^\s"']*)$/;
const FOLDER = /\/["']?$/;

/** The word that the cursor is in. `typed` is its part before the cursor. */
interface Word {
  start: number;
  end: number;
  typed: string;
}

function wordAt({ text, cursor, before, after }: TextBuffer): Word | undefined {
  const isCommand = cursor === text.length && COMMAND.test(text);
  const typed = isCommand ? text : MENTION.exec(before)?.[0];

  if (typed === undefined || text.startsWith('!')) {
    return undefined;
  }

  const quote = /^@+(["'])/.exec(typed)?.[1];

  return { start: cursor - typed.length, end: quote && after.startsWith(quote) ? cursor + 1 : cursor, typed };
}

/** The dropdown under the draft: commands after a leading `/`, and paths after an `@`. */
export class Completion {
  commands: readonly CommandInfo[] = [];
  suggest: ((query: string) => Promise<Suggestion[]>) | undefined;

  private menu: Menu<Suggestion> | undefined;
  private word: Word | undefined;
  /** Whether `menu` is still that of an earlier word. */
  private isBehind = false;
  /** Tab came before the list did. */
  private isTabWaiting = false;

  constructor(private readonly redraw: () => void) {}

  get isOpen(): boolean {
    return this.menu !== undefined;
  }

  close(): void {
    this.menu = undefined;
    this.word = undefined;
    this.isBehind = false;
    this.isTabWaiting = false;
  }

  /** Follows the word at the cursor. */
  update(buffer: TextBuffer): void {
    const word = wordAt(buffer);

    if (word?.typed.startsWith('@') && this.suggest) {
      this.word = word;
      this.isBehind = true;
      this.isTabWaiting = false;

      void this.suggest(word.typed.slice(1))
        .catch(() => [])
        .then((suggestions) => this.receive(buffer, word, suggestions));
    } else {
      this.close();
      this.word = word;
      this.show(word ? this.commandsFor(word.typed.toLowerCase()) : []);
    }
  }

  /** Returns whether the key is used up. Enter is not when the draft should now be sent. */
  handleInput(data: string, buffer: TextBuffer): boolean {
    if (isKey(data, 'tab') && (this.isOpen || this.isBehind)) {
      this.isTabWaiting = this.isBehind;
      this.accept(buffer);
    } else if (isKey(data, 'escape')) {
      this.close();
    } else if (isEnter(data)) {
      return this.confirm(buffer);
    } else {
      return this.menu?.handleInput(data) ?? false;
    }

    return true;
  }

  render(theme: Theme, width: number): string[] {
    const { accent, muted } = theme;
    const widths =
      this.menu?.items.map(({ label, hint }) => (hint ? visibleWidth(cleanLine(label)) : 0)) ?? [];
    const column = Math.min(MAX_LABEL_COLUMNS, Math.max(0, ...widths));

    const draw = ({ label, hint = '' }: Suggestion, isSelected: boolean): string => {
      const name = cleanLine(label);
      const gap = ' '.repeat(Math.max(0, column - visibleWidth(name)) + 2);

      return clip(
        (isSelected ? accent(`→ ${name}`) : INDENT + name) + (hint && gap + muted(cleanLine(hint))),
        width,
      );
    };

    return this.menu?.render(theme, draw).map((row) => clip(INDENT + row, width)) ?? [];
  }

  private commandsFor(prefix: string): Suggestion[] {
    // Enter on a bare slash must do no harm.
    const exact = prefix === '/' ? '/help' : prefix;
    const isExact = ({ name }: CommandInfo): number => Number(name.toLowerCase() === exact);

    return this.commands
      .filter(({ name }) => name.toLowerCase().startsWith(prefix))
      .sort((first, second) => isExact(second) - isExact(first))
      .map(({ name, description }) => ({ value: name, label: name, hint: description }));
  }

  private show(suggestions: Suggestion[]): void {
    this.menu = suggestions.length > 0 ? new Menu(suggestions, DROPDOWN_ROWS) : undefined;
    this.isBehind = false;
  }

  private receive(buffer: TextBuffer, word: Word, suggestions: Suggestion[]): void {
    if (this.word === word) {
      this.show(suggestions);

      if (this.isTabWaiting) {
        this.accept(buffer);
      }

      this.redraw();
    }
  }

  /** Enter runs a command, and completes a path unless that is already written out. */
  private confirm(buffer: TextBuffer): boolean {
    const { word } = this;
    const value = this.menu?.selected?.value;

    if (!word || value === undefined || this.isBehind || value === buffer.text.slice(word.start, word.end)) {
      return false;
    }

    this.accept(buffer);

    return word.typed.startsWith('@');
  }

  private accept(buffer: TextBuffer): void {
    const { word } = this;
    const value = editableText(this.menu?.selected?.value ?? '');

    if (!word || value === '' || this.isBehind) {
      return;
    }

    const folderEnd = FOLDER.exec(value)?.[0];
    const hasSpace = buffer.text[word.end] === ' ';

    this.close();
    buffer.replace(word.start, word.end + Number(hasSpace && !folderEnd), folderEnd ? value : `${value} `);

    // The cursor stays inside any quotes, to go on into the folder.
    if (folderEnd) {
      buffer.cursor -= folderEnd.length - 1;
      this.update(buffer);
    }
  }
}
