import type { Environment } from '../../../protocol/host.ts';

/** What a terminal is known to do beyond text. */
export interface TerminalKind {
  pictures?: 'kitty' | 'iterm2';
  /** The number of the OSC sequence that raises a desktop notification. */
  notification?: 9 | 777;
  /** It draws the powerline arrow itself, whatever the font. */
  arrows?: true;
}

const KINDS: [name: RegExp, kind: TerminalKind][] = [
  [/kitty|ghostty/i, { pictures: 'kitty', notification: 9, arrows: true }],
  [/wezterm/i, { pictures: 'iterm2', notification: 9, arrows: true }],
  [/iterm\.app/i, { pictures: 'iterm2', notification: 9 }],
  [/\bfoot/, { notification: 777 }],
];

export function terminalKind({ TERM = '', TERM_PROGRAM = '', TMUX, ZELLIJ }: Environment): TerminalKind {
  // A multiplexer inherits the outer terminal's variables, but does not pass its sequences on.
  if (TMUX || ZELLIJ || /^(screen|tmux|dumb)/.test(TERM)) {
    return {};
  }

  return KINDS.find(([name]) => name.test(`${TERM} ${TERM_PROGRAM}`))?.[1] ?? {};
}
