import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConversationView } from '../src/frontends/tui/conversation/conversation.ts';
import { Theme } from '../src/frontends/tui/display/theme.ts';
import { Transcript } from '../src/frontends/tui/display/transcript.ts';
import { NO_CHAT } from '../src/protocol/chat-state.ts';
import { serverFlags } from '../tests/support/calls.ts';
import { startModelServer } from '../tests/support/model-server/index.ts';
import { type Figure, inNewHome, median, nodeLaunch, PROGRAM, ratioFigure } from './harness.ts';
import { COLUMNS, Terminal, timeFirstKey } from './terminal.ts';

const ROUNDS = 21;

/** V8 tidies its heap after a start, 8 seconds later or a small multiple of that. */
const SETTLE_MS = 30_000;
const IDLE_MS = 10_000;
const MAX_IDLE_MB = 75;
/** Answering the probe and a tick of the clock take a few milliseconds. */
const MAX_IDLE_CPU_PERCENT = 0.1;

const PROBE = `process.on('SIGUSR2', () => {
  const { user, system } = process.cpuUsage();
  const fs = require('node:fs');
  fs.writeFileSync(__filename + '.part', JSON.stringify({ cpuMs: (user + system) / 1000, bytes: process.memoryUsage.rss() }));
  fs.renameSync(__filename + '.part', __filename + '.json');
});`;

const SECTION = [
  '## A heading',
  'A paragraph with **bold** words, `code` and 한글, which runs on for long enough to wrap in the window. '.repeat(
    3,
  ),
  '- an item\n- another item',
  '```ts\nconst sorted = [...numbers].sort((a, b) => a - b);\n```\n\n',
].join('\n\n');
const DELTAS = SECTION.match(/.{1,4}/gs) ?? [];
const EARLIER_MESSAGES = 5000;
const EARLIER_SECTIONS = 500;

async function measureFirstKey(args: string[], home: string): Promise<Figure> {
  const floors: number[] = [];
  const starts: number[] = [];

  for (let round = 0; round < ROUNDS; round += 1) {
    const floor = await Terminal.start(nodeLaunch(['-e', '0'], home));

    floors.push((await floor.ended) - floor.startedAt);
    starts.push(await timeFirstKey(nodeLaunch(args, home)));
  }

  return ratioFigure('Start to first keystroke drawn', median(starts), ['`node -e 0`', median(floors)], 2.5);
}

async function idleUse(
  terminal: Terminal,
  probe: string,
): Promise<{ megabytes: number; cpuPercent: number }> {
  const report = `${probe}.json`;

  async function sampleAfter(milliseconds: number): Promise<{ cpuMs: number; bytes: number }> {
    await sleep(milliseconds);
    rmSync(report, { force: true });
    process.kill(terminal.pid, 'SIGUSR2');

    while (!existsSync(report)) {
      await sleep(20);
    }

    return JSON.parse(readFileSync(report, 'utf8'));
  }

  const first = await sampleAfter(SETTLE_MS);
  const last = await sampleAfter(IDLE_MS);

  await terminal.stop();

  return { megabytes: last.bytes / 1_000_000, cpuPercent: (100 * (last.cpuMs - first.cpuMs)) / IDLE_MS };
}

async function measureIdle(args: string[], home: string): Promise<Figure[]> {
  const [probe, floorProbe] = [join(home, 'chat.cjs'), join(home, 'floor.cjs')];

  writeFileSync(probe, PROBE);
  writeFileSync(floorProbe, PROBE);

  const idleNode = await Terminal.start(
    nodeLaunch(['--require', floorProbe, '-e', 'process.stdin.resume()'], home),
  );
  const terminal = await Terminal.start(nodeLaunch(['--require', probe, ...args], home));

  await terminal.drawn('MODE');

  const [chat, floor] = await Promise.all([idleUse(terminal, probe), idleUse(idleNode, floorProbe)]);

  return [
    {
      name: 'Memory of an idle chat',
      measured: `${chat.megabytes.toFixed(0)} MB`,
      floor: `idle Node: ${floor.megabytes.toFixed(0)} MB`,
      goal: `≤ ${MAX_IDLE_MB} MB`,
      met: chat.megabytes <= MAX_IDLE_MB,
    },
    {
      name: 'CPU of an idle chat',
      measured: `${chat.cpuPercent.toFixed(2)}%`,
      floor: `idle Node: ${floor.cpuPercent.toFixed(2)}%`,
      goal: `≤ ${MAX_IDLE_CPU_PERCENT}%`,
      met: chat.cpuPercent <= MAX_IDLE_CPU_PERCENT,
    },
  ];
}

function startReply(earlierMessages: number): ConversationView {
  const transcript = new Transcript({ width: COLUMNS, print: () => {} }, new Theme({}));
  const conversation = new ConversationView(transcript, () => {});

  conversation.replay(
    Array.from({ length: earlierMessages }, (_, index) => ({
      role: 'user',
      content: [{ type: 'text', text: `Message ${index}` }],
    })),
  );
  conversation.handle({ type: 'turn_start' }, NO_CHAT, false);

  return conversation;
}

/** CPU milliseconds for 1,000 deltas, laying out a frame after each. The program itself draws fewer. */
function deltaCost(conversation: ConversationView): number {
  const before = process.cpuUsage();

  for (const text of DELTAS) {
    conversation.handle({ type: 'text_delta', text }, NO_CHAT, false);
    conversation.render(COLUMNS);
  }

  const { user, system } = process.cpuUsage(before);

  return (user + system) / DELTAS.length;
}

function measureDeltas(): Figure {
  const long = startReply(EARLIER_MESSAGES);

  long.handle({ type: 'text_delta', text: SECTION.repeat(EARLIER_SECTIONS) }, false);

  const rounds = Array.from({ length: 4 * ROUNDS }, () => ({
    early: deltaCost(startReply(0)),
    late: deltaCost(long),
  }));

  return ratioFigure(
    'Laying out 1,000 deltas, 200 KB into a reply after 5,000 messages',
    median(rounds.map(({ late }) => late)),
    ['at the start of a new chat', median(rounds.map(({ early }) => early))],
    1.2,
  );
}

export async function measureScreen(): Promise<Figure[]> {
  const server = await startModelServer([]);
  const args = [PROGRAM, ...serverFlags(server)];

  return inNewHome(async (home) => [
    await measureFirstKey(args, home),
    ...(await measureIdle(args, home)),
    measureDeltas(),
  ]).finally(() => server.close());
}
