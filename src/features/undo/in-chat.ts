/** Undo, redo and rewind, over the turns of one chat. */

import { startsTurn } from '../../agent/log/history.ts';
import { readEntries } from '../../agent/log/log-file.ts';
import { notice } from '../../agent/turn.ts';
import { type Checkpoint, readCheckpoints, STILL_RUNNING } from '../../engine/chat-checkpoints.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore, titleOf } from '../../engine/checkpoints.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult, Mode } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { typedTextOf } from '../../protocol/messages.ts';
import { aboutWork } from '../../protocol/questions.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import { confirmAndRestore, declined, type UndoContext } from './dialogue.ts';

const FORGOTTEN =
  'can no longer be undone: its checkpoint was pruned to keep the store within its quota, or belongs to another workspace.';

const REWOUND =
  'The user rewound the conversation to this point. Files may differ from what is shown above: read them again before you rely on them.';

async function load({
  session: { chat },
  configuration,
  ask,
}: CommandContext): Promise<UndoContext & { checkpoints: Checkpoint[] }> {
  const store = await openStore(configuration);
  const checkpoints = await readCheckpoints(store, chat);

  return { configuration, store, ask: aboutWork(ask), chatId: chat.id, checkpoints };
}

function notUndone(checkpoints: Checkpoint[]): Checkpoint[] {
  return checkpoints.filter(({ record }) => !record?.undone);
}

function recordsOf(checkpoints: Checkpoint[]): TurnRecord[] {
  return checkpoints.map(({ turn, record, isRunning }) => {
    if (!record) {
      throw new BananaError('not_found', `Turn ${turn} ${isRunning ? STILL_RUNNING : FORGOTTEN}`);
    }

    return record;
  });
}

async function restore(context: UndoContext, turns: TurnRecord[], none: string): Promise<CommandResult> {
  return { text: turns.length > 0 ? (await confirmAndRestore(context, turns)).text : none };
}

async function warnOfJobs({ session, emit, say }: CommandContext): Promise<void> {
  if ((await session.workspace.processes()).background.hasRunning) {
    emit(
      notice(
        'warning',
        say('A background job is still running, and may change files again. /jobs lists them.'),
      ),
    );
  }
}

export async function undo(command: CommandContext): Promise<CommandResult> {
  await warnOfJobs(command);

  const context = await load(command);
  const turns = recordsOf(notUndone(context.checkpoints).slice(-1));

  return restore(context, turns, command.say('There is nothing to undo in this chat.'));
}

export async function redo(command: CommandContext): Promise<CommandResult> {
  const context = await load(command);
  const turns = context.checkpoints
    .flatMap(({ record }) => (record?.undone ? record : []))
    .sort((first, second) => (first.undone ?? 0) - (second.undone ?? 0))
    .slice(-1);

  return restore(context, turns, command.say('There is nothing to redo in this chat.'));
}

export async function rewind(command: CommandContext): Promise<CommandResult> {
  const { session, ask, say } = command;
  const prompts = session.chat.readTranscript().filter(startsTurn).map(typedTextOf);

  if (prompts.length === 0) {
    return { text: say('There is no turn to go back to.') };
  }

  const context = await load(command);
  const inEffect = notUndone(context.checkpoints);
  const picked = await ask({
    kind: 'select',
    title: say('Go back to before which message?'),
    options: prompts
      .map((prompt, index) => ({
        value: String(index + 1),
        label: `${index + 1}. ${titleOf(prompt)}`,
        hint: inEffect.some(({ turn }) => turn === index + 1) ? say('changed files') : undefined,
      }))
      .reverse(),
  });
  const turn = Number(picked);
  const toUndo = inEffect.filter((checkpoint) => checkpoint.turn >= turn).reverse();
  const scope = picked === null ? null : await askScope(command, toUndo.length > 0);

  if (scope === null) {
    return { text: declined(say).text };
  }

  await warnOfJobs(command);

  const restored = scope === 'conversation' ? undefined : await confirmAndRestore(context, recordsOf(toUndo));

  if (scope === 'files' || (restored && !restored.isCarriedOut)) {
    return { text: restored?.text };
  }

  const modeNews = restoreMode(session, turn)
    ? say('The mode is {0} again.', session.permissionState.mode)
    : [];

  session.chat.append({ type: 'rewind', turn });
  session.chat.addNote(REWOUND);
  await session.chat.file.flush();

  return {
    text: [restored?.text ?? [], say('The conversation is back to before message {0}.', turn), modeNews]
      .flat()
      .join('\n'),
    opened: { status: session.status, messages: session.chat.readTranscript() },
    draft: prompts[turn - 1],
  };
}

/** The mode in which each message that is still in the conversation was sent. */
function modesOfMessages({ chat }: Pick<ChatContext, 'chat'>): (Mode | undefined)[] {
  const modes: (Mode | undefined)[] = [];
  let mode: Mode | undefined;

  for (const entry of readEntries(chat.file.path)) {
    if (entry.type === 'settings') {
      mode = entry.settings.mode;
    } else if (entry.type === 'rewind') {
      modes.splice(entry.turn - 1);
    } else if (entry.type === 'message' && startsTurn(entry.message)) {
      modes.push(mode);
    }
  }

  return modes;
}

/** Going back to before a plan was approved takes the approval back. Returns whether the mode changed. */
function restoreMode(session: ChatContext, turn: number): boolean {
  const { chat, permissionState } = session;
  const mode = modesOfMessages(session)[turn - 1];

  if (!mode || !chat.settings || mode === permissionState.mode) {
    return false;
  }

  chat.append({ type: 'settings', settings: { ...chat.settings, mode } });
  permissionState.mode = mode;
  session.announce();

  return true;
}

function askScope({ ask, say }: CommandContext, hasFiles: boolean): Promise<string | null> {
  const conversation = { value: 'conversation', label: say('Conversation only') };

  return ask({
    kind: 'select',
    title: say('Restore what?'),
    options: hasFiles
      ? [
          { value: 'both', label: say('Files and conversation') },
          { value: 'files', label: say('Files only') },
          conversation,
        ]
      : [{ ...conversation, hint: say('there are no file changes to undo') }],
  });
}
