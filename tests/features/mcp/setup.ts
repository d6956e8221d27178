/** A machine with MCP servers, and a chat whose model makes the calls that a test hands it. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import type { Answer, Question } from '../../../src/protocol/questions.ts';
import { resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { type createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

type Machine = ReturnType<typeof createMachine>;

const SAMPLE_SERVER = fileURLToPath(new URL('sample-server.mjs', import.meta.url));

interface SampleOptions {
  tools?: (string | object)[];
  label?: string;
  /** Does not answer until `go` is called. */
  late?: boolean;
  /** Ignores SIGTERM and the end of its input, and has a detached child that does too. */
  stubborn?: boolean;
  legacy?: 'reject';
}

export function sample(options: SampleOptions = {}) {
  const files = join(temporaryDirectory(), 'server');
  const read = (kind: string) => (existsSync(files + kind) ? readFileSync(files + kind, 'utf8') : '');

  return {
    entry: { command: process.execPath, args: [SAMPLE_SERVER, JSON.stringify({ ...options, files })] },
    calls: () => read('.calls').split('\n').slice(0, -1),
    pids: (): number[] => JSON.parse(read('.pids') || '[]'),
    go: () => writeFileSync(`${files}.go`, ''),
  };
}

export function configureServers(machine: Machine, mcpServers: object) {
  writeFiles(machine.configDirectory, { 'mcp.json': JSON.stringify({ mcpServers }) });
}

export function agree(question: Question): Answer {
  return question.kind === 'approve' ? { decision: 'once' } : question.kind === 'confirm' || null;
}

/** Waits until no server is connecting, unless `eager`. */
export async function mcpChat(
  machine: Machine,
  options: Parameters<typeof openChat>[2] & { eager?: true } = {},
) {
  const replies: Reply[] = [];
  const model = await modelServer(() => replies.shift() ?? { text: 'Done.' });
  const chat = await openChat(machine, model, { answer: agree, ...options });
  const report = async (argument = '') => (await chat.command(`/mcp ${argument}`)).text;

  async function call(name: string, args: object = {}) {
    replies.push({ calls: [{ name, args }] });
    await chat.send('Go.');

    return resultsSent(model).at(-1);
  }

  if (!options.eager) {
    await expect.poll(report, { timeout: 40_000 }).not.toContain('is connecting');
  }

  return {
    ...chat,
    model,
    report,
    call,
    throughPair: (name: string, args: object = {}) => call('call_mcp_tool', { name, arguments: args }),
    search: (query: string) => call('search_mcp_tools', { query }),
    offered: () => model.requests.at(-1)?.toolNames,
  };
}
