/** Runs the built program in a pseudo-terminal, types into it, and saves what its screen shows. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { drawScreen } from './screen-picture.ts';

const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const POLL_MS = 100;

const USAGE = String.raw`Usage: tsx scripts/screenshot.ts [options] --step <step>... -- <banana arguments>

  --columns 100  --rows 40  --light  --cwd <project>  --timeout <seconds for each wait, 60>

Steps, in order:
  wait:<regular expression>  until the screen matches
  send:<text>                types the text, then Enter
  keys:<text>                types the text, with JSON escapes such as \u000f for Ctrl+O
  save:<file>                .svg, or .png through Chromium ($CHROMIUM, or chromium)`;

const { values: options, positionals: args } = parseArgs({
  allowPositionals: true,
  options: {
    columns: { type: 'string', default: '100' },
    rows: { type: 'string', default: '40' },
    light: { type: 'boolean', default: false },
    cwd: { type: 'string', default: '.' },
    timeout: { type: 'string', default: '60' },
    step: { type: 'string', multiple: true, default: [] },
  },
});

if (options.step.length === 0) {
  console.error(USAGE);
  process.exit(2);
}

const scheme = options.light ? 'light' : 'dark';
const size = { cols: Number(options.columns), rows: Number(options.rows) };
const emulator = new xterm.Terminal({ ...size, allowProposedApi: true });
const program = spawn(process.execPath, [PROGRAM, '--theme', scheme, ...args], {
  ...size,
  cwd: resolve(options.cwd),
  env: { ...process.env, TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: '' },
});

function screenText(): string {
  const buffer = emulator.buffer.active;

  return Array.from({ length: size.rows }, (_, row) =>
    buffer.getLine(buffer.baseY + row)?.translateToString(true),
  ).join('\n');
}

async function waitFor(pattern: RegExp): Promise<void> {
  const deadline = Date.now() + Number(options.timeout) * 1000;

  while (!pattern.test(screenText())) {
    if (Date.now() > deadline) {
      throw new Error(`The screen never matched ${pattern}:\n${screenText()}`);
    }

    await sleep(POLL_MS);
  }
}

function save(path: string): void {
  const { svg, width, height } = drawScreen(emulator, scheme);

  if (!path.endsWith('.png')) {
    writeFileSync(path, svg);

    return;
  }

  const scratch = mkdtempSync(join(tmpdir(), 'banana-screenshot-'));
  const page = join(scratch, 'screen.svg');
  const flags = [
    '--headless',
    '--disable-background-networking',
    '--hide-scrollbars',
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    `--user-data-dir=${scratch}`,
    `--window-size=${width},${height}`,
    `--screenshot=${resolve(path)}`,
  ];

  try {
    writeFileSync(page, svg);
    execFileSync(process.env.CHROMIUM ?? 'chromium', [...flags, pathToFileURL(page).href], { stdio: 'pipe' });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function take(step: string): Promise<void> {
  const [, action, value = ''] = /^(\w+):(.*)$/s.exec(step) ?? [];

  if (action === 'wait') {
    await waitFor(new RegExp(value));
  } else if (action === 'send') {
    // An Enter in the same breath as the text would be taken for part of a paste.
    program.write(value);
    await sleep(POLL_MS);
    program.write('\r');
  } else if (action === 'keys') {
    program.write(JSON.parse(`"${value}"`));
  } else if (action === 'save') {
    save(value);
  } else {
    throw new Error(`"${step}" is not a step.\n\n${USAGE}`);
  }

  await sleep(POLL_MS);
}

program.onData((data) => emulator.write(data));
emulator.onData((reply) => program.write(reply));

try {
  for (const step of options.step) {
    await take(step);
  }
} finally {
  program.kill();
}
