import xterm, { type IBuffer } from '@xterm/headless';
import { tailOf } from './plain-text.ts';

export const COLUMNS = 120;
export const ROWS = 40;
const SCROLLBACK_ROWS = 1000;
const MAX_CHANGED_CHARACTERS = 16_000;
const MAX_BACKLOG_CHARACTERS = 512 * 1024;

/** Renders a program's output as a terminal would, and tells what is new on it as plain text. */
export class Screen {
  private readonly terminal = new xterm.Terminal({
    cols: COLUMNS,
    rows: ROWS,
    scrollback: SCROLLBACK_ROWS,
    allowProposedApi: true,
    logLevel: 'off',
  });
  private backlog = '';
  private rendering: Promise<void> | undefined;
  private shown: string[] = [];

  /** `reply` takes the answers to a program's queries, such as for the cursor's position. */
  constructor(reply: (text: string) => void) {
    this.terminal.onData(reply);
  }

  write(output: string): void {
    this.backlog += output;

    // Under a flood, skip what would scroll out of reach anyway.
    if (this.backlog.length > MAX_BACKLOG_CHARACTERS) {
      this.backlog = this.backlog.slice(-MAX_BACKLOG_CHARACTERS / 2);
    }

    this.renderBacklog();
  }

  /** The lines from the first one that changed since the last call, and a full-screen program's whole screen. */
  async takeChanges(): Promise<string> {
    // The batch in hand, then the backlog behind it. Waiting for more would never end under a flood.
    await this.rendering;
    await this.rendering;

    const { normal, active } = this.terminal.buffer;
    const lines = linesOf(normal);
    const firstChange = lines.findIndex((line, index) => line !== this.shown[index]);
    const wasErased = firstChange === -1 && lines.length < this.shown.length;
    const changed =
      firstChange === -1 ? lines.slice(wasErased ? -1 : lines.length) : lines.slice(firstChange);
    const fullScreen = active.type === 'alternate' ? linesOf(active) : [];
    const text = [...changed, ...fullScreen].join('\n').replace(/^\n+/, '');
    const isCut = normal.baseY >= SCROLLBACK_ROWS || text.length > MAX_CHANGED_CHARACTERS;

    // With the scrollback emptied, whatever is in it next time is new or was on this screen.
    this.terminal.options.scrollback = 0;
    this.terminal.options.scrollback = SCROLLBACK_ROWS;
    this.shown = linesOf(this.terminal.buffer.normal);

    return isCut ? `[Earlier output left out.]\n${tailOf(text, MAX_CHANGED_CHARACTERS)}` : text;
  }

  private renderBacklog(): void {
    if (this.rendering || this.backlog === '') {
      return;
    }

    const batch = this.backlog;

    this.backlog = '';
    this.rendering = new Promise<void>((resolve) => this.terminal.write(batch, resolve)).then(() => {
      this.rendering = undefined;
      this.renderBacklog();
    });
  }
}

/** Rows joined again where they wrapped, without the blank ones at the bottom. */
function linesOf(buffer: IBuffer): string[] {
  const lines: string[] = [];

  for (let index = 0; index < buffer.length; index += 1) {
    const row = buffer.getLine(index);
    const start = row?.isWrapped ? (lines.pop() ?? '') : '';

    lines.push(start + (row?.translateToString(true) ?? ''));
  }

  const trimmed = lines.map((line) => line.trimEnd());

  return trimmed.slice(0, trimmed.findLastIndex((line) => line !== '') + 1);
}
