/** The built relay under 1,000 pairs, each a real link and a real phone client in this process. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import { RelayLink } from '../src/features/phone/link.ts';
import { savePairing } from '../src/features/phone/saved-pairing.ts';
import { sayInEnglish } from '../src/i18n/language.ts';
import { NO_CHAT } from '../src/protocol/chat-state.ts';
import type { EngineEvent } from '../src/protocol/events.ts';
import { claimCode, offerCode, type Pairing } from '../src/remote/pairing.ts';
import { PhoneLink } from '../src/remote/phone/link.ts';
import { type Figure, median } from './harness.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PAIRS = 1_000;
const PAIRED_AT_ONCE = 20;
const REPLIES = 10;
const REPLY = 'A line of a reply, as long as most are. '.repeat(25);
/** Before each reply, its text streams in this many batches, a tenth of a second apart. */
const STREAMED = 5;
const BATCH_MS = 100;
const ROUNDS = 201;
const PATIENCE_MS = 60_000;
const MAX_PEAK_MB = 300;

const REPORT_PEAK =
  'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

const ECHO_SERVER = `
const server = new (require('ws').WebSocketServer)({ host: '127.0.0.1', port: 0 });
server.on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
server.on('listening', () => console.log('http://127.0.0.1:' + server.address().port));`;

/** Nothing is stored, since no phone here restarts. */
const NO_STORAGE = {
  get: async () => undefined,
  set: async () => {},
  delete: async () => {},
  keys: async () => [],
};

interface Server {
  url: string;
  /** Ends it, and resolves to its peak memory. */
  stop(): Promise<number>;
}

async function startServer(args: string[], home: string): Promise<Server> {
  const child = spawn(process.execPath, ['--import', REPORT_PEAK, ...args], {
    cwd: ROOT,
    env: { HOME: home },
  });
  const stderr = text(child.stderr);
  const line = await Promise.race([once(child.stdout, 'data'), stderr]);
  const [url] = /http:\S+/.exec(`${line}`) ?? [];

  if (!url) {
    throw new Error(`The server did not start: ${line}`);
  }

  async function stop(): Promise<number> {
    child.kill();

    return (Number(/peak (\d+)/.exec(await stderr)?.[1]) * 1024) / 1_000_000;
  }

  return { url: `${url}/`, stop };
}

/** Each pair comes from an address of its own, as through a proxy, or the limit on tries would stop it. */
function pair(url: string, index: number): Promise<Pairing> {
  const socketOptions = { extraHeaders: { 'x-forwarded-for': `198.18.${index >> 8}.${index & 255}` } };
  const options = { name: 'Bench', socketOptions, confirm: async () => true, onCheckNumber: () => {} };

  return new Promise((resolve, reject) => {
    offerCode(url, { ...options, onCode: (code) => claimCode(url, code, options).catch(reject) }).then(
      resolve,
      reject,
    );
  });
}

/** The phone approves whatever it is asked, and counts the streamed batches that changed what it shows. */
async function connect(pairing: Pairing, home: string) {
  const directories = { config: join(home, pairing.id), data: home };
  const saved = { ...pairing, level: 'full' } as const;
  const setting = { directories, options: { host: { env: {}, cwd: home, home } }, say: sayInEnglish };
  const waiting = new Map<string, () => void>();
  const answered = new Set<string>();
  const seen = { streamed: 0, text: '' };
  const holder = () => {};
  const chatId = 'chat';
  let number = 1;
  let follows = 1;

  await savePairing(directories, saved);

  const link = RelayLink.join(setting, saved, holder, console.error);
  const phone = await PhoneLink.open(NO_STORAGE, pairing);
  const state = { ...NO_CHAT, isInTurn: true, status: { id: chatId, workspace: '~/bench' } };

  link.outbox.add({ type: 'snapshot', chatId, number, state, entries: [], canControl: true });
  link.add({ chatId, hear: async (message) => waiting.get(message.requestId)?.(), call: async () => null });

  phone.subscribe(({ requests, chats }) => {
    const text = chats[0]?.state.reply.text ?? '';

    seen.streamed += Number(text.length > seen.text.length);
    seen.text = text;

    for (const request of requests.filter(({ id }) => !answered.has(id))) {
      answered.add(request.id);
      phone.answer(request, 'approve').catch(console.error);
    }
  });

  /** As a chat's feed sends it. */
  function send(event: EngineEvent): void {
    number += 1;

    const batch = {
      type: 'events',
      chatId,
      number,
      follows,
      entries: [{ event: { ...event, chatId }, place: 1 }],
    } as const;

    if (event.type === 'text_delta') {
      link.outbox.pass({ ...batch, isLive: true });
    } else {
      follows = number;
      link.outbox.add(batch);
    }
  }

  /** Like a chat's feed, it waits while the relay is behind. */
  async function reply(): Promise<void> {
    for (let count = 0; count < STREAMED; count += 1) {
      send({ type: 'text_delta', text: REPLY.slice(0, REPLY.length / STREAMED) });
      await Promise.all([setTimeout(BATCH_MS), link.outbox.drain()]);
    }

    send({ type: 'message', message: { role: 'assistant', content: [{ type: 'text', text: REPLY }] } });
  }

  /** Resolves to the time until the answer is back. */
  async function ask(): Promise<number> {
    const id = crypto.randomUUID();
    const display = { title: 'Execute Command', subject: 'npm test' };
    const startedAt = performance.now();

    await new Promise<void>((resolve) => {
      waiting.set(id, resolve);
      send({
        type: 'question',
        question: { kind: 'approve', id, callId: id, toolName: 'execute_command', display, risk: 'low' },
      });
    });

    const elapsed = performance.now() - startedAt;

    send({ type: 'question_closed', questionId: id });
    await link.outbox.drain();

    return elapsed;
  }

  return { phone, seen, reply, ask, close: () => link.leave(holder).then(() => phone.close()) };
}

/** Gives up only when the count has stopped moving, so that a slow machine is not taken for a loss. */
async function untilCount(count: () => number, wanted: number): Promise<void> {
  let last = { count: count(), at: Date.now() };

  while (last.count < wanted && Date.now() - last.at < PATIENCE_MS) {
    await setTimeout(50);
    last = count() === last.count ? last : { count: count(), at: Date.now() };
  }
}

async function timeRoundTrips(ask: () => Promise<number>, echoUrl: string): Promise<[number, number]> {
  const socket = new WebSocket(echoUrl);
  const approvals: number[] = [];
  const echoes: number[] = [];

  await once(socket, 'open');

  for (let round = 0; round < ROUNDS; round += 1) {
    approvals.push(await ask());
    // Lets the phone take the closing, so that the echo has the process to itself.
    await setTimeout(10);

    const startedAt = performance.now();

    socket.send(REPLY.slice(0, 500));
    await once(socket, 'message');
    echoes.push(performance.now() - startedAt);
  }

  socket.terminate();

  return [median(approvals), median(echoes)];
}

export async function measureRelay(): Promise<Figure[]> {
  const home = mkdtempSync(join(tmpdir(), 'banana-bench-'));
  const relayArgs = ['dist/banana.js', 'relay', '--port', '0', '--behind-proxy'];
  const idleMb = await (await startServer(relayArgs, home)).stop();
  const relay = await startServer(relayArgs, home);
  const echo = await startServer(['-e', ECHO_SERVER], home);
  const pairs: Awaited<ReturnType<typeof connect>>[] = [];

  try {
    while (pairs.length < PAIRS) {
      const indexes = Array.from({ length: PAIRED_AT_ONCE }, (_, offset) => pairs.length + offset);

      pairs.push(
        ...(await Promise.all(
          indexes.map((index) => pair(relay.url, index).then((pairing) => connect(pairing, home))),
        )),
      );
    }

    await untilCount(
      () => pairs.filter(({ phone }) => phone.view.chats[0]?.presence === 'open').length,
      PAIRS,
    );

    const expected = PAIRS * (REPLIES * (STREAMED + 1) + 2);
    let answers = 0;

    void pairs.map(async ({ reply, ask }) => {
      for (let count = 0; count < REPLIES; count += 1) {
        await reply();
      }

      await ask();
      answers += 1;
    });

    // An answer proves that its request arrived too.
    const arrived = (): number =>
      pairs.reduce(
        (sum, { phone, seen }) => sum + phone.view.chats[0].entries.length + seen.streamed,
        2 * answers,
      );

    await untilCount(arrived, expected);

    const lost = expected - arrived();
    const lostBatches = pairs.reduce((sum, { seen }) => sum + REPLIES * STREAMED - seen.streamed, 0);
    const [approvalMs, echoMs] = await timeRoundTrips(pairs[0].ask, echo.url);
    const peakMb = await relay.stop();

    return [
      {
        name: `Peak memory of a relay with ${PAIRS.toLocaleString('en')} pairs, all streaming`,
        measured: `${peakMb.toFixed(0)} MB`,
        floor: `With none: ${idleMb.toFixed(0)} MB`,
        goal: `≤ ${MAX_PEAK_MB} MB`,
        met: peakMb <= MAX_PEAK_MB,
      },
      {
        name: 'Messages that it lost',
        measured: `${lost} of ${expected.toLocaleString('en')}`,
        floor: `Of those, streamed batches that a whole reply replaces: ${lostBatches}`,
        goal: 'None',
        met: lost === 0,
      },
      {
        name: 'Approval round trip through it, sealing included',
        measured: `${approvalMs.toFixed(1)} ms (${(approvalMs / echoMs).toFixed(1)}×)`,
        floor: `A bare WebSocket echo: ${echoMs.toFixed(2)} ms`,
        goal: '',
        met: true,
      },
    ];
  } finally {
    await Promise.all([relay.stop(), echo.stop(), ...pairs.map(({ close }) => close())]);
    rmSync(home, { recursive: true, force: true });
  }
}
