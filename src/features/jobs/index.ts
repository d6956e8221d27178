/** Background jobs: commands and terminals that go on after their call. Nothing more loads until there is one. */
import * as z from 'zod/mini';
import type { Tool, ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import { optionalCount, optionalText } from '../../tools/parameters.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { JobList } from './job-list.ts';
import description from './wait-for.md';

const DEFAULT_WAIT_MS = 120_000;
const MAX_WAIT_MS = 1_800_000;

const schema = z.object({
  sessionId: z.string(),
  pattern: optionalText().check(z.describe('A regular expression')),
  timeout_ms: optionalCount().check(z.describe(`Default ${DEFAULT_WAIT_MS}`)),
});

export function jobsFeature(): Feature {
  /** A sub-agent shares its parent's workspace, and so its list. */
  const lists = new WeakMap<Workspace, JobList>();

  async function listOf(session: ChatContext): Promise<JobList> {
    const { JobList } = await import('./job-list.ts');
    const { workspace, parent } = session;

    if (parent?.workspace === workspace) {
      return listOf(parent);
    }

    const list = lists.get(workspace) ?? new JobList(session);

    lists.set(workspace, list);

    return list;
  }

  const command: Command = {
    name: '/jobs',
    description: 'List, show or stop background jobs',
    run: async (context, argument) =>
      (await import('./command.ts')).runJobsCommand(context, await listOf(context.session), argument),
  };

  function attach(session: ChatContext): ChatFeature {
    const existing = (): JobList | undefined => lists.get(session.workspace);
    const waitFor: Tool<z.infer<typeof schema>> = {
      name: 'wait_for',
      action: 'Wait for',
      description,
      schema,
      prepare: async ({ sessionId, pattern, timeout_ms = DEFAULT_WAIT_MS }) =>
        (await import('./wait.ts')).prepareWait(session, await listOf(session), {
          sessionId,
          pattern,
          timeoutMs: Math.min(timeout_ms, MAX_WAIT_MS),
        }),
    };

    return {
      tools: () => (session.workspace.hostShell ? [] : [waitFor]),
      afterCall: async (_turn, _call, output): Promise<ToolOutput> =>
        output.sessionId ? (await listOf(session)).follow(session, output.sessionId, output) : output,
      beforeStep: (turn) => existing()?.tellEnds(session, turn),
      beforeEnd: () => existing()?.hasNews(session) ?? false,
      afterTurn: (result) => existing()?.afterTurn(result),
      close: () => existing()?.leave(session),
    };
  }

  return { commands: async () => [command], attach };
}
