import { matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import type { Component } from '@earendil-works/pi-tui/dist/tui.js';
import { progressText } from '../progress-text.ts';
import type { Chat } from './chat.ts';
import { cleanLine, clip, INDENT, wrap } from './layout.ts';
import { statusLine } from './status-line.ts';
import type { Theme } from './theme.ts';

const EXIT_KEYS = [
  { key: 'ctrl+c', name: 'Ctrl+C' },
  { key: 'ctrl+d', name: 'Ctrl+D' },
] as const;

/** Lays out everything under the transcript, and sends each key to the part that it is meant for. */
export class LiveArea implements Component {
  /** The exit key, while it is the last key that was pressed. */
  private exitKey: string | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly theme: Theme,
    private readonly home: string | undefined,
  ) {}

  handleInput(data: string): void {
    const { composer, questions } = this.chat;
    const warned = this.exitKey !== undefined;

    this.exitKey = EXIT_KEYS.find(({ key }) => matchesKey(data, key))?.name;

    if (this.exitKey) {
      if (warned) {
        this.chat.exit();
      }
    } else if (matchesKey(data, 'escape') && !composer.wantsEscape) {
      if (questions.isOpen) {
        questions.escape();
      } else {
        this.chat.interrupt();
      }
    } else if (!questions.handleInput(data)) {
      questions.noteTyping();
      composer.handleInput(data);
    }
  }

  /** The draft comes last: on a resize, terminals disagree about where the cursor goes if lines below it wrap. */
  render(width: number): string[] {
    const { composer, conversation, isBusy, progress, questions, queue } = this.chat;
    const showsDraft = !questions.isOpen || !composer.isEmpty;
    const queued = queue.map((text) => clip(this.theme.muted(`${INDENT}Queued: ${cleanLine(text)}`), width));

    composer.focused = !questions.hasFocus;
    composer.placeholder = isBusy ? '' : 'Describe a task, or type / for commands';

    return [
      ...(questions.isOpen ? questions.render(width) : (conversation?.render(width) ?? [])),
      ...(progress ? ['', ...wrap(cleanLine(progressText(progress)), width)] : []),
      ...(showsDraft || this.exitKey ? ['', ...queued, this.status(width)] : []),
      ...(showsDraft ? composer.render(width) : []),
    ];
  }

  invalidate(): void {
    this.chat.composer.invalidate();
  }

  private status(width: number): string {
    if (this.exitKey) {
      return INDENT + this.theme.warning(`Press ${this.exitKey} again to exit`);
    }

    return this.chat.status ? statusLine(this.chat.status, this.home, this.theme, width) : '';
  }
}
