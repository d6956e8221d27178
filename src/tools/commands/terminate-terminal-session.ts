import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { withJobChecks } from '../checks/index.ts';
import { joinLines } from '../wording.ts';
import { inOneLine, statusLineOf } from './command-call.ts';
import description from './terminate-terminal-session.md';

const schema = z.object({ sessionId: z.string() });

export const terminateTerminalSession: Tool<z.infer<typeof schema>> = {
  name: 'terminate_terminal_session',
  action: 'Terminate Terminal Session',
  description,
  schema,

  async prepare({ sessionId }, { workspace }): Promise<PreparedCall> {
    const job = (await workspace.processes()).background.get(sessionId);

    return {
      effects: [],
      preview: { subject: inOneLine(job.command) },
      async run(): Promise<ToolOutput> {
        const wasRunning = job.isRunning;

        await job.stop();

        const { output, savedPath, ending } = await job.report();

        if (!ending) {
          return {
            isError: true,
            text: joinLines('The command could not be ended. Tell the user.', output),
            savedPath,
          };
        }

        const text = joinLines(wasRunning ? 'Terminated' : statusLineOf(ending), output);

        return withJobChecks(job, { text, savedPath }, wasRunning ? { kind: 'interrupt' } : ending);
      },
    };
  },
};
