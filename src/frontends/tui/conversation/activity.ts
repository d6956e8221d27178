import { clip } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

export function formatDuration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);

  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

/** The line that says what a turn or a command is waiting for, and how long that one thing has taken. */
export class Activity {
  label: string;

  private readonly createdAt = Date.now();
  private startedAt = this.createdAt;
  private nextFrame: NodeJS.Timeout | undefined;

  /** Work that is over within `quietMs` never shows the line. */
  constructor(
    private readonly theme: Theme,
    private readonly redraw: () => void,
    private readonly quietMs = 0,
  ) {
    this.label = theme.say('Working');
  }

  restart(): void {
    this.startedAt = Date.now();
  }

  /** Each drawing asks for the next, so no timer runs while the line is off the screen. */
  render(width: number, startedAt = this.startedAt): string[] {
    const { accent, muted, say } = this.theme;
    const elapsed = Date.now() - this.createdAt;
    const frame = FRAMES.charAt(Math.floor(elapsed / FRAME_MS) % FRAMES.length);
    const details = muted(
      `${formatDuration(Math.max(0, Date.now() - startedAt))} · ${say('Esc to interrupt')}`,
    );

    clearTimeout(this.nextFrame);
    this.nextFrame = setTimeout(this.redraw, FRAME_MS).unref();

    return elapsed < this.quietMs ? [] : ['', clip(`${accent(frame)} ${this.label}… ${details}`, width)];
  }
}
