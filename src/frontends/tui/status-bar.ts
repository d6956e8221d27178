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
const SHORT_BRANCH_COLUMNS = 20;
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

const LAST_STEP = 10;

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
  /** As `banya`, it also has the connection, the chat's id and the time. */
  isBanya = false;

  private nextMinute: NodeJS.Timeout | undefined;
  /** Most frames leave the bar as it was, and fitting it is the dear part. */
  private drawn = { key: '', line: '' };

  constructor(
    private readonly theme: Theme,
    private readonly redraw: () => void,
  ) {}

  render(status: ChatStatus, state: ChatState, branch: string | undefined, width: number): string {
    const segments = this.segments(status, state, branch);
    const key = JSON.stringify([segments, width]);

    if (key !== this.drawn.key) {
      this.drawn = { key, line: this.fit(segments, width) };
    }

    return this.drawn.line;
  }

  private segments(status: ChatStatus, state: ChatState, branch: string | undefined): Segment[] {
    const { isBanya, theme } = this;
    const { say, env } = theme;
    const tones = TONES[theme.name];
    const { workspace, spending, model, mode } = status;
    const cost = costInWords(spending, say);
    const connections: Record<Connection, Segment | false> = {
      ready: isBanya && { text: `○ ${say('ready')}`, paint: tones.quiet, goesAt: 4 },
      connected: isBanya && { text: `● ${say('connected')}`, paint: tones.good, goesAt: 4 },
      retrying: { text: `● ${say('retrying')}`, paint: tones.doubtful, goesAt: 7 },
      failed: { text: `● ${say('failed')}`, paint: tones.bad, goesAt: 7 },
    };
    const jobs = countRunning(state.jobs);
    const jobCount = jobs === 1 ? say('1 job') : say('{0} jobs', jobs);
    const saved = spending.savings > 0 ? say('{0} (saved {1})', cost, dollars(spending.savings)) : cost;
    const segments: (Segment | false)[] = [
      { text: fromHome(workspace, env.HOME), short: basename(workspace), paint: tones.strong, goesAt: 6 },
      branch !== undefined && {
        text: branch,
        short: clip(branch, SHORT_BRANCH_COLUMNS),
        paint: tones.quiet,
        goesAt: 8,
      },
      connections[state.connection],
      isBanya && { text: status.id.slice(0, SHORT_ID_LENGTH), paint: tones.quiet, goesAt: 2 },
      { text: status.provider, paint: tones.quiet, goesAt: 5 },
      { text: model === 'auto' ? '[AUTO]' : model, paint: tones.strong, goesAt: 7 },
      { text: `${mode.replace('-', ' ').toUpperCase()} MODE`, paint: MODE_PAINTS[mode] },
      this.permissions(status),
      status.permissions?.sandbox === true && { text: say('sandbox'), paint: tones.good, goesAt: 9 },
      jobs > 0 && { text: jobCount, paint: tones.good, goesAt: LAST_STEP },
      this.context(status.context),
      spending.cost > 0 && { text: saved, short: cost, paint: tones.strong, goesAt: LAST_STEP },
      isBanya && { text: this.clock(), paint: tones.quiet, goesAt: 3 },
    ];

    return segments.filter((segment) => segment !== false);
  }

  private permissions({ yolo, permissions, mode }: ChatStatus): Segment {
    const { say, name } = this.theme;
    const editsAreFree = permissions?.edits && mode !== 'ask' && mode !== 'plan';
    const text = [permissions?.guard && 'Guard', editsAreFree && say('edits allowed')]
      .filter(Boolean)
      .join(', ');

    if (yolo) {
      return { text: 'YOLO', paint: ALARM };
    }

    return text
      ? { text, paint: TONES[name].doubtful, goesAt: LAST_STEP }
      : { text: say('asks first'), paint: TONES[name].quiet, goesAt: 9 };
  }

  /** Where the window is not known, there is only the count. */
  private context({ tokens, window }: ChatStatus['context']): Segment | false {
    const { say, name } = this.theme;
    const tones = TONES[name];
    const count = say('{0} tokens', compact(tokens));

    if (tokens === 0 && !this.showsTokens) {
      return false;
    }

    if (!window) {
      return { text: count, paint: tones.quiet, goesAt: 9 };
    }

    const share = tokens / window;
    const percent = `${Math.round(share * 100)}%`;
    const paint = share >= NEARLY_FULL ? tones.bad : share >= FILLING ? tones.doubtful : tones.quiet;

    return { text: this.showsTokens ? `${count} ${percent}` : say('context {0}', percent), paint, goesAt: 9 };
  }

  /** Each drawing asks for the next minute's. */
  private clock(): string {
    this.nextMinute ??= setTimeout(
      () => {
        this.nextMinute = undefined;
        this.redraw();
      },
      MINUTE_MS - (Date.now() % MINUTE_MS),
    ).unref();

    return new Date().toTimeString().slice(0, 5);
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
