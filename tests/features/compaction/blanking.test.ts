import type { MessageCreateParams } from '@anthropic-ai/sdk/resources/messages';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { PromptCache } from '../../../bench/long-chat/prompt-cache.ts';
import { read, resultsSent, shell, write } from '../../support/calls.ts';
import type { RecordedRequest, Reply } from '../../support/model-server/index.ts';
import { smallWindow } from './small-window.ts';

const BLANK = 'This output was removed';
const MINUTE_MS = 60_000;
/** Each takes about 3,000 tokens to read. */
const bigFile = (index: number) =>
  Array.from({ length: 100 }, (_, line) => `big-${index}-${line} ${'word '.repeat(20)}\n`).join('');
const FILES = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`big${index}`, bigFile(index)]));

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: new Date(2031, 4, 17, 6) }));
afterEach(() => vi.useRealTimers());

const pause = (minutes: number) => vi.setSystemTime(Date.now() + minutes * MINUTE_MS);
const reads = (count: number) => Array.from({ length: count }, (_, index) => read(`big${index}`));
const blanksIn = (request?: RecordedRequest) => (request?.raw.split(BLANK).length ?? 1) - 1;

/** A window that never fills, on a server that bills a cache and refuses thinking after an edited prefix. */
async function billedChat(setting: Partial<Parameters<typeof smallWindow>[0]> = {}) {
  const cache = new PromptCache();
  const calls: NonNullable<Reply['calls']> = [];
  const bills: ReturnType<PromptCache['bill']>[] = [];
  const stage = await smallWindow({
    window: 1_000_000,
    model: 'claude-sonnet-5-5',
    files: FILES,
    reply(step, { body }) {
      const bill = cache.bill(body as unknown as MessageCreateParams, Date.now());

      bills.push(bill);

      return {
        reasoning: `thought-${step}.`,
        text: 'So.',
        calls: calls.splice(0, 1),
        usage: { ...bill, output: 50 },
      };
    },
    ...setting,
  });

  async function turn(...steps: typeof calls) {
    calls.push(...steps);
    expect(await stage.chat.send('Go on.')).toMatchObject({ outcome: 'done' });
  }

  return { ...stage, bills, turn };
}

test('a long chat is blanked in batches, each of which keeps the cache and the thinking before it', async () => {
  const { server, bills, turn, compactions, open, last, chat } = await billedChat();

  await turn(...reads(80));

  const { requests } = server;
  const batches = [...requests.keys()].filter((at) => blanksIn(requests[at]) > blanksIn(requests[at - 1]));

  expect(server.refusals).toEqual([]);
  expect(batches.length).toBeGreaterThan(1);
  expect(batches.length).toBeLessThan(8);
  expect(compactions()).toHaveLength(batches.length);
  expect(new Set(requests.map(({ system }) => system)).size).toBe(1);

  for (const [at, request] of requests.entries()) {
    const whole = request.messages.filter(({ role, text }) => role === 'tool' && !text.includes(BLANK));

    if (blanksIn(request) > 0) {
      expect(whole.map(({ text }) => text).join('').length / 4).toBeGreaterThanOrEqual(20_000);
    }

    if (batches.includes(at)) {
      // What was thought after the first new blank is bound to the old text.
      expect(request.raw).not.toContain(`thought-${at - 1}.`);
      expect(bills[at]?.cacheRead === 0).toBe(at === batches[0]);
    } else if (at > 0) {
      expect(request.raw).toContain(`thought-${at - 1}.`);
      expect(bills[at]?.cacheWrite).toBeLessThan(4000);
    }
  }

  const blanked = blanksIn(last());

  await chat.client.close();
  await (await open(true)).send('Again.');

  expect(server.refusals).toEqual([]);
  expect(blanksIn(last())).toBeGreaterThanOrEqual(blanked);
  expect(bills.at(-1)?.cacheRead).toBeGreaterThan(0);
}, 60_000);

test.each([
  ['a warm cache is left alone', {}, 4, false],
  ['an expired one is blanked at once', {}, 6, true],
  ['one kept for an hour is still warm', { useExtendedCache: true }, 30, false],
  ['autoCompact turns it off', { autoCompact: false }, 6, false],
  ['so does a rule against reading back', { permissions: { deny: ['tool:search_history'] } }, 6, false],
])('%s', async (_, config, minutes, isBlanked) => {
  const { turn, last, server } = await billedChat({ config });

  await turn(...reads(11));
  pause(minutes);
  await turn();

  expect(blanksIn(last()) > 0).toBe(isBlanked);
  expect(server.refusals).toEqual([]);
});

test('search_history brings an output back, and /clean undo all of them, for good', async () => {
  const { turn, last, server, chat } = await billedChat();

  await turn(...reads(11));
  pause(6);
  await turn();

  const [, id] = /id "(.*?)"/.exec(resultsSent(server)[0] ?? '') ?? [];

  await turn({ name: 'search_history', args: { id } });

  expect(resultsSent(server).at(-1)).toContain('big-0-99');

  await chat.command('/clean undo');
  pause(6);
  await turn();

  expect(blanksIn(last())).toBe(0);
  expect(server.refusals).toEqual([]);
});

test.each([read('big79'), shell('cat big79')])(
  'a file whose text was blanked must be read again before it is replaced: $name',
  async (look) => {
    const { turn, server, machine } = await billedChat();

    await turn(look, ...reads(10));
    pause(6);
    await turn(write('big79', 'new\n'));

    expect(resultsSent(server).at(-1)).toContain('its text has since left the conversation');
    expect(machine.read('big79')).toBe(bigFile(79));

    await turn(read('big79'), write('big79', 'new\n'));

    expect(machine.read('big79')).toBe('new\n');
  },
);

test('a rewind to before a batch leaves no thinking that the provider refuses', async () => {
  const picks = ['2', 'conversation'];
  const { turn, last, server, chat } = await billedChat({ answer: () => picks.shift() });

  await turn(...reads(11));
  await turn();
  pause(6);
  await turn();
  expect(blanksIn(last())).toBeGreaterThan(0);
  await chat.command('/rewind');
  await turn();

  expect(server.refusals).toEqual([]);
  expect(last()?.messages.filter(({ text }) => text.includes('Go on.'))).toHaveLength(2);
});
