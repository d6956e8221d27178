/** Background chats: attaching to a long one, the memory of an idle one, and many at once. */
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { endProcess } from '../src/platform/detached.ts';
import { findDirectories } from '../src/platform/environment.ts';
import { listOpenChats } from '../src/platform/open-chats.ts';
import type { OpenChat } from '../src/protocol/open-chats.ts';
import { serverFlags, shell, write } from '../tests/support/calls.ts';
import { type RecordedRequest, type Script, startModelServer } from '../tests/support/model-server/index.ts';
import type { Reply } from '../tests/support/model-server/script.ts';
import { LONG_CHAT_TURNS, logBody, saveChat } from './chats.ts';
import {
  type Figure,
  inNewHome,
  median,
  nodeLaunch,
  PROGRAM,
  ratioFigure,
  runNode,
  timeOf,
} from './harness.ts';
import { inTerminal } from './terminal.ts';

const ROUNDS = 7;
const ATTACH_GOAL = 10;
const MAX_IDLE_MB = 60;
/** V8 gives memory back some seconds after the last work. */
const SETTLING_MS = 30_000;
const CHATS_AT_ONCE = 50;
const PATIENCE_MS = 600_000;
const POLL_MS = 200;

interface Site {
  home: string;
  /** Resolves to the chat's id. */
  start(prompt: string, flags?: string[], cwd?: string): Promise<string>;
  /** Resolves once this many chats are open, and all are idle. */
  idle(count: number): Promise<OpenChat[]>;
}

async function withSite<Result>(script: Script, use: (site: Site) => Promise<Result>): Promise<Result> {
  const server = await startModelServer(script);

  return inNewHome(async (home, project) => {
    const list = (): OpenChat[] => listOpenChats(findDirectories({ env: {}, cwd: home, home }));

    async function start(prompt: string, flags: string[] = [], cwd = project): Promise<string> {
      const args = [PROGRAM, 'run', '--background', '--prompt', prompt, ...serverFlags(server), ...flags];

      return JSON.parse((await runNode(args, home, cwd)).stdout).data.session_id;
    }

    async function idle(count: number): Promise<OpenChat[]> {
      for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
        const chats = list();

        if (chats.length === count && chats.every(({ state }) => state === 'idle')) {
          return chats;
        }
      }

      throw new Error(`Of ${count} chats, ${list().length} are open, and not all are idle.`);
    }

    return use({ home, start, idle }).finally(() =>
      Promise.all(list().map(({ pid, birth }) => endProcess(pid, birth))),
    );
  }).finally(() => server.close());
}

function measureAttach(): Promise<Figure> {
  return withSite([{ text: 'The-last-word' }], async ({ home, start, idle }) => {
    const directory = join(home, '.config', 'banana-code', 'chats');
    const floors: number[] = [];
    const times: number[] = [];

    mkdirSync(directory, { recursive: true });

    const saved = saveChat(directory, logBody(join(home, 'project'), LONG_CHAT_TURNS));
    const id = await start('One more thing.', ['--resume', saved]);

    await idle(1);

    for (let round = 0; round < ROUNDS; round += 1) {
      floors.push(await timeOf(() => runNode(['-e', '0'])));
      times.push(
        await inTerminal(
          nodeLaunch([PROGRAM, 'attach', id], home),
          async (terminal) => (await terminal.drawn('The-last-word')) - terminal.startedAt,
        ),
      );
    }

    return ratioFigure(
      'Start to the last message of an attached 5,000-message chat',
      median(times),
      ['`node -e 0`', median(floors)],
      ATTACH_GOAL,
    );
  });
}

function residentMegabytes(pid: number): number {
  return (Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1_000_000;
}

function measureIdleMemory(): Promise<Figure> {
  const script = [{ calls: [write('a.txt', 'a\n'), shell('cat a.txt')] }, { text: 'Done.' }];

  return withSite(script, async ({ home, start, idle }) => {
    await start('Write a file and show it.');

    const [{ pid } = { pid: 0 }] = await idle(1);

    return inTerminal(nodeLaunch(['-e', 'setInterval(() => {}, 1e6)'], home), async (floor) => {
      await sleep(SETTLING_MS);

      const megabytes = residentMegabytes(pid);

      return {
        name: 'Memory of an idle background chat, after a write and a command',
        measured: `${megabytes.toFixed(1)} MB`,
        floor: `Idle Node: ${residentMegabytes(floor.pid).toFixed(1)} MB`,
        goal: `≤ ${MAX_IDLE_MB} MB`,
        met: megabytes <= MAX_IDLE_MB,
      };
    });
  });
}

/** Has each of the user's messages appended to a file, once. A chat's messages all bear its number. */
function echoIntoFile({ messages }: RecordedRequest): Reply {
  const said = messages.filter(({ role, text }) => role === 'user' && text.startsWith('word-'));
  const next = said[messages.filter(({ role }) => role === 'tool').length];

  return next ? { calls: [shell(`echo ${next.text} >> words`)] } : { text: 'Done.' };
}

function measureMany(): Promise<Figure> {
  return withSite(echoIntoFile, async ({ home, start, idle }) => {
    const chats = Array.from({ length: CHATS_AT_ONCE }, (_, number) => ({
      folder: join(home, `project-${number}`),
      words: ['first', 'second', 'third'].map((word) => `word-${number}-${word}`),
    }));
    let ids: string[] = [];

    const elapsedMs = await timeOf(async () => {
      ids = await Promise.all(
        chats.map(async ({ folder, words: [first = '', ...rest] }) => {
          mkdirSync(folder);

          const id = await start(first, [], folder);

          for (const word of rest) {
            await runNode([PROGRAM, 'send', id, word], home);
          }

          return id;
        }),
      );
      await idle(CHATS_AT_ONCE);
    });
    const listed = await idle(CHATS_AT_ONCE);
    const whole = chats.filter(({ folder, words }, number) => {
      const log = readFileSync(join(home, '.config', 'banana-code', 'chats', `${ids[number]}.jsonl`), 'utf8');

      return (
        readFileSync(join(folder, 'words'), 'utf8') === `${words.join('\n')}\n` &&
        log.match(/word-\d+-[a-z]+/g)?.every((word) => words.includes(word)) &&
        listed.some(({ id, workspace }) => id === ids[number] && workspace === folder)
      );
    });

    return {
      name: `${CHATS_AT_ONCE} background chats at once, three messages each: nothing lost, doubled or crossed`,
      measured: `${whole.length} of ${CHATS_AT_ONCE}, in ${(elapsedMs / 1000).toFixed(0)} s`,
      floor: '',
      goal: 'All',
      met: whole.length === CHATS_AT_ONCE,
    };
  });
}

export const BACKGROUND_BENCHES: Record<string, () => Promise<Figure[]>> = {
  attach: async () => [await measureAttach()],
  'background-memory': async () => [await measureIdleMemory()],
  'background-many': async () => [await measureMany()],
};
