/** Connects a workspace to its checkpoints. Their code loads on first use. */
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Journal } from '../agent/journal.ts';
import type { Chat } from '../agent/log/chat.ts';
import { claimChat } from '../agent/log/chat-claim.ts';
import { UndoRecord } from '../agent/undo-record.ts';
import type { Recording } from '../workspace/checkpoints/recording.ts';
import type { Watching } from '../workspace/checkpoints/snapshot.ts';
import type { Store } from '../workspace/checkpoints/store.ts';
import type { ChatContext } from './chat-context.ts';
import type { Configuration } from './configuration/configuration.ts';
import { openWorkspace } from './configuration/workspace.ts';

const TITLE_CHARACTERS = 60;
const FIRST_PROGRESS_MS = 1500;
const PROGRESS_MS = 5000;

/** The chats in which a person has accepted changes that cannot be undone. */
const workingWithoutUndo = new WeakSet<ChatContext>();

function storesPath({ directories }: Configuration): string {
  return join(directories.data, 'checkpoints');
}

function notesPath(configuration: Configuration, chatId: string): string {
  return join(storesPath(configuration), 'notes', chatId);
}

/** How a turn is named: by the start of the user's message. */
export function titleOf(text: string): string {
  const characters = [
    ...text
      .trim()
      .slice(0, 4 * TITLE_CHARACTERS)
      .replace(/\s+/g, ' '),
  ];

  return characters.slice(0, TITLE_CHARACTERS).join('') + (characters.length > TITLE_CHARACTERS ? '…' : '');
}

export async function openStore(configuration: Configuration, root = configuration.root): Promise<Store> {
  const { Store } = await import('../workspace/checkpoints/store.ts');
  const { directories, options } = configuration;

  return new Store({
    root,
    directory: storesPath(configuration),
    env: options.host.env,
    ownDirectories: [directories.config, directories.data],
    protectedPaths: openWorkspace(configuration, '').protectedPaths,
    claim: claimChat,
  });
}

/** Says nothing of a checkpoint that is quick. */
function progressTeller({
  emit,
  configuration: { say },
}: Pick<ChatContext, 'emit' | 'configuration'>): Watching['onProgress'] {
  let nextAt = 0;

  return (savedFiles, files) => {
    if (savedFiles === 1) {
      nextAt = Date.now() + FIRST_PROGRESS_MS;
    } else if (Date.now() >= nextAt) {
      const counts = [savedFiles, files].map((count) => count.toLocaleString('en'));
      const text = say('Taking a checkpoint for undo: {0} of {1} files. Later ones are quicker.', ...counts);

      nextAt = Date.now() + PROGRESS_MS;
      emit({ type: 'notice', level: 'info', text });
    }
  };
}

/** `--yolo` does not answer for a full disk, which the user can mend, and on which the work would fail too. */
async function acceptsNoUndo(
  session: ChatContext,
  signal: AbortSignal,
  reason: string,
  isFullDisk: boolean,
): Promise<boolean> {
  const { settings, say } = session.configuration;

  if (settings.allowWithoutUndo || isFullDisk) {
    return settings.allowWithoutUndo === true;
  }

  if (session.permissionState.yolo || workingWithoutUndo.has(session.root)) {
    return true;
  }

  const title = say('Go on without undo in this chat?');
  const isAccepted =
    (await session.asker(signal)({ kind: 'confirm', title, details: reason, isAboutWork: true })) === true;

  if (isAccepted) {
    workingWithoutUndo.add(session.root);
  }

  return isAccepted;
}

/** `text` names the turn in the list of checkpoints. */
export function openJournal(session: ChatContext, text: string, signal: AbortSignal): Journal {
  const { chat, workspace, parent, tellOnce, configuration } = session;

  function recordIn(root: string): UndoRecord {
    return new UndoRecord({
      signal,
      tellOnce,
      async startRecording(): Promise<Recording> {
        const { Recording } = await import('../workspace/checkpoints/recording.ts');
        const label = { chatId: chat.id, title: titleOf(text) };

        return Recording.start(await openStore(configuration, root), label, {
          signal,
          onProgress: progressTeller(session),
        });
      },
      // A chat's own /undo knows only its workspace.
      log: (entry): void => (root === configuration.root ? chat.append(entry) : undefined),
      acceptsNoUndo: (reason, isFullDisk) => acceptsNoUndo(session, signal, reason, isFullDisk),
    });
  }

  const original = workspace.worktree && (parent?.turn.journal ?? recordIn(configuration.origin));

  return new Journal({ chat, workspace, record: recordIn(configuration.root), original });
}

/** Takes these chats' words out of every store. Their turns can still be undone, since the files are the user's. */
export async function forgetChats(configuration: Configuration, chatIds: readonly string[]): Promise<void> {
  const { forgetChatsIn } = await import('../workspace/checkpoints/forgetting.ts');

  forgetChatsIn(storesPath(configuration), chatIds);

  for (const chatId of chatIds) {
    rmSync(notesPath(configuration, chatId), { force: true });
  }
}

/** For the model, at the start of that chat's next turn. The chat may be closed, or open in another process. */
export function leaveNote(configuration: Configuration, chatId: string, text: string): void {
  const path = notesPath(configuration, chatId);

  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, `${text}\n`, { mode: 0o600 });
}

export function deliverNotes(configuration: Configuration, chat: Chat): void {
  const path = notesPath(configuration, chat.id);

  if (existsSync(path)) {
    const text = readFileSync(path, 'utf8').trim();

    // A full disk leaves the file empty.
    if (text !== '') {
      chat.addNote(text);
    }

    rmSync(path, { force: true });
  }
}
