import { matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import type { Component } from '@earendil-works/pi-tui/dist/tui.js';
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { ChatState } from '../../protocol/chat-state.ts';
import { progressText } from '../progress-text.ts';
import type { ScreenChat } from './chat.ts';
import { cleanLine, clip, INDENT, wrap } from './display/layout.ts';
import type { Screen } from './display/screen.ts';
import type { Theme } from './display/theme.ts';

const EXIT_KEYS = [
  { key: 'ctrl+c', name: 'Ctrl+C' },
  { key: 'ctrl+d', name: 'Ctrl+D' },
] as const;

/** More than any window shows of a queued message. */
const QUEUED_LENGTH = 500;

/** The calls that the engine can send to the background. */
const MOVABLE_TITLES = ['Execute Command', 'Wait for'];

function hasMovableCall({ calls, children }: Pick<ChatState, 'calls' | 'children'>): boolean {
  return calls.some(({ display }) => MOVABLE_TITLES.includes(display.title)) || children.some(hasMovableCall);
}

/** Lays out everything under the transcript, and sends each key to the part that it is meant for. */
export class LiveArea implements Component {
  /** The exit key, while it is the last key that was pressed. */
  private exitKey: string | undefined;

  constructor(
    private readonly chat: ScreenChat,
    private readonly screen: Screen,
    private readonly theme: Theme,
  ) {}

  handleInput(data: string): void {
    const { attention, branch, composer, debugPanel, dispatcher, questions } = this.chat;
    const warned = this.exitKey !== undefined;

    attention.noteKey();
    // The user may be back from another window, where they switched branch.
    branch.refreshIfStale(dispatcher.status?.id);
    this.exitKey = EXIT_KEYS.find(({ key }) => matchesKey(data, key))?.name;

    if (this.exitKey) {
      if (warned) {
        this.chat.exit();
      }
    } else if (!this.handleShortcut(data) && !debugPanel.handleInput(data) && !questions.handleInput(data)) {
      questions.noteTyping();
      composer.handleInput(data);
    }
  }

  /** The draft comes last: on a resize, terminals disagree about where the cursor goes if lines below it wrap. */
  render(width: number): string[] {
    const { composer, conversation, debugPanel, dispatcher, questions } = this.chat;
    const { progress } = dispatcher.state;
    const { say } = this.theme;
    const showsDraft = !questions.isOpen || !composer.isEmpty;

    composer.focused = !questions.hasFocus;
    composer.placeholder = dispatcher.isBusy ? '' : say('Describe a task, or type / for commands');

    return [
      ...(questions.isOpen ? [] : (conversation?.render(width) ?? [])),
      ...debugPanel.render(width),
      ...questions.render(width),
      ...(progress ? ['', ...wrap(cleanLine(progressText(progress, say)), width)] : []),
      ...(showsDraft || this.exitKey ? ['', ...this.queued(width), ...this.footer(width)] : []),
      ...(showsDraft ? composer.render(width) : []),
    ];
  }

  invalidate(): void {
    // Nothing is kept between frames.
  }

  private handleShortcut(data: string): boolean {
    const { composer, conversation, dispatcher, questions } = this.chat;

    if (matchesKey(data, 'escape') && !composer.wantsEscape) {
      if (questions.isOpen) {
        questions.escape();
      } else {
        dispatcher.interrupt();
      }
    } else if (matchesKey(data, 'shift+tab') && !questions.isOpen) {
      void dispatcher.cycleMode().then(() => this.screen.requestRender());
    } else if (matchesKey(data, 'ctrl+o')) {
      conversation?.expand();
    } else if (matchesKey(data, 'ctrl+b') && this.canSendBack) {
      dispatcher.sendToBackground();
    } else if (matchesKey(data, 'ctrl+z') && process.platform !== 'win32') {
      void this.screen.stopJob();
    } else {
      return false;
    }

    return true;
  }

  /** In a draft, Ctrl+B moves the cursor. */
  private get canSendBack(): boolean {
    const { composer, dispatcher, questions } = this.chat;

    return (
      composer.isEmpty && !questions.isOpen && dispatcher.state.isInTurn && hasMovableCall(dispatcher.state)
    );
  }

  private queued(width: number): string[] {
    const { accent, say } = this.theme;

    return this.chat.dispatcher.queue.map((text) =>
      clip(accent('↳ ') + say('Queued: {0}', cleanLine(text.slice(0, QUEUED_LENGTH))), width),
    );
  }

  private footer(width: number): string[] {
    const { branch, dispatcher, statusBar } = this.chat;
    const { say, warning } = this.theme;
    const hints = dispatcher.status ? [this.hints(width)] : [];

    if (this.exitKey) {
      return [...hints, INDENT + warning(say('Press {0} again to exit', this.exitKey))];
    }

    return dispatcher.status
      ? [...hints, statusBar.render(dispatcher.status, dispatcher.state, branch.name, width)]
      : [];
  }

  /** As many as fit. */
  private hints(width: number): string {
    const { muted, say } = this.theme;
    const more = this.chat.statusBar.isBanya
      ? [say('Ctrl+T debug'), '/settings', '/clear', '/quit']
      : ['/help'];
    const hints = this.chat.dispatcher.isBusy
      ? [say('Enter steer'), ...(this.canSendBack ? [say('Ctrl+B background')] : []), say('Ctrl+O expand')]
      : [say('Enter send'), say('Shift+Tab mode'), ...more];

    while (visibleWidth(INDENT + hints.join(' · ')) > width && hints.length > 0) {
      hints.pop();
    }

    return INDENT + muted(hints.join(' · '));
  }
}
