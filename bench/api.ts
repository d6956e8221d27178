/** Many clients of one `banana --api`, each in a turn of its own at the same time. */
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import type { Reply as Frame } from '../src/frontends/api/replies.ts';
import { read, serverFlags } from '../tests/support/calls.ts';
import { type Script, startModelServer } from '../tests/support/model-server/index.ts';
import type { Figure } from './harness.ts';

const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const CLIENTS = 200;
const STEPS = 10;
const MAX_PEAK_MB = 300;
const MAX_HEAP_GROWTH = 0.2;

/** Longer than the model server keeps an idle connection. */
const SETTLE_MS = 7000;

/**
 * Has the server collect its garbage and report its memory, on request. It takes the inspector's way, since
 * under `--expose-gc` V8 refuses the build's bytecode, and the heap is then not that of a real run.
 */
const PROBE = `data:text/javascript,
  import { Session } from 'node:inspector/promises';
  process.on('message', async () => {
    const session = new Session();
    session.connect();
    await session.post('HeapProfiler.collectGarbage');
    session.disconnect();
    process.send({ heap: process.memoryUsage().heapUsed, peak: process.resourceUsage().maxRSS * 1024 });
  });`;

/** Every text names its client and its step, so an event that is lost, moved or another's shows. */
const replyText = (client: number, step: number): string => `Client ${client} is at step ${step}.`;
const fileText = (client: number, step: number): string => `file-${client}-${step}-end`;

/** No client gets its first reply until all have asked, so the turns overlap however fast the machine is. */
function scriptFor(crowd: { size: number }): Script {
  let waiting: (() => void)[] = [];

  return async ({ messages }) => {
    const client = Number(messages.map(({ text }) => /^I am client (\d+)/.exec(text)?.[1]).find(Boolean));
    const step = messages.filter(({ role }) => role === 'tool').length + 1;

    if (step === 1) {
      await new Promise<void>((resolve) => {
        if (waiting.push(resolve) === crowd.size) {
          for (const release of waiting) {
            release();
          }

          waiting = [];
        }
      });
    }

    return { text: replyText(client, step), calls: step < STEPS ? [read(`${step}.txt`)] : [] };
  };
}

function expectedStory(client: number): string {
  const steps = Array.from({ length: STEPS }, (_, index) => index + 1).map(
    (step) => replyText(client, step) + (step < STEPS ? `<tool_start><${fileText(client, step)}>` : ''),
  );

  return `<auth_success><workspace_updated><session_started>${steps.join('')}<done>`;
}

function storyOf(frame: Frame): string {
  if (frame.type === 'tool_end') {
    return `<${/file-\d+-\d+-end/.exec(frame.result)?.[0]}>`;
  }

  if (frame.type === 'retry' || frame.type === 'warning') {
    console.error(`An API client was told: ${frame.message}`);
  }

  return frame.type === 'chunk' ? frame.content : `<${frame.type}>`;
}

function makeWorkspace(home: string, client: number): string {
  const path = join(home, `project-${client}`);

  mkdirSync(path, { recursive: true });

  for (let step = 1; step < STEPS; step += 1) {
    writeFileSync(
      join(path, `${step}.txt`),
      `${fileText(client, step)}\n${'// A line of code.\n'.repeat(50)}`,
    );
  }

  return path;
}

async function runClient(url: string, token: string, path: string, client: number) {
  const socket = new WebSocket(url);
  let story = '';

  await once(socket, 'open');
  socket.send(JSON.stringify({ type: 'auth', token }));
  socket.send(JSON.stringify({ type: 'set_workspace', path }));
  socket.send(JSON.stringify({ type: 'chat', text: `I am client ${client}.` }));

  await new Promise<void>((resolve, reject) => {
    socket.on('close', () => reject(new Error(`The socket of client ${client} closed after: ${story}`)));
    socket.on('message', (data) => {
      const frame: Frame = JSON.parse(data.toString());

      story += storyOf(frame);

      if (frame.type === 'done') {
        resolve();
      } else if (frame.type === 'error') {
        reject(new Error(frame.message));
      }
    });
  });

  return { socket, isExact: story === expectedStory(client) };
}

async function addressOf({ stdout }: ChildProcess): Promise<string> {
  for await (const line of stdout ? createInterface({ input: stdout }) : []) {
    const address = /served at http(\S+)/.exec(line)?.[1];

    if (address) {
      return `ws${address}`;
    }
  }

  throw new Error('The server did not start.');
}

function heapFigure(name: string, heap: number, [floorName, floor]: [string, number]): Figure {
  const growth = heap / floor - 1;

  return {
    name,
    measured: `${heap.toFixed(1)} MB (${growth < 0 ? '' : '+'}${(growth * 100).toFixed(0)}%)`,
    floor: `${floorName}: ${floor.toFixed(1)} MB`,
    goal: `≤ +${MAX_HEAP_GROWTH * 100}%`,
    met: growth <= MAX_HEAP_GROWTH,
  };
}

export async function measureApi(): Promise<Figure[]> {
  const home = mkdtempSync(join(tmpdir(), 'banana-bench-'));
  const config = join(home, '.config', 'banana-code');
  const crowd = { size: 0 };
  const model = await startModelServer(scriptFor(crowd));
  const server = fork(PROGRAM, ['--api', '0', ...serverFlags(model)], {
    cwd: makeWorkspace(home, CLIENTS),
    env: { PATH: process.env.PATH, HOME: home },
    execArgv: ['--import', PROBE],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });

  /** Runs the clients, lets them leave, and measures once their chats are closed. */
  async function wave(url: string, size: number) {
    const { token } = JSON.parse(readFileSync(join(config, 'token.json'), 'utf8'));
    const paths = Array.from({ length: size }, (_, client) => makeWorkspace(home, client));

    crowd.size = size;

    const clients = await Promise.all(paths.map((path, client) => runClient(url, token, path, client)));

    for (const { socket } of clients) {
      socket.close();
    }

    do {
      await sleep(SETTLE_MS);
    } while (readdirSync(join(config, 'chats', '.in-use')).length > 0);

    server.send('measure');

    const [{ heap, peak }] = await once(server, 'message');

    return { exact: clients.filter(({ isExact }) => isExact).length, heap: heap / 1e6, peak: peak / 1e6 };
  }

  try {
    const url = await addressOf(server);
    // Code loads on first use and stays, so idle is measured after one client has come and gone.
    const idle = await wave(url, 1);
    const { exact, heap, peak } = await wave(url, CLIENTS);
    // V8 keeps the code that it optimised for the first crowd, so only a second one tells a leak from that.
    const again = await wave(url, CLIENTS);

    return [
      {
        name: `API clients that get exactly their own events, of ${CLIENTS} in a ${STEPS}-step turn at once`,
        measured: `${exact}`,
        floor: '',
        goal: `${CLIENTS}`,
        met: exact === CLIENTS,
      },
      {
        name: "The server's peak memory meanwhile",
        measured: `${peak.toFixed(0)} MB`,
        floor: `one client: ${idle.peak.toFixed(0)} MB`,
        goal: `≤ ${MAX_PEAK_MB} MB`,
        met: peak <= MAX_PEAK_MB,
      },
      heapFigure('Its heap after they leave', heap, ['idle, after one client', idle.heap]),
      heapFigure(`Its heap after ${CLIENTS} more`, again.heap, [`after the first ${CLIENTS}`, heap]),
    ];
  } finally {
    server.kill('SIGKILL');
    await model.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}
