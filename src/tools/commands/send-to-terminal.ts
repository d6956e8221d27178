import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import type { BackgroundJob } from '../../workspace/processes/background-job.ts';
import type { Terminal } from '../../workspace/processes/terminal.ts';
import { openChecks } from '../checks/index.ts';
import { joinLines } from '../wording.ts';
import { inOneLine, reportJob } from './command-call.ts';
import description from './send-to-terminal.md';

const WAIT_MS = 3000;
const MAX_POLLS = 5;

/** A command that ends in a shell which takes its commands from the keyboard. */
const PROMPT = /(^|[\s/])(bash|sh|dash|zsh|ksh|fish)( +-[\w-]+)*\s*$/;

const ESCAPES: Record<string, string> = { '\\n': '\n', '\\r': '\r', '\\\\n': '\\n', '\\\\r': '\\r' };

const schema = z.object({ sessionId: z.string(), input: z.string() });

function isTerminal(job: BackgroundJob): job is Terminal {
  return job.kind === 'terminal';
}

export const sendToTerminal: Tool<z.infer<typeof schema>> = {
  name: 'send_to_terminal',
  action: 'Send to Terminal',
  description,
  schema,

  async prepare({ sessionId, input: written }, { workspace }): Promise<PreparedCall> {
    const terminal = (await workspace.processes()).background.get(sessionId);

    if (!isTerminal(terminal)) {
      throw new Error(
        'That is a background job, which takes no input. Read it with wait_for, or end it with terminate_terminal_session.',
      );
    }

    const { command } = terminal;
    const input = written.replace(/\\{1,2}[nr]/g, (sequence) => ESCAPES[sequence] ?? sequence);
    const isPoll = input === '';

    return {
      effects: isPoll ? [] : [{ kind: 'terminal_input', sessionId, command, input }],
      preview: { subject: `${isPoll ? 'check on' : `${JSON.stringify(input)} to`} ${inOneLine(command)}` },
      async run(context): Promise<ToolOutput> {
        const { isRunning } = terminal;

        context.signal.throwIfAborted();

        if (isRunning && isPoll && terminal.countPoll() > MAX_POLLS) {
          throw new Error(
            `This terminal was polled ${MAX_POLLS} times running. Send it input, end it, or do other work. ` +
              'To wait for it, call wait_for.',
          );
        }

        if (isRunning && !isPoll) {
          // The Enter key sends a carriage return, and programs that read single keys expect just that.
          terminal.type(input.replace(/\r?\n/g, '\r'));
        }

        const report = await terminal.watch({ ...context, waitMs: WAIT_MS });
        const output = await reportJob(sessionId, terminal, report);
        const note = !isRunning && !isPoll && '[The command had already ended, so the input was not sent.]';
        const isEntered = isRunning && /[\r\n]/.test(input) && PROMPT.test(command);
        const typed = isEntered
          ? await openChecks({
              command: input.replaceAll('\r', '\n'),
              cwd: terminal.cwd,
              workspace,
              route: 'typed',
            })
          : undefined;

        return typed?.report(output, undefined) ?? { ...output, text: joinLines(output.text, note) };
      },
    };
  },
};
