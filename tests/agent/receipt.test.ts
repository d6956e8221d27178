import { existsSync, mkdirSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply, ScriptedCall } from '../support/model-server/index.ts';
import { SED_IN_PLACE } from '../support/system.ts';
import { bash } from '../workspace/checkpoints/project.ts';

const CLAIM = { text: 'All tests pass.' };
const FIX = patch('f', 'bad', 'good');
const BREAK = patch('f', 'good', 'bad');
const TEST = shell('pytest');

/** Its `pytest` passes when the file `f` is good. */
async function setUp(replies: Reply[], { hasGit = true, model = 'scripted' } = {}) {
  const machine = createMachine({ f: 'bad\n', 'sub/f': 'bad\n', '.gitignore': '*.log\n' });
  const bin = join(machine.home, 'bin');

  mkdirSync(bin);
  bash(
    machine,
    `printf '#!/bin/sh\\nread -r word < f; [ "$word" = good ]' > ~/bin/pytest; chmod +x ~/bin/pytest`,
  );

  for (const program of ['bash', 'sh', 'mkfifo']) {
    symlinkSync(bash(machine, `command -v ${program}`).trim(), join(bin, program));
  }

  const server = await modelServer(replies);
  const chat = await openChat(machine, server, {
    yolo: true,
    env: { PATH: hasGit ? `${bin}:${machine.env.PATH}` : bin },
    choice: { provider: 'claude', baseUrl: server.url, model },
  });
  const receipts = () => chat.events.flatMap((event) => (event.type === 'receipt' ? event.receipt : []));

  return { machine, server, chat, receipts };
}

async function receiptOf(...calls: ScriptedCall[]) {
  const { chat, receipts } = await setUp([{ calls }, CLAIM]);

  await chat.send('go');

  return receipts()[0];
}

test('a receipt lists files and the last run of each check, just before the turn ends', async () => {
  const { chat } = await setUp([{ calls: [TEST, FIX, shell('echo a > new'), TEST] }, CLAIM]);

  await chat.send('go');

  expect(chat.events.slice(-2)).toMatchObject([
    {
      receipt: {
        files: [
          { path: 'f', change: 'modified', added: 1, removed: 1 },
          { path: 'new', change: 'added', added: 1, removed: 0 },
        ],
        checks: [{ command: 'pytest', exitCode: 0, stale: false, masked: false }],
        cost: null,
        uncovered: [],
      },
    },
    { type: 'turn_end' },
  ]);
});

test.each([
  ['failed', [TEST], { exitCode: 1, stale: false }],
  ['ran before an edit', [FIX, TEST, BREAK], { exitCode: 0, stale: true }],
  ["ran before a command's edit", [FIX, TEST, shell('echo bad > f')], { exitCode: 0, stale: true }],
  ['ran before an edit to an ignored file', [FIX, TEST, write('a.log', 'a')], { stale: true }],
  ['ran before an edit that was taken back', [FIX, TEST, BREAK, FIX], { stale: false }],
  ['ran before a command that only logged', [FIX, TEST, shell('echo a > a.log')], { stale: false }],
  ['was piped', [shell('pytest | cat')], { command: 'pytest', exitCode: 1, masked: false }],
  ['failed piped, then passed alone', [shell('pytest 2>&1 | tail -5'), FIX, TEST], { exitCode: 0 }],
  ['failed alone, then passed piped', [TEST, FIX, shell('CI=1 nice -n 1 pytest | cat')], { exitCode: 0 }],
  [
    'ran before an edit on its own line',
    [FIX, shell(`pytest && ${SED_IN_PLACE} s/good/bad/ f`)],
    { stale: true },
  ],
])(
  'whatever the model claims, the receipt tells the truth about a check that %s',
  async (_name, calls, check) => {
    expect((await receiptOf(...calls))?.checks).toMatchObject([check]);
  },
);

test('a pass in one folder does not hide a failure in another', async () => {
  const inSub = { ...TEST, args: { ...TEST.args, cwd: 'sub' } };

  expect((await receiptOf(FIX, inSub, TEST))?.checks).toMatchObject([
    { command: 'pytest (in sub)', exitCode: 1 },
    { command: 'pytest', exitCode: 0 },
  ]);
});

test('a write outside the workspace is listed as not covered', async () => {
  expect(await receiptOf(write('../outside.txt', 'a'))).toMatchObject({
    files: [],
    uncovered: [expect.stringMatching(/outside\.txt \(outside the workspace\)$/)],
  });
});

test("the cost is this turn's alone", async () => {
  const usage = { input: 1_000_000, output: 0 };
  const replies = [
    { ...CLAIM, usage },
    { calls: [FIX], usage },
    { ...CLAIM, usage },
  ];
  const { chat, receipts } = await setUp(replies, { model: 'claude-sonnet-4-6' });

  await chat.send('one');
  await chat.send('two');
  expect(receipts()).toMatchObject([{ cost: 6 }]);
});

test('interrupted and failed turns get a receipt too', async () => {
  const { machine, chat, receipts } = await setUp([
    { calls: [shell('pytest $(touch started; sleep 600)')] },
    { calls: [FIX] },
    { fail: { status: 400 } },
  ]);
  const interrupted = chat.send('one');

  await expect.poll(() => existsSync(join(machine.project, 'started'))).toBe(true);
  chat.client.interrupt(chat.id);

  expect([await interrupted, await chat.send('two')]).toMatchObject([
    { outcome: 'interrupted' },
    { outcome: 'failed' },
  ]);
  expect(receipts()).toMatchObject([
    { files: [{ path: 'started' }], checks: [{ exitCode: null }] },
    { files: [{ path: 'f' }] },
  ]);
});

test('a turn that only reads has no receipt and never opens the store', async () => {
  const { machine, chat, receipts } = await setUp([{ calls: [read('f'), shell('ls -l')] }, CLAIM]);

  await chat.send('go');

  expect(receipts()).toEqual([]);
  expect(existsSync(join(machine.home, '.local/share/banana-code/checkpoints'))).toBe(false);
});

test('a huge file is named once as not covered', async () => {
  const { machine, chat } = await setUp([
    { calls: [shell('touch a')] },
    CLAIM,
    { calls: [shell('touch b')] },
    CLAIM,
  ]);

  machine.write({ 'disk.img': '' });
  truncateSync(join(machine.project, 'disk.img'), 2 ** 32);
  await chat.send('one');
  await chat.send('two');

  expect(chat.notices.filter((text) => text.includes('Undo'))).toEqual([
    'Undo does not cover disk.img (over 20 MB).',
  ]);
});

test('without git that is said once, work goes on, and a check is stale after any change', async () => {
  const replies = [{ calls: [FIX] }, CLAIM, { calls: [TEST, BREAK] }, CLAIM];
  const { machine, chat, receipts } = await setUp(replies, { hasGit: false });

  await chat.send('one');
  await chat.send('two');

  expect(machine.read('f')).toBe('bad\n');
  expect(chat.notices.filter((text) => text.includes('git is not installed'))).toHaveLength(1);
  expect(receipts()).toMatchObject([
    { uncovered: [expect.stringContaining('could not be recorded')] },
    { checks: [{ exitCode: 0, stale: true }], uncovered: [expect.stringContaining('could not be recorded')] },
  ]);
});

test('a store that cannot be made is reported, and work goes on', async () => {
  const { machine, chat, receipts } = await setUp([{ calls: [FIX] }, CLAIM]);

  bash(machine, 'mkdir -p ~/.local/share/banana-code; touch ~/.local/share/banana-code/checkpoints');

  expect(await chat.send('go')).toMatchObject({ outcome: 'done' });
  expect(machine.read('f')).toBe('good\n');
  expect(chat.notices).toContainEqual(expect.stringContaining('Cannot use the checkpoints in'));
  expect(receipts()[0]?.uncovered).toHaveLength(1);
});
