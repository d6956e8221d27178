import * as z from 'zod/mini';
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import { followInJob, openChecks } from '../checks/index.ts';
import { commandParameters, prepareCommand, reportJob } from './command-call.ts';
import description from './execute-command-in-terminal.md';

const WAIT_MS = 4000;

const schema = z.object(commandParameters);

export const executeCommandInTerminal: Tool<z.infer<typeof schema>> = {
  name: 'execute_command_in_terminal',
  action: 'Execute Interactive Command',
  description,
  schema,

  prepare(args, { workspace }): Promise<PreparedCall> {
    return prepareCommand(args, workspace, async (cwd, context) => {
      const { background } = await workspace.processes();

      context.signal.throwIfAborted();

      const line = await openChecks({ command: args.command, cwd, workspace, route: 'terminal' });
      const { sessionId, terminal } = await background
        .startTerminal(args.command, cwd, context.confinement, line?.command)
        .catch((error: unknown) => {
          line?.close();

          throw error;
        });

      if (line) {
        await followInJob(terminal, line);
      }

      const report = await terminal.watch({ ...context, waitMs: WAIT_MS });

      if (context.signal.aborted && !report.ending) {
        await terminal.stop();
        await terminal.report();
        report.ending = { kind: 'interrupt' };
      }

      return { ...(await reportJob(sessionId, terminal, report)), ...(!report.ending && { sessionId }) };
    });
  },
};
