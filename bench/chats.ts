/** The built program in a terminal, over a home with many saved chats and one long one. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { spawn } from '@lydell/node-pty';
import { encodeEntry } from '../src/agent/log-file.ts';
import { LOG_VERSION, type LogEntry } from '../src/protocol/log.ts';
import { startModelServer } from '../tests/support/model-server/index.ts';
import { type Figure, median, ratioFigure, runNode } from './harness.ts';

const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const ROUNDS = 7;
const GOAL = 10;
const CHATS = 5000;
/** A turn is four messages. With its prefix, a chat of this many takes about 25 KB. */
const TURNS_PER_CHAT = 4;
const LONG_CHAT_TURNS = 1250;

const ORIGIN = { provider: 'llm-server', model: 'scripted' };
const FILE = 'export const answer = compute(40, 2); // A line of a file that was read.\n'.repeat(20);
const REPLY = 'A sentence of the reply, with `code` and **bold** words in it. '.repeat(5);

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

function logBody(workspace: string, turns: number): string {
  const entries: LogEntry[] = [
    { type: 'settings', settings: { ...ORIGIN, mode: 'agent', workspace } },
    { type: 'prefix', reason: 'start', system: 'The system prompt and tools. '.repeat(450), tools: [] },
    ...Array.from({ length: turns }, (_, index) => turnEntries(index + 1)).flat(),
    { type: 'title', title: 'A saved piece of work' },
  ];

  return entries.map((entry) => encodeEntry(entry)).join('');
}

function saveChat(directory: string, body: string): string {
  const id = randomUUID();

  writeFileSync(
    join(directory, `${id}.jsonl`),
    encodeEntry({ type: 'header', version: LOG_VERSION, id }) + body,
  );

  return id;
}

/** Milliseconds until `goal` is drawn: from the start, or from `command`, which is typed once the chat is open. */
async function timeUntil(goal: string, args: string[], home: string, command?: string): Promise<number> {
  const env = { PATH: process.env.PATH, HOME: home, TERM: 'xterm-256color' };
  let startedAt = performance.now();
  const terminal = spawn(process.execPath, [PROGRAM, ...args], {
    cols: 100,
    rows: 30,
    cwd: join(home, 'project'),
    env,
  });
  let untyped = command;
  let elapsed: number | undefined;
  let output = '';

  terminal.onData((data) => {
    output += data;

    if (untyped && output.includes('MODE')) {
      startedAt = performance.now();
      terminal.write(`${untyped}\r`);
      untyped = undefined;
    } else if (elapsed === undefined && output.includes(goal)) {
      elapsed = performance.now() - startedAt;
      terminal.kill('SIGKILL');
    }
  });
  await new Promise((resolve) => terminal.onExit(resolve));

  if (elapsed === undefined) {
    throw new Error(`The chat ended before it drew "${goal}": ${output}`);
  }

  return elapsed;
}

/** The two sides take turns, so that a busy machine slows both. */
async function againstBareNode(name: string, measure: () => Promise<number>): Promise<Figure> {
  const floors: number[] = [];
  const times: number[] = [];

  for (let round = 0; round < ROUNDS; round += 1) {
    const before = performance.now();

    await runNode(['-e', '0']);
    floors.push(performance.now() - before);
    times.push(await measure());
  }

  return ratioFigure(name, median(times), ['`node -e 0`', median(floors)], GOAL);
}

export async function measureChats(): Promise<Figure[]> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'banana-bench-')));
  const [project, directory] = [join(home, 'project'), join(home, '.config/banana-code/chats')];
  const server = await startModelServer([]);
  const flags = ['--llm-url', server.url, '--llm-model', 'scripted'];
  const list = (): Promise<number> => timeUntil('A saved piece of work', flags, home, '/chats');

  try {
    mkdirSync(project);
    mkdirSync(directory, { recursive: true });

    const body = logBody(project, TURNS_PER_CHAT);
    const longChat = saveChat(directory, logBody(project, LONG_CHAT_TURNS));

    for (let count = 1; count < CHATS; count += 1) {
      saveChat(directory, body);
    }

    return [
      await againstBareNode('`/chats` over 5,000 chats of 25 KB, with no index yet', () => {
        rmSync(join(directory, '.index'), { force: true });

        return list();
      }),
      await againstBareNode('`/chats` over 5,000 chats', list),
      await againstBareNode('Start to the last message of a resumed 5,000-message chat', () =>
        timeUntil(`End-of-${LONG_CHAT_TURNS}`, [...flags, '--resume', longChat], home),
      ),
    ];
  } finally {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}
