import type { AutocompleteProvider } from '@earendil-works/pi-tui/dist/autocomplete.js';
import { Editor } from '@earendil-works/pi-tui/dist/components/editor.js';
import type { CommandInfo, Suggestion } from '../../protocol/client.ts';
import type { Environment } from '../../protocol/host.ts';
import { cleanLine, cleanText, hang, INDENT, INPUT_MARKER, widthBeside } from './layout.ts';
import type { Screen } from './screen.ts';
import type { Theme } from './theme.ts';

const DROPDOWN_ROWS = 8;
/** The editor needs room for a wide character and the caret. */
const MINIMUM_WIDTH = 3;

/** What the editor needs from an open chat. */
interface Connection {
  suggest(query: string): Promise<Suggestion[]>;
  historyPath: string;
  env: Environment;
  /** Hands the terminal to another program while `work` runs. */
  suspend<T>(work: () => Promise<T>): Promise<T>;
}

function commandCompletion(commands: CommandInfo[]): AutocompleteProvider {
  return {
    async getSuggestions(lines): ReturnType<AutocompleteProvider['getSuggestions']> {
      const prefix = lines.join('\n');
      const items = commands
        .filter(({ name }) => prefix !== '' && name.startsWith(prefix.toLowerCase()))
        .map(({ name, description }) => ({
          value: name,
          label: cleanLine(name),
          description: cleanLine(description),
        }));

      return items.length > 0 ? { items, prefix } : null;
    },

    applyCompletion(
      lines,
      cursorLine,
      cursorCol,
      { value },
    ): ReturnType<AutocompleteProvider['applyCompletion']> {
      // The list is refreshed asynchronously, so fast typing can leave it behind the text.
      return lines[0] && value.startsWith(lines.join('\n').toLowerCase())
        ? { lines: [`${value} `], cursorLine: 0, cursorCol: value.length + 1 }
        : { lines, cursorLine, cursorCol };
    },
  };
}

/** The draft. It has no frame: lines that span the window are what a resize leaves behind in the scrollback. */
export class Composer extends Editor {
  placeholder = '';
  connection: Connection | undefined;

  constructor(
    screen: Screen,
    private readonly styles: Theme,
  ) {
    const { accent, muted } = styles;
    const selectList = {
      selectedPrefix: accent,
      selectedText: accent,
      description: muted,
      scrollInfo: muted,
      noMatch: muted,
    };

    super(screen, { borderColor: muted, selectList }, { autocompleteMaxVisible: DROPDOWN_ROWS });
  }

  get isEmpty(): boolean {
    return this.getText() === '';
  }

  /** Whether Esc would close something of the editor's own. */
  get wantsEscape(): boolean {
    return this.isShowingAutocomplete();
  }

  connect(connection: Connection): void {
    this.connection = connection;
  }

  offerCommands(commands: CommandInfo[]): void {
    this.setAutocompleteProvider(commandCompletion(commands));
  }

  /** Returns messages that were never sent to the draft, ahead of what it holds. */
  giveBack(texts: string[]): void {
    if (texts.length > 0) {
      this.setText([...texts, this.getExpandedText()].filter((text) => text !== '').join('\n'));
    }
  }

  override addToHistory(text: string): void {
    super.addToHistory(cleanText(text));
  }

  override render(width: number): string[] {
    const { accent, muted } = this.styles;
    const [top = '', first = '', ...rest] = super.render(
      Math.max(MINIMUM_WIDTH, widthBeside(INPUT_MARKER, width)),
    );
    // An empty editor draws one space, for the caret to stand on.
    const line = this.isEmpty ? first.trimEnd().replace(' ', '') + muted(this.placeholder) : first;
    const rows = hang(
      [line, ...rest.filter((row) => row !== '')],
      (this.focused ? accent : muted)(INPUT_MARKER),
    );

    return top === '' ? rows : [INDENT + top, ...rows];
  }

  /** Enter on a list that no longer fits the text completes nothing, and must still send. */
  protected override confirmAutocomplete(): 'none' | 'applied' | 'submit' {
    const before = this.getText();
    const outcome = super.confirmAutocomplete();

    return this.getText() === before ? 'submit' : outcome;
  }

  protected override renderTopBorder(_width: number, hiddenLines: number): string {
    return hiddenLines > 0 ? this.styles.muted(`↑ ${hiddenLines} more`) : '';
  }

  protected override renderBottomBorder(_width: number, hiddenLines: number): string {
    return hiddenLines > 0 ? this.styles.muted(`↓ ${hiddenLines} more`) : '';
  }
}
