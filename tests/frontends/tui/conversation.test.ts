import { join } from 'node:path';
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import { expect, test } from 'vitest';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import type { TurnEvent } from '../../../src/protocol/events.ts';
import type { CallDisplay } from '../../../src/protocol/messages.ts';
import { temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { DONE, ends, from, starts, startTurn } from './played-turn.ts';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

test('a task list is printed as a checklist, and what is left of it stays in view until the turn ends', () => {
  const { play, printed, live } = startTurn();
  const tasks: CallDisplay['tasks'] = [
    { text: 'Read', status: 'done' },
    { text: 'Write', status: 'doing' },
    { text: 'Test', status: 'pending' },
  ];
  const display = { title: 'Tasks', subject: '', tasks };

  play(starts('1', display), ends('1', 'Saved.', display));
  expect(printed()).toContain('  ✓ Read\n  ▸ Write\n  ○ Test');
  expect(live()).not.toContain('Write');

  play({ type: 'text_delta', text: 'Next.\n\n' });
  expect(live()).toMatch(/interrupt\n {2}▸ Write\n {2}○ Test$/);

  play(DONE);
  expect(live()).toBe('');
});

test('children show their steps and current tool under their card, nested, and their totals at the end', () => {
  const { play, printed, live } = startTurn();
  const step: TurnEvent = { type: 'step_start' };

  play(
    starts('1', { title: 'Delegate', subject: 'survey' }),
    from('1', 'explorer', { type: 'turn_start' }),
    from('1', 'explorer', step),
    from('1', 'explorer', step),
    from('1', 'explorer', starts('1', { title: 'Delegate', subject: 'deeper' })),
    from('1', 'explorer', from('1', 'reader', { type: 'turn_start' })),
    from('1', 'explorer', from('1', 'reader', step)),
    from('1', 'explorer', from('1', 'reader', starts('1', { title: 'Read File', subject: 'a.ts' }))),
    from('attempt', 'Attempt 2', step),
  );
  expect(live()).toMatch(
    /● Delegate survey\n {2}↳ explorer · 2 steps · \d+s · Delegate deeper\n {4}↳ reader · 1 step · \d+s · Read a\.ts\n\n↳ Attempt 2 · 1 step/,
  );

  play(from('attempt', 'Attempt 2', DONE), from('1', 'explorer', DONE), ends('1', 'Found it.'));
  expect(printed()).toMatch(
    /✓ Attempt 2 · 1 step · \d+s\n\n● Delegate survey\n {2}✓ explorer · 2 steps · \d+s\n {2}✓ Found it\./,
  );
  expect(live()).not.toContain('↳');
});

test("a child's approval is printed with all its details, though its id is that of a running call", () => {
  const { conversation, play, printed } = startTurn();
  const display = { title: 'Query', subject: 'db', details: '{\n  "sql": "drop\u202e"\n}' };

  play(starts('1', { title: 'Delegate', subject: 'survey' }));
  conversation.showForApproval({ kind: 'approve', callId: '1', toolName: 'query', display, risk: 'high' });
  play(ends('1', 'Over.'));

  expect(printed()).toBe('\n● Query db\n  {\n    "sql": "drop<U+202E>"\n  }\n\n● Delegate survey\n  ✓ Over.');
});

test.each([
  [{ TERM: 'xterm-kitty' }, '\x1b_G'],
  [{ TERM_PROGRAM: 'iTerm.app' }, '\x1b]1337;File='],
  [{ TERM_PROGRAM: 'iTerm.app', TMUX: '1' }, undefined],
  [{}, undefined],
])('with %o a picture is inline only where it can be, and its path is always given', (env, opening) => {
  const directory = temporaryDirectory();
  const pictures = ['a.png', 'gone.png'].map((name) => join(directory, name));
  const { play, lines, printed } = startTurn(80, env);

  writeFiles(directory, { 'a.png': Buffer.from(PNG, 'base64') });
  play(
    starts('1', { title: 'Draw', subject: '' }),
    ends('1', 'Saved.', { title: 'Draw', subject: '', pictures }),
  );

  expect(lines.filter((line) => line.includes(PNG))).toEqual(
    opening ? [expect.stringContaining(opening)] : [],
  );
  expect(printed()).toContain(pictures.join('\n  '));
});

test("a user's message shows what was typed and names its attachments", () => {
  const { play, printed } = startTurn();
  const content = ['see @a.ts', 'the whole file'].map((text) => ({ type: 'text' as const, text }));

  play({ type: 'message', message: { role: 'user', content, attachments: ['a.ts'] } });

  expect(printed()).toBe('\n› see @a.ts\n  + a.ts');
});

test('blank reasoning does not cut a reply in two', () => {
  const { play, printed } = startTurn();

  play(
    { type: 'text_delta', text: 'One ' },
    { type: 'reasoning_delta', text: '\n' },
    { type: 'text_delta', text: 'line.' },
    DONE,
  );

  expect(printed()).toBe('\n  One line.');
});

test('a diff is highlighted in the language of its file, and a string keeps its colour when it wraps', () => {
  const { play, lines } = startTurn(30);
  const { keyword, success } = new Theme({});
  const diff = `@@ -0,0 +1 @@\n+const a = "${'x'.repeat(30)}";\n`;

  play(ends('1', 'Patched.', { title: 'Patch', subject: 'a.ts', diff }));

  expect(lines[2]).toContain(keyword('const'));
  expect(lines[3]).toContain(success(`${'x'.repeat(17)}"`));
});

test('wide text and colour codes in any card fit every window from 12 to 200 columns, and crash no narrower one', () => {
  const text = '한글 🍌 日本語 \x1b[31mred 👍🏽 '.repeat(6);
  const plain = { title: text, subject: text };
  const displays = [
    plain,
    { ...plain, command: text, details: text },
    { ...plain, diff: `@@ -1 +1 @@\n-${text}\n+${text}\n` },
    { ...plain, tasks: [{ text, status: 'doing' as const }] },
  ];

  for (const width of [1, 2, 3, 7, 12, 13, 20, 41, 80, 200]) {
    const { conversation, play, lines } = startTurn(width);

    for (const display of displays) {
      for (const isError of [false, true]) {
        play(
          starts('1', display),
          { type: 'tool_output', callId: '1', text },
          from('1', text, starts('2', plain)),
        );
        lines.push(...conversation.render(width));
        play(ends('1', `${text}\n`.repeat(8), display, isError));
        conversation.expand();
      }
    }

    expect(lines.filter((line) => visibleWidth(line) > Math.max(12, width))).toEqual([]);
  }
});
