/** `banana ps` on a terminal: the open chats as they change, of which Enter picks one. */
import { matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import type { Component } from '@earendil-works/pi-tui/dist/tui.js';
import type { Host } from '../../protocol/host.ts';
import type { OpenChat } from '../../protocol/open-chats.ts';
import { watchForExit } from '../tui/controls/lifetime.ts';
import { clip } from '../tui/display/layout.ts';
import { Screen } from '../tui/display/screen.ts';
import { Theme } from '../tui/display/theme.ts';
import { drawRows, NO_CHATS } from './rows.ts';

const REFRESH_MS = 500;
const MARKER = '› ';
/** The heading, the hint, and the lines around them. */
const FRAME_ROWS = 4;
const LEAVING_KEYS = ['escape', 'q', 'ctrl+c', 'ctrl+d'] as const;

class Picker implements Component {
  chats: OpenChat[] = [];

  /** By id, so that the choice stays on its chat when others come and go. */
  private chosenId: string | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly host: Host,
    private readonly finish: (chat?: OpenChat) => void,
  ) {}

  private get index(): number {
    return Math.max(
      0,
      this.chats.findIndex(({ id }) => id === this.chosenId),
    );
  }

  handleInput(data: string): void {
    const { chats, index } = this;
    const step = Number(matchesKey(data, 'down')) - Number(matchesKey(data, 'up'));

    if (LEAVING_KEYS.some((key) => matchesKey(data, key))) {
      this.finish();
    } else if (matchesKey(data, 'enter') && chats[index]?.socket) {
      this.finish(chats[index]);
    } else {
      this.chosenId = chats.at((index + step) % chats.length)?.id;
    }
  }

  render(width: number): string[] {
    const { chats, index } = this;
    const { accent, muted, warning } = new Theme(this.host.env);
    const [heading, rows] = drawRows(chats, this.host.home, width - MARKER.length);
    const shown = Math.max(1, Math.floor((this.screen.terminal.rows - FRAME_ROWS) / 2));
    const first = Math.max(0, Math.min(index - Math.floor(shown / 2), rows.length - shown));
    const lines = rows
      .slice(first, first + shown)
      .flatMap(([row = '', ...details], offset) => [
        first + offset === index ? accent(MARKER + row) : `  ${row}`,
        ...details.map((detail) => `  ${warning(detail)}`),
      ]);
    const hints = [
      rows.length > shown && `${index + 1} of ${rows.length}`,
      rows.length > 1 && '↑↓ choose',
      chats[index] && (chats[index].socket ? 'Enter attach' : 'This one takes no other client'),
      'Esc leave',
    ];

    return [
      ...(rows.length === 0 ? [clip(`  ${NO_CHATS}`, width)] : [`  ${muted(heading)}`, ...lines]),
      '',
      clip(muted(`  ${hints.filter(Boolean).join(' · ')}`), width),
    ];
  }

  invalidate(): void {
    // Nothing is kept between frames.
  }
}

/** Resolves to undefined when the user leaves. */
export async function pickOpenChat(list: () => OpenChat[], host: Host): Promise<OpenChat | undefined> {
  let finish: (chat?: OpenChat) => void;
  const picked = new Promise<OpenChat | undefined>((resolve) => {
    finish = resolve;
  });
  const screen = new Screen();
  const picker = new Picker(screen, host, (chat) => finish(chat));
  const stopWatching = watchForExit(
    () => finish(),
    () => false,
  );
  const timer = setInterval(() => {
    picker.chats = list();
    screen.requestRender();
  }, REFRESH_MS);

  picker.chats = list();
  screen.addChild(picker);
  screen.setFocus(picker);
  screen.start();
  screen.renderNow();

  try {
    return await picked;
  } finally {
    clearInterval(timer);
    screen.close();
    stopWatching();
  }
}
