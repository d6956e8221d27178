/** The built program in a real pseudo-terminal, with an emulator to read its screen. */
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { expect, onTestFinished } from 'vitest';
import { BINARY, commandOf, type createMachine } from './machine.ts';

export const KEYS = {
  enter: '\r',
  escape: '\x1b',
  up: '\x1b[A',
  down: '\x1b[B',
  left: '\x1b[D',
  backspace: '\x7f',
  ctrlC: '\x03',
  ctrlD: '\x04',
  ctrlJ: '\n',
  ctrlO: '\x0f',
  ctrlT: '\x14',
  ctrlZ: '\x1a',
  shiftTab: '\x1b[Z',
  pageUp: '\x1b[5~',
  ctrlU: '\x15',
};

export interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  /** Flags for the runtime itself. */
  nodeArgs?: string[];
  /** The shell says when the program is suspended, and continues it after a line of input. */
  jobControl?: boolean;
  /** Another of the built programs, such as `banya`. */
  program?: string;
}

/**
 * A shell outlives the program, as a user's does. It keeps the last output from being lost, and reports
 * through the window title the program's process id, then its exit code and whether the line settings are back.
 */
const SHELL_SCRIPT = String.raw`
before=$(stty -g)
sh -c 'printf "\033]2;pid %s\007" $$; exec "$@"' sh "$@"
code=$?
if [ "$(kill -l $code 2>&1)" = TSTP ]; then
  [ "$before" = "$(stty -g)" ] && echo 'The shell has the terminal.'
  read line
  fg >/dev/null
  code=$?
fi
[ "$before" = "$(stty -g)" ] && settings=restored || settings=changed
printf '\033]2;exit %s %s\007' $code $settings
read line`;

export function startTerminal(
  machine: ReturnType<typeof createMachine>,
  args: string[],
  { columns = 100, rows = 30, env, nodeArgs = [], jobControl, program }: TerminalOptions = {},
) {
  const emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 10_000, allowProposedApi: true });
  const [file, ...words] = commandOf(program);
  const command = BINARY ? [file] : [file, ...nodeArgs, ...words];
  const bunOptions = BINARY &&
    nodeArgs.length > 0 && { BUN_OPTIONS: nodeArgs.map((word) => word.replaceAll(' ', '\\ ')).join(' ') };
  const shell = spawn('/bin/sh', [jobControl ? '-mc' : '-c', SHELL_SCRIPT, 'sh', ...command, ...args], {
    cols: columns,
    rows,
    cwd: machine.project,
    env: { ...machine.env, TERM: 'xterm-256color', ...bunOptions, ...env },
  });
  const reports = new Map<string, string[]>();
  let output = '';
  let drawn = 0;
  let bells = 0;

  // Like a terminal with synchronised output, it draws whole frames only, so no test looks at half of one.
  shell.onData((data) => {
    output += data;

    const frameStart = output.lastIndexOf('\x1b[?2026h');
    const end = frameStart > output.lastIndexOf('\x1b[?2026l') ? Math.max(drawn, frameStart) : output.length;

    emulator.write(output.slice(drawn, end));
    drawn = end;
  });
  emulator.onData((reply) => shell.write(reply));
  emulator.onBell(() => {
    bells += 1;
  });
  emulator.onTitleChange((title) => {
    const [name = '', ...values] = title.split(' ');

    reports.set(name, values);
  });

  const pid = () => Number(reports.get('pid')?.[0]);

  onTestFinished(() => {
    try {
      if (jobControl && !reports.has('exit')) {
        process.kill(pid(), 'SIGKILL');
      }

      process.kill(-shell.pid, 'SIGKILL');
    } catch {
      // The test has already closed the terminal.
    }
  });

  function textFrom(firstRow: number) {
    const buffer = emulator.buffer.active;
    const lines = Array.from({ length: buffer.length - firstRow }, (_, row) =>
      buffer.getLine(firstRow + row),
    );

    return lines
      .map((line) => line?.translateToString(true).trimEnd())
      .join('\n')
      .trimEnd();
  }

  const text = () => textFrom(0);

  return {
    pid,
    /** The scrollback and the screen. */
    text,
    screen: () => textFrom(emulator.buffer.active.baseY),
    /** Every byte that the program wrote. */
    output: () => output,
    /** Waits until the emulator has drawn what it was given. */
    drawn: () => new Promise<void>((resolve) => emulator.write('', resolve)),
    bells: () => bells,
    count: (part: string) => text().split(part).length - 1,
    type: (keys: string | Buffer) => shell.write(keys as string),
    paste: (pasted: string) => shell.write(`\x1b[200~${pasted}\x1b[201~`),
    /** Enter goes as a key report, since lines written at once with plain returns between them are a paste. */
    send: (line: string) => shell.write(line + (emulator.modes.bracketedPasteMode ? '\x1b[13u' : KEYS.enter)),
    waitFor: (expected: string | RegExp) => expect.poll(text).toMatch(expected),
    scrollBy: (lines: number) => emulator.scrollLines(lines),
    /** The row of the scrollback that is at the top of the window. */
    topRow: () => emulator.buffer.active.viewportY,
    close: () => shell.kill('SIGHUP'),

    resize(newColumns: number, newRows: number) {
      emulator.resize(newColumns, newRows);
      shell.resize(newColumns, newRows);
    },

    cursor() {
      const buffer = emulator.buffer.active;
      const line = buffer.getLine(buffer.baseY + buffer.cursorY)?.translateToString(true);

      return { column: buffer.cursorX, line: line?.trimEnd() };
    },

    /** The style of the first character of `part`, where it last appears. Only for rows of narrow characters. */
    styleOf(part: string) {
      const lines = text().split('\n');
      const row = lines.findLastIndex((line) => line.includes(part));
      const cell = emulator.buffer.active.getLine(row)?.getCell(lines[row]?.indexOf(part) ?? 0);

      expect(lines[row], `a line with "${part}"`).toBeDefined();

      return { bold: Boolean(cell?.isBold()), dim: Boolean(cell?.isDim()), colour: cell?.getFgColor() };
    },

    /** Waits for the program to end. `restored` covers line settings, the cursor, pasting and key reports. */
    async exit() {
      await expect.poll(() => reports.has('exit') || text()).toBe(true);

      const [code, settings] = reports.get('exit') ?? [];
      const undone = (set: string, reset: string) => output.lastIndexOf(reset) >= output.lastIndexOf(set);
      const restored =
        settings === 'restored' &&
        !emulator.modes.bracketedPasteMode &&
        undone('\x1b[?25l', '\x1b[?25h') &&
        undone('\x1b[>7u', '\x1b[<u') &&
        undone('\x1b[>4;2m', '\x1b[>4;0m');

      return { code: Number(code), restored };
    },
  };
}
