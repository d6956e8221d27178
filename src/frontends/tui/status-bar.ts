import { basename, sep } from 'node:path';
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { ChatStatus, Mode, ThemeName } from '../../protocol/chat.ts';
import type { ChatState } from '../../protocol/chat-state.ts';
import { countRunning } from '../../protocol/jobs.ts';
import { costInWords, dollars } from '../../protocol/spending.ts';
import { cleanLine, clip } from './display/layout.ts';
import { terminalKind } from './display/terminal-kind.ts';
import type { Theme } from './display/theme.ts';

const SHORT_ID_LENGTH = 8;
const MINUTE_MS = 60_000;
const ARROW = '\ue0b0';

/** Shares of the model's window. */
const FILLING = 0.6;
const NEARLY_FULL = 0.85;

/** Indexes into the 256-colour palette. */
type Paint = readonly [text: number, background: number];
type Tone = 'strong' | 'quiet' | 'good' | 'doubtful' | 'bad';

const TONES: Record<ThemeName, Record<Tone, Paint>> = {
  dark: { strong: [255, 239], quiet: [248, 236], good: [114, 236], doubtful: [215, 236], bad: [203, 236] },
  light: { strong: [234, 251], quiet: [240, 254], good: [28, 254], doubtful: [130, 254], bad: [160, 254] },
};
const ALARM: Paint = [231, 160];
const MODE_PAINTS: Record<Mode, Paint> = {
  agent: [16, 221],
  code: [16, 221],
  plan: [16, 117],
  ask: [16, 114],
  security: [16, 210],
  'skill-creator': [16, 183],
};

interface Segment {
  text: string;
  paint: Paint;
  /** The bar is tightened in steps until it fits. At this step the segment goes; with none, it never does. */
  goesAt?: number;
  /** From the first step on, this stands for `text`. */
  short?: string;
}

const LAST_STEP = 9;

type Connection = ChatState['connection'];

function fromHome(path: string, home: string | undefined): string {
  return home && (path + sep).startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
}

function compact(count: number): string {
  const [size, unit] = count >= 1_000_000 ? [1_000_000, 'M'] : count >= 1000 ? [1000, 'k'] : [1, ''];

  return `${Number((count / size).toFixed(1))}${unit}`;
}

export class StatusBar {
  showsTokens = false;

  private nextMinute: NodeJS.Timeout | undefined;
  /** Most frames leave the bar as it was, and fitting it is the dear part. */
  private drawn = { key: '', line: '' };

  constructor(
    private readonly theme: Theme,
    private readonly redraw: () => void,
  ) {}

  render(status: ChatStatus, { connection, jobs }: ChatState, width: number): string {
    const segments = this.segments(status, connection, countRunning(jobs));
    const key = JSON.stringify([segments, width]);

    this.nextMinute ??= setTimeout(
      () => {
        this.nextMinute = undefined;
        this.redraw();
      },
      MINUTE_MS - (Date.now() % MINUTE_MS),
    ).unref();

    if (key !== this.drawn.key) {
      this.drawn = { key, line: this.fit(segments, width) };
    }

    return this.drawn.line;
  }

  private segments(status: ChatStatus, connection: Connection, jobs: number): Segment[] {
    const { say, env, name } = this.theme;
    const tones = TONES[name];
    const { workspace, spending, model, mode } = status;
    const cost = costInWords(spending, say);
    const connections: Record<Connection, Segment> = {
      ready: { text: `○ ${say('ready')}`, paint: tones.quiet, goesAt: 4 },
      connected: { text: `● ${say('connected')}`, paint: tones.good, goesAt: 4 },
      retrying: { text: `● ${say('retrying')}`, paint: tones.doubtful, goesAt: 7 },
      failed: { text: `● ${say('failed')}`, paint: tones.bad, goesAt: 7 },
    };
    const jobCount = jobs === 1 ? say('1 job') : say('{0} jobs', jobs);
    const saved = spending.savings > 0 ? say('{0} (saved {1})', cost, dollars(spending.savings)) : cost;

    return [
      { text: fromHome(workspace, env.HOME), short: basename(workspace), paint: tones.strong, goesAt: 6 },
      connections[connection],
      { text: status.id.slice(0, SHORT_ID_LENGTH), paint: tones.quiet, goesAt: 2 },
      { text: status.provider, paint: tones.quiet, goesAt: 5 },
      { text: model === 'auto' ? '[AUTO]' : model, paint: tones.strong, goesAt: 8 },
      { text: `${mode.replace('-', ' ').toUpperCase()} MODE`, paint: MODE_PAINTS[mode] },
      ...(jobs > 0 ? [{ text: jobCount, paint: tones.good, goesAt: LAST_STEP }] : []),
      ...(this.showsTokens ? [this.tokens(status.context)] : []),
      ...(spending.cost > 0 ? [{ text: saved, short: cost, paint: tones.strong, goesAt: LAST_STEP }] : []),
      ...(status.yolo ? [{ text: 'YOLO', paint: ALARM }] : []),
      { text: new Date().toTimeString().slice(0, 5), paint: tones.quiet, goesAt: 3 },
    ];
  }

  private tokens({ tokens, window }: ChatStatus['context']): Segment {
    const tones = TONES[this.theme.name];
    const count = this.theme.say('{0} tokens', compact(tokens));

    if (!window) {
      return { text: count, paint: tones.quiet, goesAt: 7 };
    }

    const share = tokens / window;
    const paint = share >= NEARLY_FULL ? tones.bad : share >= FILLING ? tones.doubtful : tones.good;

    return { text: `${count} ${Math.round(share * 100)}%`, paint, goesAt: 7 };
  }

  private fit(segments: Segment[], width: number): string {
    let line = '';

    for (let step = 0; step <= LAST_STEP; step += 1) {
      line = this.draw(
        segments
          .filter(({ goesAt = Number.POSITIVE_INFINITY }) => step < goesAt)
          .map(({ text, short, paint }) => ({ text: cleanLine((step > 0 && short) || text), paint })),
      );

      if (visibleWidth(line) <= width) {
        break;
      }
    }

    return clip(line, width);
  }

  private draw(segments: Segment[]): string {
    if (!this.theme.hasColour) {
      return `  ${segments.map(({ text }) => text).join(' │ ')}`;
    }

    const { arrows } = terminalKind(this.theme.env);

    return segments
      .map(({ text, paint: [colour, background] }, index) => {
        const next = segments[index + 1]?.paint[1];
        const behind = next === undefined ? '49' : `48;5;${next}`;
        const arrow = arrows ? `\x1b[38;5;${background};${behind}m${ARROW}` : '';
        const edge = next === background ? '\x1b[2m│\x1b[22m' : arrow;

        return `\x1b[38;5;${colour};48;5;${background}m ${text} ${edge}\x1b[39;49m`;
      })
      .join('');
  }
}
