import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import type { MovableRequest, Moved } from '../../workspace/processes/background.ts';
import type { CommandResult } from '../../workspace/processes/command.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { followInJob, openChecks } from '../checks/index.ts';
import { optionalCount, optionalFlag } from '../parameters.ts';
import { joinLines } from '../wording.ts';
import { commandParameters, LEFT_RUNNING, prepareCommand, reportEnding, reportJob } from './command-call.ts';
import description from './execute-command.md';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 1_800_000;

const SENT_BACK = '[The user sent this command to the background, where it has no time limit.]';

const schema = z.object({
  ...commandParameters,
  timeout_ms: optionalCount().check(z.describe(`Default ${DEFAULT_TIMEOUT_MS}, at most ${MAX_TIMEOUT_MS}`)),
  background: optionalFlag().check(
    z.describe('For servers and long jobs: returns a sessionId at once, and has no time limit'),
  ),
});

export const executeCommand: Tool<z.infer<typeof schema>> = {
  name: 'execute_command',
  action: 'Execute Command',
  description,
  schema,

  prepare: (args, { workspace }): Promise<PreparedCall> => prepareExecution(args, workspace),
};

/** `isRequired` marks the user's own `check`, whose result is that of the whole line. */
export async function prepareExecution(
  args: z.infer<typeof schema>,
  workspace: Workspace,
  isRequired = false,
): Promise<PreparedCall> {
  const { command, background: isBackground = false } = args;
  const timeoutMs = Math.min(args.timeout_ms || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);

  if (isBackground && workspace.hostShell) {
    throw new Error("Not run: the client's shell has no background jobs. Run it without background.");
  }

  return prepareCommand(args, workspace, async (cwd, context) => {
    const line = await openChecks({ command, cwd, workspace, route: 'shell', isRequired });
    const result = await run(workspace, isRequired, {
      command: line?.command ?? command,
      name: command,
      isBackground,
      cwd,
      timeoutMs,
      confinement: context.confinement,
      signal: context.signal,
      onOutput: (text) => context.onOutput(text),
    }).catch((error: unknown) => {
      line?.close();

      throw error;
    });

    if ('job' in result) {
      const { sessionId, job, report } = result;

      if (line) {
        await followInJob(job, line);
      }

      const output = await reportJob(sessionId, job, report);

      return { ...output, sessionId, text: joinLines(output.text, !isBackground && SENT_BACK) };
    }

    const { ending, output, savedPath, leftRunning, blocks } = result;
    const text = joinLines(
      output,
      leftRunning && LEFT_RUNNING,
      ending.kind === 'timeout' && timeoutAdvice(timeoutMs, workspace),
    );
    const report = { ...reportEnding(ending, text, blocks), savedPath };

    return line ? line.report(report, ending).finally(() => line.close()) : report;
  });
}

/** The turn hangs on the user's `check`, so that stays in the foreground. */
async function run(
  workspace: Workspace,
  isRequired: boolean,
  request: MovableRequest,
): Promise<CommandResult | Moved> {
  const { hostShell } = workspace;

  if (hostShell) {
    return (await import('./hosted-command.ts')).runHosted(hostShell, request, workspace);
  }

  const processes = await workspace.processes();

  return isRequired ? processes.run(request) : processes.background.run(request);
}

function timeoutAdvice(timeoutMs: number, { hostShell }: Workspace): string {
  if (hostShell) {
    return `[The limit was ${timeoutMs} ms. If it only needs longer, raise timeout_ms (at most ${MAX_TIMEOUT_MS}).]`;
  }

  return (
    `[Ended after ${timeoutMs} ms. Run a server or a watcher with background: true, and anything that waits for input with ` +
    `execute_command_in_terminal. If it only needs longer, raise timeout_ms (at most ${MAX_TIMEOUT_MS}).]`
  );
}
