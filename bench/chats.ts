/** The built program in a terminal, over a home with many saved chats and one long one. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeEntry } from '../src/agent/log/log-file.ts';
import { LOG_VERSION, type LogEntry } from '../src/protocol/log.ts';
import { serverFlags } from '../tests/support/calls.ts';
import { startModelServer } from '../tests/support/model-server/index.ts';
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
const GOAL = 10;
const CHATS = 5000;
/** A turn is four messages. With its prefix, a chat of this many takes about 25 KB. */
const TURNS_PER_CHAT = 4;
export const LONG_CHAT_TURNS = 1250;

const ORIGIN = { provider: 'llm-server', model: 'scripted' };
const FILE = 'export const answer = compute(40, 2); // A line of a file that was read.\n'.repeat(20);
const REPLY = 'A sentence of the reply, with `code` and **bold** words in it. '.repeat(5);

const BARE_READS = `
  const fs = require('node:fs');
  const buffer = Buffer.alloc(1 << 23);
  const start = performance.now();
  for (const name of fs.readdirSync('.').filter((name) => name.endsWith('.jsonl'))) {
    fs.statSync(name);
    const file = fs.openSync(name);
    fs.readSync(file, buffer);
    fs.closeSync(file);
  }
  console.log(performance.now() - start);`;

function turnEntries(turn: number): LogEntry[] {
  const callId = `call_${turn}`;
  const call = {
    type: 'tool_call' as const,
    id: callId,
    name: 'read_file',
    arguments: '{"filepath":"a.ts"}',
  };
  const text = (words: string) => [{ type: 'text' as const, text: words }];
  const display = { title: 'Read File', subject: 'a.ts' };
  const usage: LogEntry = {
    type: 'usage',
    at: new Date().toISOString(),
    purpose: 'chat',
    ...ORIGIN,
    usage: { input: 100, cacheRead: 0, cacheWrite: 0, output: 50 },
    cost: 0,
    savings: 0,
  };

  return [
    { type: 'message', message: { role: 'user', content: text(`Please look at part ${turn} of the work.`) } },
    usage,
    { type: 'message', message: { role: 'assistant', content: [call], origin: ORIGIN, stop: 'end' } },
    {
      type: 'message',
      message: { role: 'tool', callId, name: call.name, content: text(FILE), isError: false, display },
    },
    usage,
    {
      type: 'message',
      message: {
        role: 'assistant',
        content: text(`${REPLY}\n\nEnd-of-${turn}`),
        origin: ORIGIN,
        stop: 'end',
      },
    },
  ];
}

export function logBody(workspace: string, turns: number): string {
  const entries: LogEntry[] = [
    { type: 'settings', settings: { ...ORIGIN, mode: 'agent', workspace } },
    { type: 'prefix', reason: 'start', system: 'The system prompt and tools. '.repeat(450), tools: [] },
    ...Array.from({ length: turns }, (_, index) => turnEntries(index + 1)).flat(),
    { type: 'title', title: 'A saved piece of work' },
  ];

  return entries.map((entry) => encodeEntry(entry)).join('');
}

export function saveChat(directory: string, body: string): string {
  const id = randomUUID();

  writeFileSync(
    join(directory, `${id}.jsonl`),
    encodeEntry({ type: 'header', version: LOG_VERSION, id }) + body,
  );

  return id;
}

/** Milliseconds until `goal` is drawn: from the start, or from `command`, which is typed once the chat is open. */
function timeUntil(goal: string, args: string[], home: string, command?: string): Promise<number> {
  return inTerminal(nodeLaunch([PROGRAM, ...args], home), async (terminal) => {
    let { startedAt } = terminal;

    if (command) {
      startedAt = await terminal.drawn('MODE');
      terminal.write(`${command}\r`);
    }

    return (await terminal.drawn(goal)) - startedAt;
  });
}

/** The two sides take turns, so that a busy machine slows both. */
async function againstBareNode(name: string, measure: () => Promise<number>, goal?: number): Promise<Figure> {
  const floors: number[] = [];
  const times: number[] = [];

  for (let round = 0; round < ROUNDS; round += 1) {
    floors.push(await timeOf(() => runNode(['-e', '0'])));
    times.push(await measure());
  }

  return ratioFigure(name, median(times), ['`node -e 0`', median(floors)], goal);
}

export async function measureChats(): Promise<Figure[]> {
  const server = await startModelServer([]);
  const flags = serverFlags(server);

  return inNewHome(async (home, project) => {
    const directory = join(home, '.config/banana-code/chats');
    const list = (): Promise<number> => timeUntil('A saved piece of work', flags, home, '/chats');

    mkdirSync(directory, { recursive: true });

    const body = logBody(project, TURNS_PER_CHAT);
    const longChat = saveChat(directory, logBody(project, LONG_CHAT_TURNS));

    for (let count = 1; count < CHATS; count += 1) {
      saveChat(directory, body);
    }

    return [
      await againstBareNode(
        '`/chats` over 5,000 chats of 25 KB, with no index yet',
        () => {
          rmSync(join(directory, '.index'), { force: true });

          return list();
        },
        GOAL,
      ),
      await againstBareNode('A script that only reads those files', async () =>
        Number((await runNode(['-e', BARE_READS], home, directory)).stdout),
      ),
      await againstBareNode('`/chats` over 5,000 chats', list, GOAL),
      await againstBareNode(
        'Start to the last message of a resumed 5,000-message chat',
        () => timeUntil(`End-of-${LONG_CHAT_TURNS}`, [...flags, '--resume', longChat], home),
        GOAL,
      ),
    ];
  }).finally(() => server.close());
}
