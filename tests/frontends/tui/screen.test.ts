import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serverFlags } from '../../support/calls.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { idleAfter, openChat, runs } from './open-chat.ts';

test('the banner is the same after the window has been narrow, and a narrow window gets one line', async () => {
  const { terminal } = await openChat([]);
  const banner = () => terminal.text().split('\n').slice(0, 6).join('\n');
  const before = banner();

  expect(before).toMatch(/█.* Banana \d/);

  for (const columns of [30, 100]) {
    terminal.resize(columns, 30);
    terminal.type('x');
    await terminal.waitFor(columns === 30 ? '› x' : '› xx');
  }

  expect(banner()).toBe(before);
  expect((await openChat([], { columns: 30 })).terminal.text()).toMatch(/^\n🍌 ?Banana \S+\n\n/);
});

test('the powerline arrow is drawn only by a terminal that needs no font for it', async () => {
  const [usual, kitty] = await Promise.all([openChat([]), openChat([], { env: { TERM: 'xterm-kitty' } })]);

  expect(usual.terminal.text()).not.toContain('\ue0b0');
  expect(kitty.terminal.text()).toContain('AGENT MODE \ue0b0');
});

test('a view that is scrolled up stays put while a reply streams, and the mouse stays with the terminal', async () => {
  const lines = (label: string) => Array.from({ length: 40 }, (_, n) => `- ${label} ${n}`).join('\n');
  const { terminal } = await openChat([{ text: lines('old') }, { text: lines('new'), delayMs: 5 }], {
    rows: 12,
  });

  terminal.send('one');
  await terminal.waitFor(idleAfter('old 39'));
  terminal.scrollBy(-20);

  const top = terminal.topRow();

  terminal.send('two');
  await terminal.waitFor(idleAfter('new 39'));

  expect(terminal.topRow()).toBe(top);
  expect(terminal.output()).not.toMatch(/\[\?(100\d|1049|47)h/);
});

test('a resumed chat replays only its end, and says how much is left out', async () => {
  const { terminal, machine, modelFlags } = await openChat(({ messages }) => ({
    text: `Re: ${messages.at(-1)?.text}`,
  }));

  for (let turn = 1; turn <= 17; turn++) {
    terminal.send(`message ${turn}.`);
    await terminal.waitFor(idleAfter(`Re: message ${turn}.`));
  }

  terminal.send('/exit');
  await terminal.exit();

  const resumed = startTerminal(machine, [...modelFlags, '--resume']);

  await resumed.waitFor(idleAfter('Re: message 17.'));
  expect(resumed.text()).toContain('Earlier messages not shown: 4. /export has them all.\n\n› message 3.');
  expect(resumed.text()).not.toContain('message 2.');
});

test("the window takes the chat's title, and gets its own back on exit", async () => {
  const { terminal } = await openChat([]);

  terminal.send('/rename 바나나 work');
  await expect.poll(terminal.output).toContain('\x1b[22;2t\x1b]2;Banana · 바나나 work\x07');
  terminal.send('/exit');
  await terminal.exit();

  expect(terminal.output()).toContain('\x1b[23;2t');
});

test('/copy with no clipboard program asks the terminal, and claims no more than that', async () => {
  const { terminal } = await openChat([{ text: '복사 me' }]);

  terminal.send('go');
  await terminal.waitFor(idleAfter('me'));
  terminal.send('/copy');
  await terminal.waitFor('Asked the terminal to copy it.');

  expect(terminal.output()).toContain(`\x1b]52;c;${Buffer.from('복사 me').toString('base64')}\x07`);
  expect(terminal.text()).not.toContain('Copied');
});

test.runIf(process.platform === 'linux')("/copy uses the desktop's clipboard program", async () => {
  const bin = temporaryDirectory();

  writeFiles(bin, { 'wl-copy': '#!/bin/sh\ncat > "$0.txt"\n' });
  chmodSync(join(bin, 'wl-copy'), 0o755);

  const env = { PATH: `${bin}:${process.env.PATH}`, WAYLAND_DISPLAY: 'none' };
  const { terminal } = await openChat([{ text: '복사 me' }], { env });

  terminal.send('go');
  await terminal.waitFor(idleAfter('me'));
  terminal.send('/copy');
  await terminal.waitFor('Copied to the clipboard.');

  expect(readFileSync(join(bin, 'wl-copy.txt'), 'utf8')).toBe('복사 me');
});

test('a custom command is sent as a turn', async () => {
  const { terminal, machine, modelFlags, server } = await openChat([{ text: 'Reviewed.' }]);

  terminal.close();
  writeFiles(machine.configDirectory, { 'commands/검토.md': 'Review $ARGUMENTS closely.' });

  const next = startTerminal(machine, modelFlags);

  await next.waitFor('MODE');
  next.send('/검토 a.ts');
  await next.waitFor(idleAfter('Reviewed.'));

  expect(server.requests[0]?.messages.at(-1)?.text).toBe('Review a.ts closely.');
});

test('the token count moves during a turn', async () => {
  const script: Reply[] = [
    { ...runs('true'), usage: { input: 70_000, output: 0 } },
    { text: 'Still going', stall: 'mid_stream' },
  ];
  const { terminal } = await openChat(script, { config: { showTokenCount: true }, args: ['--yolo'] });

  terminal.send('go');

  await terminal.waitFor(/Still going.* 70(\.\d)?k tokens/s);
});

test('a maximum width holds text and the status bar within it', async () => {
  const machine = createMachine();
  const server = await modelServer([{ text: `${'word '.repeat(60)}End.` }]);

  writeFiles(machine.home, { '.config/banya/config.yaml': 'ui:\n  max_width: 50\n' });

  const terminal = startTerminal(machine, serverFlags(server), { columns: 200 });

  await terminal.waitFor('MODE');
  terminal.send('go');
  await terminal.waitFor(idleAfter('End.'));

  expect(terminal.text()).not.toMatch(/.{51}/);
});

test("the user's own command shows all of its output, and Esc stops one that hangs", async () => {
  const { terminal, server } = await openChat([]);

  terminal.send('!seq 101 120');
  await terminal.waitFor(/● Shell seq 101 120\n {2}│ 101\n.*│ 120\n {2}✓/s);
  terminal.send('!sleep 600');
  await terminal.waitFor('Esc to interrupt');
  terminal.type(KEYS.shiftTab);
  terminal.type(KEYS.escape);
  await terminal.waitFor(/sleep 600\n {2}✗.*PLAN MODE/s);

  expect(server.requests).toEqual([]);
});

test('a change of theme applies to the next reply, with no restart', async () => {
  const { terminal } = await openChat([{ text: '`before`' }, { text: '`after`' }]);

  terminal.send('one');
  terminal.send('/settings theme light');
  terminal.send('two');
  await terminal.waitFor(idleAfter('after'));

  expect(terminal.styleOf('after').colour).not.toBe(terminal.styleOf('before').colour);
});
