import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readHistory, saveToHistory } from '../../../../src/frontends/tui/editor/history-file.ts';
import { temporaryDirectory } from '../../../support/machine.ts';
import { KEYS, startTerminal } from '../../../support/terminal.ts';
import { openChat } from '../open-chat.ts';

const CTRL_R = '\x12';

async function afterEarlierRun(lines: string[]) {
  let replies = 0;
  const { terminal, machine, modelFlags } = await openChat(() => ({ text: `Reply ${++replies}.` }));

  for (const [index, line] of lines.entries()) {
    terminal.send(line);
    await terminal.waitFor(`Reply ${index + 1}.`);
  }

  const next = startTerminal(machine, modelFlags);

  await next.waitFor('MODE');

  return { terminal: next, path: join(machine.home, '.local/share/banana-code/input-history.jsonl') };
}

test('the arrows go through the input of an earlier run, and back to the draft', async () => {
  const { terminal, path } = await afterEarlierRun(['first', 'second']);

  terminal.type(`draft${KEYS.up}${KEYS.up}${KEYS.up}`);
  await expect.poll(() => terminal.cursor().line).toBe('› first');
  terminal.type(KEYS.down + KEYS.down);

  await expect.poll(() => terminal.cursor().line).toBe('› draft');
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('Ctrl+R finds earlier input by its words, and Esc keeps the draft', async () => {
  const { terminal } = await afterEarlierRun(['fix 한글 parser', 'other', '한글 tests fix']);

  terminal.type(`draft${CTRL_R}FIX 한글`);
  await terminal.waitFor('→ 한글 tests fix\n  fix 한글 parser\n  Search history: FIX 한글');
  expect(terminal.cursor().column).toBe(26);
  terminal.type(KEYS.escape);
  await expect.poll(() => terminal.cursor().line).toBe('› draft');
  terminal.send(`${CTRL_R}fix${CTRL_R}`);

  await expect.poll(() => terminal.cursor().line).toBe('› fix 한글 parser');
  expect(terminal.text()).not.toContain('Reply');
});

test('credentials and input that starts with a space are never saved', async () => {
  const path = join(temporaryDirectory(), 'history');

  for (const text of [
    'use sk-ant-0123456789abcdefghij',
    '!curl -H "Authorization: Bearer 0123456789abcdefghij"',
    '!PGPASSWORD=hunter22 psql',
    'open postgres://me:hunter22@localhost/db',
    'try opaque-value-1',
    ' private',
    'why is the token count wrong?',
  ]) {
    await saveToHistory(path, text, { MY_API_KEY: 'opaque-value-1' });
  }

  expect(readHistory(path)).toEqual(['why is the token count wrong?']);
});

test('the history stays within its size, keeps the newest entries and outlives a damaged line', async () => {
  const directory = temporaryDirectory();
  const path = join(directory, 'history');
  const entries = Array.from({ length: 200 }, (_, index) => `${index} ${'x'.repeat(10_000)}`);

  for (let index = 0; index < entries.length; index += 4) {
    await Promise.all(entries.slice(index, index + 4).map((text) => saveToHistory(path, text, {})));
  }

  appendFileSync(path, '{"text":"torn\nnull\n');

  const kept = readHistory(path);
  const bytes = Buffer.concat(readdirSync(directory).map((name) => readFileSync(join(directory, name))));

  expect(kept.length).toBeGreaterThanOrEqual(50);
  expect(kept).toEqual(entries.slice(-kept.length));
  expect(bytes.length).toBeLessThan(1_100_000);
});
