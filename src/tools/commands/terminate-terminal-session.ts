import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { withTerminalChecks } from '../checks/index.ts';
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
    const terminal = (await workspace.processes()).terminals.get(sessionId);

    return {
      effects: [],
      preview: { subject: inOneLine(terminal.command) },
      async run(): Promise<ToolOutput> {
        const wasRunning = terminal.isRunning;
        const { output, ending } = await terminal.stop();

        if (!ending) {
          return { isError: true, text: joinLines('The command could not be ended. Tell the user.', output) };
        }

        const text = joinLines(wasRunning ? 'Terminated' : statusLineOf(ending), output);

        return withTerminalChecks(terminal, { text }, wasRunning ? { kind: 'interrupt' } : ending);
      },
    };
  },
};
