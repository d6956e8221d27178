import { expect, test } from 'vitest';
import { parseLines, serverFlags, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

/** 4,000 bytes, taken for 1,000 tokens, which cost $10 here. */
const TEN_DOLLARS = Array.from({ length: 1000 }, (_, index) => `${index}`.padEnd(4)).join('');
const NO_USAGE = { input: 0, output: 0 };

function pricedMachine(price = { input: 0, output: 10_000 }) {
  const machine = createMachine();

  machine.configure({ models: { 'llm-server/scripted': { price } } });

  return machine;
}

const costOf = async (chat) => (await chat.command('/context')).text.split('\n').at(-1);

test.each([
  ['break off', { text: TEN_DOLLARS, cut: 'before_finish' }],
  ['end in an error', { text: TEN_DOLLARS, failMidStream: true }],
  ['are cut at the limit and come without usage', { text: TEN_DOLLARS, stop: 'length', usage: NO_USAGE }],
  ['are hung up on', { text: 'Once more. '.repeat(3000) }],
])('replies that %s count toward the cap', async (_, reply) => {
  const server = await modelServer(() => reply);
  const { code, stdout } = await pricedMachine().run([
    'run',
    '--prompt',
    'go',
    '--max-cost',
    '1',
    ...serverFlags(server),
  ]);

  expect([code, server.requests.length]).toEqual([2, 1]);
  expect(parseLines(stdout).at(-1).data.error).toMatch(/has cost \$[\d.]+ \(estimated\)/);
});

test('an interrupted reply is estimated, and is still marked so after a resume and in banana usage', async () => {
  const machine = pricedMachine();
  const server = await modelServer([{ text: TEN_DOLLARS, stall: 'mid_stream' }]);
  const chat = await openChat(machine, server);
  const turn = chat.send('go');

  await expect
    .poll(() => chat.events.map(({ type, text }) => (type === 'text_delta' ? text : '')).join(''))
    .toBe(TEN_DOLLARS);
  chat.client.interrupt(chat.id);
  await turn;
  await chat.client.close();

  expect(await costOf(await openChat(machine, server, { resume: chat.id }))).toBe(
    'Cost: $10.0000 (estimated).',
  );
  expect((await machine.run(['usage'])).stdout).toMatch(/scripted .* 1,000 .*\$10\.0000 \(estimated\)/);
});

test("the prompt of a reply without usage is estimated too, but never passed off as the provider's count", async () => {
  const server = await modelServer([{ text: 'Hi.', usage: NO_USAGE }]);
  const chat = await openChat(pricedMachine({ input: 1000, output: 0 }), server);

  await chat.send(TEN_DOLLARS);

  const { spending } = chat.events.findLast(({ type }) => type === 'usage');

  expect(spending.usage.input).toBeCloseTo(server.requests[0].raw.length / 4, -3);
  expect(spending.cost).toBeCloseTo(spending.usage.input / 1000);
  expect((await chat.command('/context')).text).not.toContain("provider's last count");
});

test('the receipt marks an estimate only in the turn that had one', async () => {
  const machine = pricedMachine();
  const server = await modelServer([
    { calls: [write('a.txt', 'a')], usage: NO_USAGE },
    { text: 'Done.' },
    { calls: [write('b.txt', 'b')] },
    { text: 'Done.' },
  ]);
  const first = await machine.run(['-p', 'go', '--yolo', ...serverFlags(server)]);
  const second = await machine.run(['-p', 'more', '--yolo', '--resume', ...serverFlags(server)]);

  expect(first.stderr).toMatch(/cost \$[\d.]+ \(estimated\)/);
  expect(second.stderr).toMatch(/cost \$0\.1000\n/);
});

test('a request that was refused outright costs nothing', async () => {
  const server = await modelServer([
    { fail: { status: 429, headers: { 'retry-after': '0' } } },
    { text: 'Hi.' },
  ]);
  const chat = await openChat(pricedMachine(), server);

  await chat.send('go');

  expect(await costOf(chat)).toBe('Cost: $0.0500.');
});
