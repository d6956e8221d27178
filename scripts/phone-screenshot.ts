/**
 * Takes the picture in docs/phone.md. The built relay, chat and app are real; the conversation is scripted.
 * Build first. Usage: tsx scripts/phone-screenshot.ts [picture.png]
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type IPty, spawn as spawnTerminal } from '@lydell/node-pty';
import type { Browser, Page } from 'playwright-core';
import { patch, read, shell } from '../tests/support/calls.ts';
import { launchChromium, PHONE_SCREEN } from '../tests/support/chromium.ts';
import { type Reply, startModelServer } from '../tests/support/model-server/index.ts';
import { writeSampleProject } from '../tests/support/sample-project.ts';

const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const PICTURE = process.argv[2] ?? fileURLToPath(new URL('../docs/phone.png', import.meta.url));
const POLL_MS = 100;
const PATIENCE_MS = 60_000;

/** As a key report, since a plain return in the same breath as the text would be taken for part of a paste. */
const ENTER = '\x1b[13u';
const DOWN = '\x1b[B';

const TITLE = 'Fix the median test';
const SCRIPT: Reply[] = [
  { text: 'I will read the function and its test.', calls: [read('median.js'), read('median.test.js')] },
  {
    text: [
      '### The cause',
      '`sort()` compares the numbers as **strings**:',
      '| Sorted as | Order | Median |\n|---|---|--:|\n| Strings | 10, 100, 9 | 100 |\n| Numbers | 9, 10, 100 | 10 |',
    ].join('\n\n'),
  },
  { calls: [patch('median.js', '.sort()', '.sort((a, b) => a - b)')] },
  { calls: [shell('npm test')] },
  { text: 'The numbers are now sorted by value, and the test passes.' },
];

async function pair(page: Page, terminal: IPty): Promise<void> {
  let output = '';

  async function typeAfter(expected: string, keys: string): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; !output.includes(expected); await sleep(POLL_MS)) {
      if (Date.now() > deadline) {
        throw new Error(`The terminal never showed "${expected}":\n${output}`);
      }
    }

    terminal.write(keys);
  }

  terminal.onData((data) => {
    output += data;
  });
  await page.getByRole('button', { name: 'Get a pairing code' }).tap();
  await typeAfter('MODE', `/remotetooling ${await page.getByLabel('Pairing code').innerText()}${ENTER}`);
  await typeAfter('Approve only', `${DOWN}${ENTER}`);
  await typeAfter('or a letter', 'y');
  await typeAfter('Mobile App connected!', `Why does the median test fail?${ENTER}`);
}

async function photograph(page: Page, colorScheme: 'light' | 'dark', button: string): Promise<Buffer> {
  await page.emulateMedia({ colorScheme });
  await page.getByRole('button', { name: button, exact: true, disabled: false }).waitFor();

  return page.screenshot();
}

async function saveSideBySide(browser: Browser, pictures: Buffer[]): Promise<void> {
  const sheet = await browser.newPage({ deviceScaleFactor: 2 });
  const style = `width: ${PHONE_SCREEN.viewport.width}px; border: 1px solid #888; border-radius: 20px`;
  const images = pictures.map(
    (png) => `<img style="${style}" src="data:image/png;base64,${png.toString('base64')}">`,
  );

  await sheet.setContent(`<div style="display: inline-flex; gap: 20px">${images.join('')}</div>`);
  await sheet.locator('div').screenshot({ path: PICTURE, omitBackground: true });
}

const browser = await launchChromium();
const home = mkdtempSync(join(tmpdir(), 'banana-phone-'));
const project = join(home, 'statistics');
const env = {
  PATH: process.env.PATH ?? '',
  HOME: home,
  TERM: 'xterm-256color',
  BANANA_FIND_SERVERS: 'off',
  BANANA_FIND_LANGUAGE_SERVERS: 'off',
};
const server = await startModelServer(SCRIPT, { title: { text: TITLE } });
const relay = spawn(process.execPath, [PROGRAM, 'relay', '--port', '0'], { env });
let terminal: IPty | undefined;

try {
  const [greeting] = await once(relay.stdout, 'data', { signal: AbortSignal.timeout(PATIENCE_MS) });
  const url = /http\S+/.exec(String(greeting))?.[0] ?? '';
  const page = await browser.newPage({ ...PHONE_SCREEN, deviceScaleFactor: 2 });

  // The app shows the computer's name, and the picture should not show this one's.
  const rename = join(home, 'rename.cjs');

  writeFileSync(rename, "require('node:os').hostname = () => 'laptop';");
  mkdirSync(project);
  writeSampleProject(project);
  await page.goto(url);
  terminal = spawnTerminal(
    process.execPath,
    ['--require', rename, PROGRAM, '--llm-url', server.url, '--llm-model', 'scripted'],
    { cwd: project, env: { ...env, REMOTE_API_URL: url } },
  );

  await pair(page, terminal);
  await page.getByRole('link', { name: TITLE }).tap();
  await page.getByLabel('Message').fill('Fix it');
  await page.getByRole('button', { name: 'Send' }).tap();

  const light = await photograph(page, 'light', 'Approve');

  await page.getByRole('button', { name: 'Approve' }).tap();
  await page.getByRole('heading', { name: 'Execute Command' }).waitFor();
  await page.getByRole('button', { name: 'Approve' }).tap();
  await saveSideBySide(browser, [light, await photograph(page, 'dark', 'Undo')]);
} finally {
  terminal?.kill('SIGKILL');
  relay.kill('SIGKILL');
  await Promise.all([browser.close(), server.close()]);
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}
