/** The work of `/clean`. */

import { isBetaOn } from '../../config/betas.ts';
import { type CommandContext, usageError } from '../../engine/command.ts';
import { usableTokens, windowOf } from '../../engine/context-size.ts';
import { figure } from '../../i18n/table.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { applyCompaction, draftCompaction } from './compact.ts';
import { lookUpWindow } from './window.ts';

const MIN_MESSAGES = 3;

function show({ session: { chat }, say }: CommandContext): CommandResult {
  const { summary, isCompacted } = chat.history;

  if (summary) {
    return { markdown: summary.text };
  }

  return {
    text: isCompacted
      ? say('There is no summary: only tool output was trimmed.')
      : say('This conversation has not been compacted.'),
  };
}

async function undo({ session, signal, say, configuration }: CommandContext): Promise<CommandResult> {
  const { chat, models } = session;

  if (!chat.history.isCompacted) {
    return { text: say('This conversation has not been compacted.') };
  }

  chat.append({ type: 'compaction_undone' });
  await session.prepareTurn(session.newTurn('/clean undo', signal));
  await chat.file.flush();
  session.announce();

  const window = windowOf(chat, models) ?? Number.POSITIVE_INFINITY;
  const lines = [
    say('The compaction is undone. The conversation takes about {0} tokens.', figure(chat.tokens)),
  ];

  if (chat.tokens >= window) {
    lines.push(
      say(
        'That is more than the window of {0}. To keep it whole, choose a model with a larger one before you go on.',
        figure(window),
      ),
    );
  } else if (chat.tokens >= usableTokens(window) && configuration.settings.autoCompact !== false) {
    lines.push(say('It will be compacted again only when the window of {0} is full.', figure(window)));
  }

  return { text: lines.join('\n') };
}

async function summariseNow(context: CommandContext, focus: string): Promise<CommandResult> {
  const { session, configuration, signal, say } = context;
  const { chat } = session;

  if (!isBetaOn(configuration.settings, 'clean_command')) {
    throw new BananaError('disabled', say('/clean is switched off. Turn on clean_command with /beta.'));
  }

  if (
    chat.history.messages.filter((message) => message.role !== 'user' || !message.note).length < MIN_MESSAGES
  ) {
    throw usageError(say('There is too little to summarise: it takes more than two messages.'));
  }

  const turn = session.newTurn('/clean', signal);
  const compaction = await lookUpWindow(session, signal)
    .then(() => draftCompaction(session, { cause: 'command', focus }, turn))
    .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)));

  if (!compaction) {
    return {
      text: signal.aborted
        ? say('Stopped. The conversation is unchanged.')
        : say('There is nothing old enough to summarise.'),
    };
  }

  const { before, after } = await applyCompaction(session, turn, compaction);

  await chat.file.flush();

  return {
    markdown: compaction.summary?.text,
    text: say(
      'Summarised the conversation, from {0} to about {1} tokens. /clean undo takes it back.',
      before,
      after,
    ),
  };
}

export async function clean(context: CommandContext, argument: string): Promise<CommandResult> {
  const word = argument.toLowerCase();

  if (word === 'show') {
    return show(context);
  }

  return context.session.betweenTurns('/clean', () =>
    word === 'undo' ? undo(context) : summariseNow(context, argument),
  );
}
