/** How a chat on a terminal is left: stopped, detached from, or handed to the background. */
import type { Say } from '../../../i18n/language.ts';
import { spendingInWords } from '../../../protocol/spending.ts';
import { SIGNAL_EXIT_CODES } from '../../exit-codes.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { ChatOptions } from './lifetime.ts';

/** The remarks, and then the command that leads back to the chat. */
export interface Farewell {
  remarks: string[];
  command?: string;
}

function notSent(texts: string[], say: Say): string[] {
  return texts.map((text) => say('Not sent: {0}', text));
}

async function detach(
  dispatcher: Dispatcher,
  { commandName, attached }: ChatOptions,
  say: Say,
): Promise<Farewell> {
  const hasEnded = attached?.hasEnded() ?? false;
  const { declined, unoffered } = await dispatcher.letGo(dispatcher.hasMoved);
  const { status } = dispatcher;
  const ending = dispatcher.hasMoved
    ? say('The chat has moved to the background.')
    : say('The chat has ended.');

  return {
    remarks: [
      ...notSent([...declined, ...unoffered], say),
      hasEnded || dispatcher.hasMoved ? ending : say('Detached. The chat goes on.'),
      ...(status ? [say('To continue this chat:')] : []),
    ],
    command: status && `${commandName} attach ${status.id}`,
  };
}

export async function leaveChat(
  dispatcher: Dispatcher,
  options: ChatOptions,
  exitCode: number | undefined,
  say: Say,
): Promise<Farewell> {
  const { attached, move, commandName } = options;

  if (attached) {
    return detach(dispatcher, options, say);
  }

  // A chat that is on its way to the background gets there without its terminal.
  if (move && (dispatcher.hasMoved || (move.isPending() && exitCode === SIGNAL_EXIT_CODES.SIGHUP))) {
    process.once('SIGTERM', () => dispatcher.interrupt());

    const { declined, unoffered } = await dispatcher.letGo(true);

    move.carry(declined);

    return { remarks: notSent(unoffered, say) };
  }

  await dispatcher.stop();

  const { status, hasMessages } = dispatcher.state;

  return status && hasMessages
    ? {
        remarks: [spendingInWords(status.spending, say), say('To continue this chat:')],
        command: `${commandName} --resume ${status.id}`,
      }
    : { remarks: [] };
}
