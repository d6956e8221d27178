/** The user's own keys for a terminal that the model started. */
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { leaveNote } from '../../engine/checkpoints.ts';
import { messageOf } from '../../protocol/errors.ts';
import { statusLineOf } from '../../tools/commands/command-call.ts';
import { joinLines } from '../../tools/wording.ts';
import { Terminal } from '../../workspace/processes/terminal.ts';

const WAIT_MS = 3000;

/** Like a `!` line it needs no approval. It may be a password, so it reaches neither the log nor the model. */
export async function typeInTerminal(
  { workspace, secrets, configuration, chat }: ChatContext,
  { sessionId, input }: { sessionId: string; input: string },
  signal: AbortSignal,
): Promise<string> {
  try {
    const terminal = (await workspace.processes()).background.get(sessionId);

    if (!(terminal instanceof Terminal)) {
      throw new Error('That is a background job, which takes no input.');
    }

    const { isRunning } = terminal;

    if (isRunning && input !== '') {
      terminal.type(input.replace(/\r?\n/g, '\r'));
    }

    if (isRunning && /[\r\n]/.test(input)) {
      leaveNote(
        configuration,
        chat.id,
        `The user typed into the terminal ${sessionId} themselves, and was shown what it then printed.`,
      );
    }

    const { output, ending } = await terminal.watch({ waitMs: WAIT_MS, signal, onOutput: () => {} });

    return concealKeys(joinLines(output, ending && statusLineOf(ending)), secrets.keys);
  } catch (error) {
    return `Error: ${concealKeys(messageOf(error), secrets.keys)}`;
  }
}
