import { matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import type { EngineEvent } from '../../protocol/events.ts';
import { revealLine } from '../plain-text.ts';
import { clip, INDENT } from './display/layout.ts';
import type { Theme } from './display/theme.ts';

const ROWS = 10;
const KEPT_LINES = 500;
const MAX_DETAIL_LENGTH = 200;

function describe(event: EngineEvent): [kind: string, detail: string] {
  switch (event.type) {
    case 'text_delta':
      return ['token', event.text];
    case 'reasoning_delta':
      return ['reasoning', event.text];
    case 'call_delta':
      return ['call', `${event.name} ${event.argumentsDelta}`];
    case 'tool_start':
      return ['event', `tool_start ${event.call.name} ${event.display.subject}`];
    case 'tool_output':
      return ['output', event.text];
    case 'message':
      return ['event', `message ${event.message.role}`];
    case 'usage':
      return ['event', `usage ${JSON.stringify(event.spending.usage)}`];
    case 'retry':
      return ['event', `retry ${event.attempt} ${event.reason}`];
    case 'turn_end':
      return ['event', `turn_end ${event.result.outcome}`];
    case 'child':
      return ['child', `${event.label}: ${describe(event.event).join(' ')}`];
    default:
      return ['event', event.type];
  }
}

/** The latest events, for whoever wants to see what the engine is doing. */
export class DebugPanel {
  private isOpen = false;
  /** How many lines lie below the ones in view. */
  private scrolled = 0;
  private readonly lines: { at: number; kind: string; detail: string }[] = [];

  constructor(private readonly theme: Theme) {}

  observe(event: EngineEvent): void {
    const [kind, detail] = describe(event);

    this.lines.push({ at: Date.now(), kind, detail: detail.slice(0, MAX_DETAIL_LENGTH) });
    this.lines.splice(0, this.lines.length - KEPT_LINES);
    this.scroll(this.scrolled > 0 ? 1 : 0);
  }

  /** Returns false for a key that is not the panel's. */
  handleInput(data: string): boolean {
    if (matchesKey(data, 'ctrl+t')) {
      this.isOpen = !this.isOpen;
      this.scrolled = 0;
    } else if (this.isOpen && matchesKey(data, 'pageUp')) {
      this.scroll(ROWS);
    } else if (this.isOpen && matchesKey(data, 'pageDown')) {
      this.scroll(-ROWS);
    } else {
      return false;
    }

    return true;
  }

  render(width: number): string[] {
    if (!this.isOpen) {
      return [];
    }

    const { accent, code, muted, say } = this.theme;
    const end = this.lines.length - this.scrolled;
    const rows = this.lines.slice(Math.max(0, end - ROWS), end).map(({ at, kind, detail }) => {
      const time = `${new Date(at).toTimeString().slice(0, 8)}.${String(at % 1000).padStart(3, '0')}`;

      return `${muted(time)} ${code(kind.padEnd('reasoning'.length))} ${revealLine(detail.replaceAll('\n', '\\n'))}`;
    });
    const keys = say('PgUp and PgDn to scroll · Ctrl+T to close');

    return [
      '',
      `${INDENT}${accent(say('Debug'))} ${muted(`${end}/${this.lines.length} · ${keys}`)}`,
      ...Array.from({ length: ROWS }, (_, row) => `${INDENT}${muted('│')} ${rows[row] ?? ''}`),
    ].map((line) => clip(line, width));
  }

  private scroll(distance: number): void {
    this.scrolled = Math.max(0, Math.min(this.scrolled + distance, this.lines.length - ROWS));
  }
}
