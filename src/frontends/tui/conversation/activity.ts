import { clip } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

export function formatDuration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);

  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

/** The line that says what a turn or a command is waiting for, and for how long it has run. */
export class Activity {
  label: string;

  private readonly startedAt = Date.now();
  private nextFrame: NodeJS.Timeout | undefined;

  /** Work that is over within `quietMs` never shows the line. */
  constructor(
    private readonly theme: Theme,
    private readonly redraw: () => void,
    private readonly quietMs = 0,
  ) {
    this.label = theme.say('Working');
  }

  /** Each drawing asks for the next, so no timer runs while the line is off the screen. */
  render(width: number): string[] {
    const { accent, muted, say } = this.theme;
    const elapsed = Date.now() - this.startedAt;
    const frame = FRAMES.charAt(Math.floor(elapsed / FRAME_MS) % FRAMES.length);
    const details = muted(`${formatDuration(elapsed)} · ${say('Esc to interrupt')}`);

    clearTimeout(this.nextFrame);
    this.nextFrame = setTimeout(this.redraw, FRAME_MS).unref();

    return elapsed < this.quietMs ? [] : ['', clip(`${accent(frame)} ${this.label}… ${details}`, width)];
  }
}
