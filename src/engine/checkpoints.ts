/** Connects a workspace to its checkpoints. Their code loads on first use. */
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Chat } from '../agent/chat.ts';
import { claimChat } from '../agent/chat-claim.ts';
import { Journal } from '../agent/journal.ts';
import type { Recording } from '../workspace/checkpoints/recording.ts';
import type { Store } from '../workspace/checkpoints/store.ts';
import type { Configuration } from './configuration.ts';
import type { Session } from './session.ts';

const TITLE_CHARACTERS = 60;

function notesPath({ directories }: Configuration, chatId: string): string {
  return join(directories.data, 'checkpoints', 'notes', chatId);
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

export async function openStore({ root, directories, options }: Configuration): Promise<Store> {
  const { Store } = await import('../workspace/checkpoints/store.ts');

  return new Store({
    root,
    directory: join(directories.data, 'checkpoints'),
    env: options.host.env,
    ownDirectories: [directories.config, directories.data],
    claim: claimChat,
  });
}

async function startRecording(
  configuration: Configuration,
  chatId: string,
  text: string,
  signal: AbortSignal,
): Promise<Recording> {
  const { Recording } = await import('../workspace/checkpoints/recording.ts');

  return Recording.start(await openStore(configuration), { chatId, title: titleOf(text) }, signal);
}

/** `text` names the turn in the list of checkpoints. */
export function openJournal(session: Session, text: string, signal: AbortSignal): Journal {
  const { chat, workspace, tellOnce, services } = session;

  return new Journal({
    chat,
    workspace,
    signal,
    startRecording: (): Promise<Recording> => startRecording(services.configuration, chat.id, text, signal),
    tellOnce,
  });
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
