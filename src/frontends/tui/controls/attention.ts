import type { EngineEvent } from '../../../protocol/events.ts';
import { cleanLine } from '../display/layout.ts';
import { terminalKind } from '../display/terminal-kind.ts';
import type { Theme } from '../display/theme.ts';

/** A user who has pressed no key for this long may be looking elsewhere. */
const AWAY_MS = 10_000;
const BELL = '\x07';

/** Calls the user back when a turn ends or waits for them. */
export class Attention {
  isEnabled = true;

  private lastKeyAt = Date.now();
  private reminder: NodeJS.Timeout | undefined;

  constructor(
    private readonly theme: Theme,
    private readonly write: (sequence: string) => void,
  ) {}

  noteKey(): void {
    this.lastKeyAt = Date.now();
    clearTimeout(this.reminder);
  }

  observe(event: EngineEvent, isInTurn: boolean): void {
    const { say } = this.theme;
    const untilAway = this.lastKeyAt + AWAY_MS - Date.now();

    if (event.type === 'question' && isInTurn) {
      clearTimeout(this.reminder);
      this.reminder = setTimeout(
        () => this.ring(say('Waiting for your answer')),
        Math.max(0, untilAway),
      ).unref();
    } else if (event.type === 'turn_end') {
      clearTimeout(this.reminder);

      if (untilAway <= 0 && event.result.outcome !== 'interrupted') {
        this.ring(event.result.outcome === 'done' ? say('The turn is done') : say('The turn failed'));
      }
    }
  }

  private ring(text: string): void {
    const { notification } = terminalKind(this.theme.env);
    const opening = { 9: '\x1b]9;Banana: ', 777: '\x1b]777;notify;Banana;' };

    if (this.isEnabled) {
      this.write(notification ? opening[notification] + cleanLine(text) + BELL : BELL);
    }
  }
}
