import { expect, test } from 'vitest';
import { receiptLines } from '../../../src/frontends/receipt-text.ts';
import { patch, shell } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

const TESTS = "test('adds', () => {\n  expect(sum(1, 2)).toBe(3);\n});\n";

async function setUp(replies: Reply[]) {
  const machine = createMachine({ 'a.test.js': TESTS, 'test_b.py': 'def test_b():\n    assert b()\n' });
  const chat = await openChat(machine, await modelServer([...replies, { text: 'Done.' }]), { yolo: true });

  async function send() {
    await chat.send('go');

    return chat.events.flatMap((event) => (event.type === 'receipt' ? event.receipt : []))[0];
  }

  return { machine, send };
}

test('the receipt flags what tools and commands weakened', async () => {
  const { send } = await setUp([
    { calls: [patch('a.test.js', 'test(', 'test.skip('), shell('rm test_b.py')] },
  ]);
  const receipt = await send();

  expect(receipt?.weakened).toEqual([
    { path: 'a.test.js', line: 1, reason: 'skipped "adds"' },
    { path: 'test_b.py', reason: 'deleted the test "test_b"' },
  ]);
  expect(receipt && receiptLines(receipt).slice(-2)).toEqual([
    { tone: 'doubtful', text: '! weakened a.test.js:1: skipped "adds"' },
    { tone: 'doubtful', text: '! weakened test_b.py: deleted the test "test_b"' },
  ]);
});

test('a move, and a skip that the turn took back, are not flagged', async () => {
  const { send } = await setUp([
    { calls: [patch('a.test.js', 'test(', 'test.skip('), patch('a.test.js', 'test.skip(', 'it(')] },
    { calls: [shell('mv test_b.py test_c.py')] },
  ]);
  const receipt = await send();

  expect(receipt?.files).toHaveLength(3);
  expect(receipt?.weakened).toBeUndefined();
});

test("what the user weakens between two of the turn's edits is not the turn's", async () => {
  const machine = createMachine({ 'a.test.js': TESTS });
  const replies = [
    { calls: [patch('a.test.js', 'adds', 'sums')] },
    { calls: [patch('a.test.js', 'sums', 'totals')] },
  ];
  const server = await modelServer(async () => {
    if (replies.length === 1) {
      machine.write({ 'a.test.js': machine.read('a.test.js').replace('test(', 'test.skip(') });
    }

    return replies.shift() ?? { text: 'Done.' };
  });
  const chat = await openChat(machine, server, { yolo: true });

  await chat.send('go');

  const receipts = chat.events.flatMap((event) => (event.type === 'receipt' ? event.receipt : []));

  expect(machine.read('a.test.js')).toContain("test.skip('totals'");
  expect(receipts.map(({ weakened }) => weakened)).toEqual([undefined]);
});
