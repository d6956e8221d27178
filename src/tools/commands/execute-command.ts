import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import type { CommandRequest, CommandResult } from '../../workspace/processes/command.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { openChecks } from '../checks/index.ts';
import { optionalCount } from '../parameters.ts';
import { joinLines } from '../wording.ts';
import { commandParameters, prepareCommand, reportEnding } from './command-call.ts';
import description from './execute-command.md';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 1_800_000;

const LEFT_RUNNING =
  '[A background process is still running, and its further output is dropped. ' +
  'To follow one, start it with execute_command_in_terminal.]';

const schema = z.object({
  ...commandParameters,
  timeout_ms: optionalCount().check(z.describe(`Default ${DEFAULT_TIMEOUT_MS}, at most ${MAX_TIMEOUT_MS}`)),
});

export const executeCommand: Tool<z.infer<typeof schema>> = {
  name: 'execute_command',
  action: 'Execute Command',
  description,
  schema,

  prepare: (args, { workspace }): Promise<PreparedCall> => prepareExecution(args, workspace),
};

/** `isRequired` marks the user's own `check`, whose result is that of the whole line. */
export function prepareExecution(
  args: z.infer<typeof schema>,
  workspace: Workspace,
  isRequired = false,
): Promise<PreparedCall> {
  const { command } = args;
  const timeoutMs = Math.min(args.timeout_ms || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);

  return prepareCommand(args, workspace, async (cwd, context) => {
    const line = await openChecks({ command, cwd, workspace, route: 'shell', isRequired });

    try {
      const { ending, output, savedPath, leftRunning, blocks } = await run(workspace, {
        command: line?.command ?? command,
        cwd,
        timeoutMs,
        confinement: context.confinement,
        signal: context.signal,
        onOutput: (text) => context.onOutput(text),
      });
      const text = joinLines(
        output,
        leftRunning && LEFT_RUNNING,
        ending.kind === 'timeout' && timeoutAdvice(timeoutMs, workspace),
      );
      const report = { ...reportEnding(ending, text, blocks), savedPath };

      return (await line?.report(report, ending)) ?? report;
    } finally {
      line?.close();
    }
  });
}

async function run(workspace: Workspace, request: CommandRequest): Promise<CommandResult> {
  const { hostShell } = workspace;

  return hostShell
    ? (await import('./hosted-command.ts')).runHosted(hostShell, request, workspace)
    : (await workspace.processes()).run(request);
}

function timeoutAdvice(timeoutMs: number, { hostShell }: Workspace): string {
  if (hostShell) {
    return `[The limit was ${timeoutMs} ms. If it only needs longer, raise timeout_ms (at most ${MAX_TIMEOUT_MS}).]`;
  }

  return (
    `[Ended after ${timeoutMs} ms. Run a server, a watcher or anything that waits for input with ` +
    `execute_command_in_terminal. If it only needs longer, raise timeout_ms (at most ${MAX_TIMEOUT_MS}).]`
  );
}
