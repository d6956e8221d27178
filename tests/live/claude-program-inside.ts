/**
 * Runs inside the network namespace, with the scripted server. It reads a job from its input, and writes
 * what happened to its output.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { failureOf } from '../../src/protocol/errors.ts';
import { callsOf, type Message, type ToolMessage, textOf } from '../../src/protocol/messages.ts';
import { CLAUDE_PROGRAM } from '../../src/providers/claude-program/vendor.ts';
import { createProvider } from '../../src/providers/vendors/connect.ts';
import { type Reply, startModelServer } from '../support/model-server/index.ts';

export interface Job {
  script: Reply[];
  /** The arguments of Node, to run the built program. Otherwise the provider is asked directly. */
  command?: string[];
  apiKey?: string;
  history?: Message[];
  prompts?: string[];
  /** For the calls, in order. */
  results?: Partial<ToolMessage>[];
  holdMs?: number;
  /** Asked without tools while calls are held. */
  aside?: string;
}

const TOOLS = [{ name: 'look', description: 'Looks.', parameters: { type: 'object' } }];

const user = (text: string): Message => ({ role: 'user', content: [{ type: 'text', text }] });

const job = (await json(process.stdin)) as Job;
const replies = [];
const server = await startModelServer(job.script);
const env = { ...process.env, ANTHROPIC_BASE_URL: server.url };

async function runCommand(command: string[]) {
  const child = spawn(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);

  return { stdout, code };
}

async function converse({ apiKey, history: messages = [], prompts = [], results = [], holdMs = 0 }: Job) {
  const home = process.env.HOME;
  const { signal } = new AbortController();
  const providerHost = { env, home, dataDirectory: process.env.BANANA_DATA_DIR, lifetime: signal };
  const connection = { vendor: CLAUDE_PROGRAM, baseUrl: '', model: 'opus', effort: 'xhigh' };
  const provider = createProvider({ ...connection, apiKey, providerHost });

  async function step(request = { system: 'Be brief.', tools: TOOLS, messages }) {
    for await (const event of provider(request, signal)) {
      if (event.type === 'finish') {
        request.messages.push(event.message);
        replies.push({ text: textOf(event.message), usage: event.usage });

        return callsOf(event.message);
      }
    }
  }

  for (const prompt of prompts) {
    messages.push(user(prompt));

    for (let calls = await step(); calls.length > 0; calls = await step()) {
      await sleep(holdMs);

      if (job.aside) {
        await step({ system: '', tools: [], messages: [user(job.aside)] });
      }

      for (const { id, name } of calls) {
        messages.push({ role: 'tool', callId: id, name, content: [], isError: false, ...results.shift() });
      }
    }
  }
}

const outcome = await (job.command ? runCommand(job.command) : converse(job)).catch((error) => ({
  failure: failureOf(error),
}));

await server.close();
console.log(JSON.stringify({ ...outcome, replies, requests: server.requests }));
