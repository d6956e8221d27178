import type { CommandInfo, Suggestion } from '../../protocol/chat.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { mentionOf } from '../../protocol/mentions.ts';
import { cleanLine, clip, INDENT, INPUT_MARKER, wrap } from './display/layout.ts';
import type { Screen } from './display/screen.ts';
import type { Theme } from './display/theme.ts';
import { Completion } from './editor/completion.ts';
import { mentionsOfDrop } from './editor/dropped-images.ts';
import { History } from './editor/history.ts';
import { saveToHistory } from './editor/history-file.ts';
import { isEnter, isKey, pastedText } from './editor/keyboard.ts';
import { SearchList } from './editor/search-list.ts';
import { TextArea } from './editor/text-area.ts';
import { TextBuffer } from './editor/text-buffer.ts';

const MIN_ROWS = 5;
const SHARE_OF_SCREEN = 0.4;
const SEARCH_ROWS = 8;

/** What the editor needs from an open chat. */
interface Connection {
  /** Saved with each entry of the history, which goes when its chat is deleted. */
  chatId(): string;
  suggest(query: string): Promise<Suggestion[]>;
  historyPath: string;
  env: Environment;
  /** Hands the terminal to another program while `work` runs. */
  suspend<T>(work: () => Promise<T>): Promise<T>;
}

/** The draft. It has no frame: lines that span the window are what a resize leaves behind in the scrollback. */
export class Composer {
  placeholder = '';
  focused = false;
  onSubmit: ((text: string) => void) | undefined;

  private readonly area: TextArea;
  private readonly history = new History();
  private readonly completion = new Completion(() => this.screen.requestRender());
  private search: SearchList<string> | undefined;
  private connection: Connection | undefined;
  /** What went wrong with the last key. */
  private problem: string | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly theme: Theme,
  ) {
    this.area = new TextArea(theme);
  }

  get isEmpty(): boolean {
    return this.area.buffer.text === '';
  }

  /** Whether Esc would close something of the editor's own. */
  get wantsEscape(): boolean {
    return this.completion.isOpen || this.search !== undefined;
  }

  connect(connection: Connection): void {
    this.connection = connection;
    this.history.path = connection.historyPath;
    this.completion.suggest = connection.suggest;
    this.completion.update(this.area.buffer);
  }

  offerCommands(commands: CommandInfo[]): void {
    this.completion.commands = commands;
  }

  /** With its folded pastes written out. */
  getText(): string {
    return this.area.text;
  }

  setText(text: string): void {
    this.area.setText(text);
    this.completion.close();
    this.history.endWalk();
    this.search = undefined;
  }

  /** Returns messages that were never sent to the draft, ahead of what it holds. */
  giveBack(texts: string[]): void {
    if (texts.length > 0) {
      this.setText([...texts, this.area.buffer.text].filter((text) => text !== '').join('\n'));
    }
  }

  /** For this run only. What the user sends from here is saved without being told. */
  addToHistory(text: string): void {
    this.history.add(text);
  }

  handleInput(data: string): void {
    const { connection, theme } = this;

    this.problem = undefined;

    if (this.search) {
      this.steerSearch(this.search, data);
    } else if (isKey(data, 'ctrl+r')) {
      this.completion.close();
      this.search = new SearchList(this.history.entries(), (entry) => entry, theme, SEARCH_ROWS);
    } else if (isKey(data, 'ctrl+l')) {
      this.setText('');
    } else if (connection && isKey(data, 'ctrl+g')) {
      this.attempt(this.editElsewhere(connection));
    } else if (connection && isKey(data, 'ctrl+v')) {
      this.attempt(this.pasteImage(connection));
    } else if (!this.completion.handleInput(data, this.area.buffer)) {
      this.edit(data);
    }
  }

  render(width: number): string[] {
    const { accent, muted, warning } = this.theme;
    const { focused, placeholder } = this;

    if (this.search) {
      return this.renderSearch(this.search, width);
    }

    const height = Math.max(MIN_ROWS, Math.floor(this.screen.height * SHARE_OF_SCREEN));
    const marker = (this.isShellLine ? warning : focused ? accent : muted)(INPUT_MARKER);
    const note = this.note();

    return [
      ...this.area.render({ width, height, marker, focused, placeholder }),
      ...(focused ? this.completion.render(this.theme, width) : []),
      ...(note ? wrap(note, width) : []),
    ];
  }

  private get isShellLine(): boolean {
    return this.area.buffer.text.startsWith('!');
  }

  private note(): string | undefined {
    const { muted, warning, say } = this.theme;

    if (this.problem) {
      return warning(cleanLine(this.problem));
    }

    if (this.isShellLine) {
      return warning(say('Enter runs this in your shell. The model sees the output.'));
    }

    return this.area.buffer.foldAtCursor === undefined ? undefined : muted(say('Tab expands the paste'));
  }

  private edit(data: string): void {
    const { area, completion } = this;
    const before = area.buffer.text;
    const pasted = pastedText(data);
    const isEdit = pasted === undefined && area.handleInput(data);

    if (isEdit && area.buffer.text !== before) {
      completion.update(area.buffer);
    } else {
      completion.close();
    }

    if (isEdit) {
      return;
    }

    if (pasted !== undefined) {
      this.paste(pasted);
    } else if (isEnter(data)) {
      this.submit();
    } else if (isKey(data, 'up', 'down', 'ctrl+p', 'ctrl+n')) {
      this.recall(isKey(data, 'up', 'ctrl+p') ? 1 : -1);
    } else if (isKey(data, 'tab') && !this.isEmpty) {
      area.buffer.type('\t');
    }
  }

  private recall(by: 1 | -1): void {
    const text = this.history.step(by, this.area.buffer.text);

    if (text !== undefined) {
      this.area.setText(text);
    }
  }

  private paste(text: string): void {
    const { buffer } = this.area;
    const mentions = this.isShellLine ? undefined : mentionsOfDrop(text);

    if (mentions) {
      this.insertMention(mentions);
    } else {
      // Markdown can start with `!` too, and must not run.
      buffer.insert(buffer.cursor === 0 && /^!(?:\[|.*\n.)/s.test(text) ? ' ' : '');
      this.area.paste(text);
    }
  }

  private insertMention(mention: string): void {
    const { buffer } = this.area;

    buffer.insert(`${/[^\s@]$/.test(buffer.before) ? ' ' : ''}${mention} `);
  }

  private submit(): void {
    const { connection, isShellLine } = this;
    const written = this.area.text.trimEnd();
    // Only a draft that showed its `!` is a shell command, not a folded paste that starts with one.
    const text = written.startsWith('!') && !isShellLine ? ` ${written}` : written;

    this.area.buffer = new TextBuffer();
    this.history.endWalk();

    if (text !== '') {
      this.history.add(text);
    }

    if (text !== '' && connection) {
      this.attempt(saveToHistory(connection.historyPath, text, connection.env, connection.chatId()));
    }

    this.onSubmit?.(text.replace(/^ +(?=\/)/, ''));
  }

  private steerSearch(search: SearchList<string>, data: string): void {
    if (isKey(data, 'ctrl+r')) {
      search.menu.step(1);
    } else if (isKey(data, 'escape', 'ctrl+g')) {
      this.search = undefined;
    } else if (isEnter(data) || isKey(data, 'tab')) {
      this.setText(search.menu.selected ?? this.area.buffer.text);
    } else {
      search.handleInput(data);
    }
  }

  private renderSearch(search: SearchList<string>, width: number): string[] {
    const { accent, say } = this.theme;

    const draw = (entry: string, isSelected: boolean): string => {
      const line = cleanLine(entry.slice(0, 4 * width));

      return clip(isSelected ? accent(`→ ${line}`) : INDENT + line, width);
    };

    return [
      ...search.menu.render(this.theme, draw),
      ...search.renderQuery(say('Search history:'), width, this.focused),
    ];
  }

  private async editElsewhere({ env, suspend }: Connection): Promise<void> {
    const edited = await suspend(async () => {
      const { editElsewhere } = await import('./editor/external-editor.ts');

      return editElsewhere(this.area.text, env, this.theme.say);
    });

    this.setText(edited);
  }

  private async pasteImage({ env }: Connection): Promise<void> {
    const { saveClipboardImage } = await import('./editor/clipboard-image.ts');

    this.insertMention(mentionOf(await saveClipboardImage(env, this.theme.say)));
  }

  private attempt(work: Promise<void>): void {
    void work
      .catch((error: unknown) => {
        this.problem = messageOf(error);
      })
      .then(() => this.screen.requestRender());
  }
}
