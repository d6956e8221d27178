/** The provider over a fake `claude`. `PATH` holds only the test's own directory, so no real one can run. */
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { callsOf, type Message } from '../../../src/protocol/messages.ts';
import { CLAUDE_PROGRAM } from '../../../src/providers/claude-program/vendor.ts';
import type { Connection, ModelEvent, ModelRequest } from '../../../src/providers/provider.ts';
import { createProvider } from '../../../src/providers/vendors/connect.ts';
import { parseLines } from '../../support/calls.ts';
import { temporaryDirectory, writeFiles } from '../../support/machine.ts';

const FAKE = fileURLToPath(new URL('fake-claude.mjs', import.meta.url));

export const TOOLS = [{ name: 'look', description: 'Looks.', parameters: { type: 'object' } }];
export const LOOK = { calls: [{ name: 'look' }] };

export const user = (text: string): Message => ({ role: 'user', content: [{ type: 'text', text }] });

interface Options {
  quirks?: object;
  env?: Record<string, string | undefined>;
  connection?: Partial<Connection>;
}

export function fakeProgram(replies: object[], { quirks = {}, env, connection }: Options = {}) {
  const home = temporaryDirectory();
  const executable = join(home, 'fake claude');
  const lifetime = new AbortController();
  const providerHost = {
    env: { PATH: home, BANANA_CLAUDE_CLI_BIN: executable, ...env },
    home,
    dataDirectory: join(home, 'data'),
  };
  const provider = createProvider({
    vendor: CLAUDE_PROGRAM,
    baseUrl: '',
    model: 'opus',
    providerHost: { ...providerHost, lifetime: lifetime.signal },
    ...connection,
  });
  const messages: Message[] = [];

  writeFiles(home, {
    'fake claude': `#!/bin/sh\nexec '${process.execPath}' '${FAKE}' "$@"\n`,
    'replies.json': JSON.stringify(replies),
    'quirks.json': JSON.stringify(quirks),
    'log.jsonl': '',
  });
  chmodSync(executable, 0o755);
  onTestFinished(() => lifetime.abort());

  const entries = (key: string) =>
    parseLines(readFileSync(join(home, 'log.jsonl'), 'utf8')).filter((entry) => key in entry);

  const stream = (request: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    provider({ system: 'Be brief.', tools: TOOLS, messages, ...request }, signal);

  /** Adds the reply to the request's history, as the loop does. */
  async function ask(request: Partial<ModelRequest> & { messages?: Message[] } = {}, signal?: AbortSignal) {
    const events: ModelEvent[] = [];

    for await (const event of stream(request, signal)) {
      if (event.type === 'finish') {
        (request.messages ?? messages).push(event.message);

        return { events, ...event };
      }

      events.push(event);
    }

    throw new Error('no finish event');
  }

  return {
    home,
    providerHost,
    lifetime,
    messages,
    entries,
    stream,
    ask,
    pids: (): number[] => entries('args').map(({ pid }) => pid),
    /** The text of the latest message that any process was given. */
    lastSaid: (): string =>
      entries('said')
        .at(-1)
        .said.map(({ text = '[image]' }) => text)
        .join(''),

    say(text: string, signal?: AbortSignal) {
      messages.push(user(text));

      return ask({}, signal);
    },

    /** Gives the last reply's calls their results, in order. */
    answer(...results: object[]) {
      const reply = messages.findLast((message) => message.role === 'assistant');

      for (const [index, { id, name }] of callsOf(reply).entries()) {
        const content = [{ type: 'text' as const, text: `result ${index}` }];

        messages.push({ role: 'tool', callId: id, name, content, isError: false, ...results[index] });
      }
    },
  };
}
