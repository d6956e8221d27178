import { readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { usageReport } from '../../../src/cli/reports/usage.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

const MINUTE_MS = 60_000;
const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * MINUTE_MS);

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => vi.useRealTimers());

async function distiller(
  answer: Reply = { text: '- Likes tabs.\nlikes TABS.\nKey: sk-abcdefghij0123456789abc\nUses fish.' },
) {
  const isScan = ({ system }: { system: string }) => system.includes('lasting facts');
  const server = await modelServer((request) => (isScan(request) ? answer : { text: 'Noted.' }));

  return { server, scans: () => server.requests.filter(isScan).map(({ messages }) => messages[0]?.text) };
}

async function setUp(answer?: Reply) {
  const machine = createMachine();
  const { server, scans } = await distiller(answer);
  const pathOf = (id: string) => join(machine.configDirectory, 'chats', `${id}.jsonl`);
  const age = (id: string, minutes: number) =>
    utimesSync(pathOf(id), minutesAgo(minutes), minutesAgo(minutes));

  machine.configure({ autoTitle: false, useUltraMemory: true, ultraMemoryEnabledAt: minutesAgo(60) });

  async function savedChat(text: string, minutes: number, resume?: string) {
    const chat = await openChat(machine, server, { resume });

    await chat.send(text);
    await chat.client.close();
    age(chat.id, minutes);

    return chat.id;
  }

  /** Lets rounds pass until this chat's log holds as many scans, and the round has let go of it. */
  function scanned(id: string, count = 1) {
    return expect
      .poll(() => {
        vi.advanceTimersByTime(MINUTE_MS);

        const isOld = statSync(pathOf(id)).mtimeMs < Date.now() - MINUTE_MS;

        return isOld && readFileSync(pathOf(id), 'utf8').split('"memory_scan"').length - 1;
      })
      .toBe(count);
  }

  return { machine, server, scans, pathOf, age, savedChat, scanned };
}

test('a quiet chat is distilled by its own provider, paid for in its log, and stays as old as it was', async () => {
  const { machine, scans, savedChat, scanned, pathOf } = await setUp();
  const id = await savedChat('I like tabs.', 10);
  const updated = statSync(pathOf(id)).mtimeMs;
  const other = await distiller();
  const chat = await openChat(machine, other.server);

  await scanned(id);

  expect(scans()).toEqual(['<user>\nI like tabs.\n</user>\n<assistant>\nNoted.\n</assistant>']);
  expect(other.server.requests).toEqual([]);
  expect((await chat.command('/memory list')).text).toMatch(/^\[\w+\] Likes tabs.\n\[\w+\] Uses fish.$/);
  expect(statSync(pathOf(id)).mtimeMs).toBeCloseTo(updated, 0);
  expect(JSON.parse(usageReport({ ...machine, cwd: machine.project }, true)).total.requests).toBe(2);
});

test('chats from before it was turned on, busy ones, and those open elsewhere are not read', async () => {
  const { machine, server, scans, savedChat, scanned, age } = await setUp({ text: 'NONE' });
  const elsewhere = await openChat(machine, server, { interactive: false });

  await elsewhere.send('open elsewhere');
  age(elsewhere.id, 10);
  await savedChat('too old', 90);
  await savedChat('too recent', 2);

  const first = await savedChat('due', 10);
  const second = await savedChat('due later', 2);
  const chat = await openChat(machine, server);

  await scanned(first);
  // A second round shows that the first is over.
  age(second, 10);
  await scanned(second);

  expect(scans()).toEqual([expect.stringContaining('due\n'), expect.stringContaining('due later')]);
  expect((await chat.command('/memory list')).text).toBe('Nothing is remembered yet.');
});

test('a chat is read again only after 15 minutes, and only its new messages', async () => {
  const { machine, server, scans, savedChat, scanned } = await setUp();
  const id = await savedChat('first words', 10);
  const watcher = await openChat(machine, server);

  await scanned(id);
  await watcher.client.close();
  await savedChat('later words', 10, id);

  const marker = await savedChat('marker', 10);

  await openChat(machine, server);
  await scanned(marker);
  expect(scans().join()).not.toContain('later words');

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 16 * MINUTE_MS);

  onTestFinished(() => clock.mockRestore());
  await scanned(id, 2);
  expect(scans().at(-1)).toBe('<user>\nlater words\n</user>\n<assistant>\nNoted.\n</assistant>');
});

test('the open chat is read too, and counts the cost', async () => {
  const { machine, server, age, scanned } = await setUp();
  const chat = await openChat(machine, server);

  await chat.send('I like tabs.');
  age(chat.id, 10);
  await scanned(chat.id);

  expect(chat.notices).toContain('UltraMemory saved: Likes tabs.');
  expect((await chat.client.status(chat.id)).spending.requests).toBe(2);
});

test('a failed request is reported, and marks nothing as read', async () => {
  const { machine, server, savedChat, pathOf } = await setUp({ fail: { status: 400, message: 'No.' } });
  const id = await savedChat('I like tabs.', 10);
  const chat = await openChat(machine, server);

  vi.advanceTimersByTime(MINUTE_MS);

  await expect
    .poll(() => chat.notices)
    .toContainEqual(expect.stringContaining('UltraMemory passed over a chat'));
  expect(readFileSync(pathOf(id), 'utf8')).not.toContain('memory_scan');
});

test('it keeps no timer while off, and notes the time when it is first found on', async () => {
  const machine = createMachine();
  const { server } = await distiller();
  const before = vi.getTimerCount();

  await openChat(machine, server);
  expect(vi.getTimerCount()).toBe(before);

  machine.configure({ useUltraMemory: true });

  const chat = await openChat(machine, server);
  const { ultraMemoryEnabledAt } = JSON.parse(
    readFileSync(join(machine.configDirectory, 'config.json'), 'utf8'),
  );

  expect(Date.parse(ultraMemoryEnabledAt)).toBeGreaterThan(minutesAgo(1).getTime());
  expect(vi.getTimerCount()).toBe(before + 1);

  await chat.client.close();
  expect(vi.getTimerCount()).toBe(before);
});
