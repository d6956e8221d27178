import { clip } from '../layout.ts';
import type { Theme } from '../theme.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

export function formatDuration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);

  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

/** The line that says what a turn is waiting for, and for how long the turn has run. */
export class Activity {
  label = 'Working';

  private readonly startedAt = Date.now();
  private nextFrame: NodeJS.Timeout | undefined;

  constructor(
    private readonly theme: Theme,
    private readonly redraw: () => void,
  ) {}

  /** Each drawing asks for the next, so no timer runs while the line is off the screen. */
  render(width: number): string[] {
    const elapsed = Date.now() - this.startedAt;
    const frame = FRAMES.charAt(Math.floor(elapsed / FRAME_MS) % FRAMES.length);
    const details = this.theme.muted(`${formatDuration(elapsed)} · Esc to interrupt`);

    clearTimeout(this.nextFrame);
    this.nextFrame = setTimeout(this.redraw, FRAME_MS).unref();

    return ['', clip(`${this.theme.accent(frame)} ${this.label}… ${details}`, width)];
  }
}
