/** A program in a pseudo-terminal, with an emulator that answers its queries as a real terminal would. */
import { type IPty, spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import type { Launch } from './harness.ts';

export const COLUMNS = 100;
const ROWS = 30;
const MAX_WAIT_MS = 60_000;

/** The clock starts once the kernel's echo is off, so that whatever is drawn was drawn by the program. */
const AT_GATE = 'at the gate';
const GATE = `stty -echo; printf '${AT_GATE}\\r'; read line; exec "$@"`;

/** By the number of the query for it. The emulator leaves these two to whoever paints it. */
const COLOURS = { 10: 'rgb:ffff/ffff/ffff', 11: 'rgb:0000/0000/0000' };

export class Terminal {
  /** `performance.now()` when the program was let go. */
  startedAt = Number.NaN;
  /** Resolves to `performance.now()` at the program's end. */
  readonly ended: Promise<number>;
  private readonly emulator = new xterm.Terminal({ cols: COLUMNS, rows: ROWS, allowProposedApi: true });

  private constructor(private readonly pty: IPty) {
    this.ended = new Promise((resolve) => pty.onExit(() => resolve(performance.now())));

    pty.onData((data) => this.emulator.write(data));
    this.emulator.onData((reply) => this.write(reply));

    for (const [query, colour] of Object.entries(COLOURS)) {
      this.emulator.parser.registerOscHandler(Number(query), (data) => {
        if (data === '?') {
          this.write(`\x1b]${query};${colour}\x1b\\`);
        }

        return true;
      });
    }
  }

  static async start({ command, cwd, env }: Launch): Promise<Terminal> {
    const options = { cols: COLUMNS, rows: ROWS, cwd, env: { ...env, TERM: 'xterm-256color' } };
    const terminal = new Terminal(spawn('/bin/sh', ['-c', GATE, 'sh', ...command], options));

    await terminal.drawn(AT_GATE);
    terminal.startedAt = performance.now();
    terminal.write('\n');

    return terminal;
  }

  get pid(): number {
    return this.pty.pid;
  }

  write(keys: string): void {
    this.pty.write(keys);
  }

  /** Resolves to `performance.now()` when `text` is next written. */
  drawn(text: string): Promise<number> {
    let recent = '';

    return new Promise((resolve, reject) => {
      const fail = async (cause: string): Promise<void> => {
        stopWaiting();
        reject(
          new Error(`The program ${cause} before it drew "${text}". Its screen: ${await this.screen()}`),
        );
      };
      const timer = setTimeout(fail, MAX_WAIT_MS, `took ${MAX_WAIT_MS / 1000} s`);
      const listeners = [
        this.pty.onExit(() => void fail('ended')),
        this.pty.onData((data) => {
          recent = recent.slice(-text.length) + data;

          if (recent.includes(text)) {
            resolve(performance.now());
            stopWaiting();
          }
        }),
      ];

      function stopWaiting(): void {
        clearTimeout(timer);

        for (const listener of listeners) {
          listener.dispose();
        }
      }
    });
  }

  /** The words on the screen, on one line. */
  async screen(): Promise<string> {
    await new Promise<void>((resolve) => this.emulator.write('', resolve));

    const { active } = this.emulator.buffer;
    const rows = Array.from({ length: ROWS }, (_, row) => active.getLine(active.baseY + row));

    return rows
      .map((row) => row?.translateToString())
      .join(' ')
      .replace(/\s+/g, ' ')
      .trim();
  }

  async stop(): Promise<void> {
    this.pty.kill('SIGKILL');
    await this.ended;
  }
}

/** Ends the program when `use` is done with it. */
export async function inTerminal<Result>(
  launch: Launch,
  use: (terminal: Terminal) => Promise<Result>,
): Promise<Result> {
  const terminal = await Terminal.start(launch);

  return use(terminal).finally(() => terminal.stop());
}

/** No program that is measured draws this character by itself. */
export const KEY = '^';
const KEY_REPEAT_MS = 20;

/** From the launch until a key is drawn. It is held down, since some programs drop what comes before they are ready. */
export function timeFirstKey(launch: Launch): Promise<number> {
  return inTerminal(launch, async (terminal) => {
    const repeat = setInterval(() => terminal.write(KEY), KEY_REPEAT_MS);

    terminal.write(KEY);

    return (await terminal.drawn(KEY).finally(() => clearInterval(repeat))) - terminal.startedAt;
  });
}
