import { expect, test } from 'vitest';
import { KEYS } from '../../support/terminal.ts';
import { idleAfter, openChat, runs } from './open-chat.ts';

const DEFAULT_COLOUR = -1;
const ERASE_DOWN = '\x1b[J';
const MARKDOWN =
  '# Plan\n\nA **strong** word.\n\n1. first\n   - nested\n2. second\n\n```ts\nconst a = "<b>";\n```\n\nEnd.';

const numbered = (count: number, label: string) => Array.from({ length: count }, (_, n) => `${label} ${n}.`);

test('a reply is drawn as Markdown while it is still streaming, after its dimmed reasoning', async () => {
  const { terminal } = await openChat([{ reasoning: 'Let me think.', text: MARKDOWN, stall: 'mid_stream' }]);

  terminal.send('make a plan');
  await terminal.waitFor('End.');

  expect(terminal.text()).toContain('› make a plan\n\n  Let me think.\n\n  Plan\n\n  A strong word.');
  expect(terminal.text()).toContain('  1. first\n     - nested\n  2. second');
  expect(terminal.text()).toContain('const a = "<b>";');
  expect(terminal.styleOf('Let me think').dim).toBe(true);
  expect(terminal.styleOf('strong').bold).toBe(true);
  expect(terminal.styleOf('const').colour).not.toBe(DEFAULT_COLOUR);
  await terminal.waitFor(/Writing… [1-9]\d*s · Esc to interrupt/);
});

test('with Markdown off, a reply is shown as it was written', async () => {
  const { terminal } = await openChat([{ text: MARKDOWN }], { config: { useMarkedTerminal: false } });

  terminal.send('go');

  await terminal.waitFor('  # Plan\n\n  A **strong** word.');
});

test('the light theme has its own colours, and NO_COLOR has none', async () => {
  const variants = [{}, { args: ['--theme', 'light'] }, { env: { NO_COLOR: '1' } }];
  const colours = [];

  for (const options of variants) {
    const { terminal } = await openChat([{ text: MARKDOWN }], options);

    terminal.send('go');
    await terminal.waitFor('End.');
    colours.push(terminal.styleOf('const').colour);
  }

  expect(new Set(colours).size).toBe(3);
  expect(colours[2]).toBe(DEFAULT_COLOUR);
});

test('a reply taller than the screen is printed once and whole, and nothing is cleared', async () => {
  const [prose, code, items] = [numbered(50, 'prose'), numbered(50, 'code'), numbered(50, '- item')];
  const rows = numbered(70, 'row');
  const table = ['| name |', '|---|', ...rows.map((row) => `| ${row} |`)];
  const text = [...prose, '```', ...code, '```', ...items, '', ...table, '', 'End.'].join('\n');
  const { terminal } = await openChat([{ text, delayMs: 50 }], { rows: 12 });

  terminal.send('go');
  await terminal.waitFor(idleAfter('End.'));

  expect(terminal.text().match(/(prose|code|- item|row) \d+\./g)).toEqual([
    ...prose,
    ...code,
    ...items,
    ...rows,
  ]);
  expect(terminal.count('Esc to interrupt')).toBe(0);
  expect(terminal.output()).not.toContain('\x1b[2J');
  expect(terminal.output()).not.toContain('\x1b[3J');
});

// Each narrowing makes xterm.js push rows into the scrollback, out of reach. In a short window they come to hold hints.
test.each([
  { rows: 30, ending: /Done\.\n+.+\n.+MODE.+\n› x{20}$/ },
  { rows: 14, ending: /Done\.(\n+ {2}Enter send.+)+\n.+MODE.+\n› x{20}$/ },
])(
  'after twenty resizes down to $rows rows, each message and the draft are there once',
  async ({ rows, ending }) => {
    const { terminal } = await openChat([{ text: `First reply. ${'word '.repeat(60)}Done.` }]);

    terminal.send('my question');
    await terminal.waitFor(idleAfter('Done.'));

    for (let round = 0; round < 20; round++) {
      const before = terminal.output().length;

      terminal.resize(round % 2 ? 100 : 40 + round, round % 3 ? 40 : rows);
      terminal.type('x');
      // The key may be echoed before the resize is signalled, so the redraw is waited for too.
      await expect.poll(() => terminal.output().slice(before)).toContain(ERASE_DOWN);
      await terminal.drawn();
      await terminal.waitFor(`› ${'x'.repeat(round + 1)}`);
    }

    await expect.poll(terminal.text).toMatch(ending);
    expect(['Banana', 'my question', 'First reply', 'MODE'].map(terminal.count)).toEqual([1, 1, 1, 1]);
  },
);

test('a window one column wide does not stop the chat', async () => {
  const { terminal, server } = await openChat([{ text: `한글 🍌 ${MARKDOWN}` }, { text: 'Still here.' }]);

  terminal.resize(1, 2);
  terminal.send('한글 🍌');
  await expect.poll(() => server.requests[0]?.answeredAt).toBeDefined();
  await expect.poll(() => terminal.text().replace(/\s/g, '')).toContain('End.');
  terminal.resize(80, 24);
  await terminal.waitFor('AGENT MODE');
  terminal.send('again');

  await expect.poll(() => terminal.text().replace(/\s/g, '')).toContain('Stillhere.');
});

test('escape codes in a reply or in command output never reach the terminal', async () => {
  const command = String.raw`printf 'out\033[2J\033[77A\033]0;taken\007put\n10%%\r99%%\n'`;
  const script = [runs(command), { text: 'safe\x1b[2J\x1b[77A\x1b]0;taken\x07 reply' }];
  const { terminal } = await openChat(script, { args: ['--yolo'] });

  terminal.send('go');
  await terminal.waitFor('safe reply');

  expect(terminal.text()).toContain('│ output');

  for (const code of ['\x1b[2J', '\x1b[77A', '\x1b]0;taken']) {
    expect(terminal.output()).not.toContain(code);
  }
});

test('a running command shows the end of its output, and Esc stops it', async () => {
  const { terminal } = await openChat([runs('seq 101 150; sleep 600')], { args: ['--yolo'] });

  terminal.send('go');
  await terminal.waitFor('│ 150');
  expect(terminal.text()).not.toContain('│ 101');

  terminal.type(KEYS.escape);
  await terminal.waitFor(idleAfter('Interrupted.'));
  expect(terminal.count('● Run seq')).toBe(1);
});

test('Esc stops a streaming reply, keeps what was shown and gives queued text back', async () => {
  const { terminal, server } = await openChat([{ text: 'Half a thought', stall: 'mid_stream' }]);

  terminal.send('go');
  await terminal.waitFor('Half a thought');
  terminal.send('and then this');
  await terminal.waitFor('Queued: and then this');
  terminal.type(KEYS.escape);

  await terminal.waitFor(/Half a thought\n\n! Interrupted\.\n\n.+\n.+\n› and then this$/);
  await expect.poll(() => server.requests.map((request) => request.abandoned)).toEqual([true]);
  expect(terminal.count('Half a thought')).toBe(1);
});

test('a message typed during the last step of a turn is sent after it', async () => {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { terminal, server } = await openChat(async ({ messages }) => {
    await released;

    return { text: `Answer to ${messages.at(-1)?.text}` };
  });

  terminal.send('one');
  await expect.poll(() => server.requests.length).toBe(1);
  terminal.send('two');
  await terminal.waitFor('Queued: two');
  release();

  await terminal.waitFor('› one\n\n  Answer to one\n\n› two\n\n  Answer to two');
});

test('a retry takes back the reply that was cut off', async () => {
  const text = 'The whole answer.';
  const { terminal } = await openChat([{ text, cut: 'before_finish', delayMs: 30 }, { text }]);

  terminal.send('go');
  await terminal.waitFor(/Retrying.*\s+The whole answer\./);

  expect(terminal.count(text)).toBe(1);
});

test('a retry says so when part of the void reply is already in the scrollback', async () => {
  const { terminal } = await openChat([{ text: 'Old.\n\nMore', cut: 'before_finish' }, { text: 'New.' }]);

  terminal.send('go');

  await terminal.waitFor(/Old\..*above\s+is\s+discarded\.\s+New\./s);
});

test('a failed turn is one entry, and the chat goes on', async () => {
  const { terminal } = await openChat([
    { fail: { status: 400, message: 'No such thing' } },
    { text: 'Fine.' },
  ]);

  terminal.send('go');
  await terminal.waitFor(/✗ .*No such thing/);
  terminal.send('again');

  await terminal.waitFor('Fine.');
  expect(terminal.count('No such thing')).toBe(1);
});
