import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import { expect, test } from 'vitest';
import { plainText } from '../../../src/frontends/plain-text.ts';
import { serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { openChat, runs } from './open-chat.ts';

const WIDE = '한글 🍌 日本語 ';

test.each([4, 5, 11])(
  'in a window %i columns wide, no row is left for the terminal to wrap',
  async (columns) => {
    const script = [runs(`printf '\\033[31m${WIDE.repeat(3)}'`), { text: `${WIDE.repeat(3)}\n\nZ` }];
    const flags = ['--yolo', ...serverFlags(await modelServer(script))];
    const terminal = startTerminal(createMachine(), flags, { columns });

    await terminal.waitFor('›');

    const start = terminal.output().length;

    terminal.send(WIDE);
    await terminal.waitFor('Z');

    const rows = terminal
      .output()
      .slice(start)
      .split(/[\r\n]/)
      .slice(1)
      .map(plainText);

    expect(rows.length).toBeGreaterThan(5);
    expect(rows.filter((row) => visibleWidth(row) > columns)).toEqual([]);
  },
);

test('the real cursor sits on the caret in the filter of a list', async () => {
  const { terminal } = await openChat([]);

  terminal.send('/provider');
  await terminal.waitFor('Local model');
  terminal.type(`日本語${KEYS.left}`);
  await expect.poll(() => terminal.cursor().line).toMatch(/日本語$/);

  await expect.poll(() => visibleWidth(terminal.cursor().line ?? '') - terminal.cursor().column).toBe(2);
});
