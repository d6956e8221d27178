/** The directory of saved chats. Opens one to be written to. */
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Directories } from '../../platform/environment.ts';
import { replaceFile } from '../../platform/files.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { LOG_VERSION } from '../../protocol/log.ts';
import { Chat } from '../log/chat.ts';
import { claimChat } from '../log/chat-claim.ts';
import { type ChatFile, chatFiles, logPathOf, readText } from '../log/files.ts';
import { encodeEntry, LogFile, type TimedEntry } from '../log/log-file.ts';
import { closeUnfinishedTurn, recover } from '../log/recovery.ts';

/** A chat that this process alone may write, until `release`. */
export interface HeldChat {
  chat: Chat;
  notices: string[];
  release(): void;
}

/** Another agent's chat, ready to be a log of ours. */
export interface ChatCopy {
  entries: TimedEntry[];
  notices(copyId: string): string[];
}

type CopyChat = (wanted: string) => Promise<ChatCopy | undefined>;

/** Asks for the chat that last worked in one of these folders. */
interface LatestChat {
  latestIn: readonly string[];
}

interface Opened extends Omit<HeldChat, 'release'> {
  /** Runs when the file is closed, while the claim still holds. */
  onRelease?(): void;
}

/** Returns the way to release the chat, or undefined when it is in use. */
export function claimSavedChat(directory: string, id: string): (() => void) | undefined {
  return claimChat(join(directory, '.in-use'), id);
}

function header(id: string, forkedFrom?: string): string {
  return encodeEntry({ type: 'header', version: LOG_VERSION, id, forkedFrom });
}

/** Runs `open` under the chat's claim. Returns undefined when another writer has it. */
function hold(directory: string, id: string, open: () => Opened): HeldChat | undefined {
  let releaseClaim: (() => void) | undefined;

  try {
    releaseClaim = claimSavedChat(directory, id);

    if (!releaseClaim) {
      return undefined;
    }

    const { chat, notices, onRelease } = open();

    return {
      chat,
      notices,
      release(): void {
        chat.file.close();
        onRelease?.();
        releaseClaim?.();
      },
    };
  } catch (error) {
    releaseClaim?.();

    throw error instanceof BananaError
      ? error
      : new BananaError('storage', `Cannot open a chat in ${directory}: ${messageOf(error)}.`);
  }
}

function holdNew(directory: string, open: (id: string) => Opened): HeldChat {
  const id = randomUUID();

  return hold(directory, id, () => open(id)) ?? holdNew(directory, open);
}

function readLines(path: string): string[] {
  return readText(path).split('\n');
}

/** `settle` deals with a turn that the log leaves unfinished. */
function load(directory: string, id: string, settle = closeUnfinishedTurn): Opened {
  const path = logPathOf(directory, id);
  const lines = readLines(path);
  // A full disk can leave a new chat's file empty.
  const start = lines.some((line) => line !== '') ? '' : header(id);
  const chat = new Chat(id, new LogFile(path, lines.at(-1) === '' ? start : '\n'));

  return { chat, notices: [...recover(chat, lines), ...settle(chat)] };
}

async function fork(directory: string, id: string): Promise<HeldChat> {
  const { leaveTurnToOriginal } = await import('./copies.ts');

  return holdNew(directory, (copyId) => {
    // The last piece is empty, or a line that the other process is still writing.
    const lines = readLines(logPathOf(directory, id)).slice(0, -1);
    const copied = lines.map((line) => `${line}\n`).join('');

    // Half a copy would be the latest chat, and be resumed in place of the whole one.
    replaceFile(logPathOf(directory, copyId), Buffer.from(header(copyId, id) + copied), 0o600);

    const { chat, notices } = load(directory, copyId, leaveTurnToOriginal);

    return {
      chat,
      notices: [`Chat ${id} is open elsewhere, so this is a copy of it: ${copyId}.`, ...notices],
    };
  });
}

/** A copy that nothing was added to is removed again, so that a look leaves no second chat in the list. */
function holdCopy(directory: string, { entries, notices }: ChatCopy): HeldChat {
  return holdNew(directory, (id) => {
    const path = logPathOf(directory, id);
    const lines = [header(id), ...entries.map((entry) => encodeEntry(entry))];
    const bytes = Buffer.concat(lines.map((line) => Buffer.from(line)));

    replaceFile(path, bytes, 0o600);

    return {
      chat: load(directory, id).chat,
      notices: notices(id),
      onRelease(): void {
        if (statSync(path, { throwIfNoEntry: false })?.size === bytes.length) {
          rmSync(path, { force: true });
        }
      },
    };
  });
}

function findById(files: ChatFile[], wanted: string): ChatFile | undefined {
  const start = wanted.trim().toLowerCase();
  const exact = files.find(({ id }) => id === wanted);
  const matches = start === '' ? [] : files.filter(({ id }) => id.toLowerCase().startsWith(start));

  if (!exact && matches.length > 1) {
    throw new BananaError(
      'invalid_input',
      `${matches.length} chats have an id that starts with "${start}". Give more of it.`,
    );
  }

  return exact ?? matches[0];
}

async function resumeBananaCodeChat(directory: string, file: ChatFile): Promise<HeldChat> {
  const { importChat } = await import('./banana-code/import.ts');
  const { id } = file;
  const path = logPathOf(directory, id);

  const held = hold(directory, id, () => {
    // Another process may have continued it since the directory was read.
    const imported = existsSync(path) ? undefined : importChat(file, path);
    const { chat, notices } = load(directory, id);

    return {
      chat,
      notices: [...(imported?.notices ?? []), ...notices],
      onRelease: imported?.discardIfUnused,
    };
  });

  return held ?? fork(directory, id);
}

export function chatsDirectory(directories: Directories): string {
  return join(directories.config, 'chats');
}

export function savedChatPaths(directory: string): string[] {
  return chatFiles(directory).flatMap(({ path, format }) => (format === 'log' ? path : []));
}

function emptyChat(directory: string, id: string): Opened {
  return { chat: new Chat(id, new LogFile(logPathOf(directory, id), header(id))), notices: [] };
}

export function createChat(directory: string): HeldChat {
  return holdNew(directory, (id) => emptyChat(directory, id));
}

/** Opens the chat whose id starts with `wanted`, or the latest. With no match, not even for `copyChat`, opens a new one. */
export async function resumeChat(
  directory: string,
  wanted: string | LatestChat,
  copyChat?: CopyChat,
): Promise<HeldChat> {
  const files = chatFiles(directory);
  const latest =
    typeof wanted === 'string'
      ? undefined
      : (await import('./latest.ts')).latestChatIn(directory, wanted.latestIn);
  const file =
    typeof wanted === 'string' ? findById(files, wanted) : files.find(({ id }) => id === latest?.id);

  const copy = !file && typeof wanted === 'string' && (await copyChat?.(wanted));

  if (copy) {
    return holdCopy(directory, copy);
  }

  if (!file) {
    const missing =
      typeof wanted === 'string'
        ? `No saved chat matches "${wanted}"`
        : 'There is no saved chat of this folder';
    const others =
      typeof wanted !== 'string' && files.length > 0 ? ' /chats lists those of other folders.' : '';

    return { ...createChat(directory), notices: [`${missing}. Starting a new one.${others}`] };
  }

  if (file.format === 'banana-code') {
    return resumeBananaCodeChat(directory, file);
  }

  const imported = join(directory, `${file.id}.json`);
  const additions = existsSync(imported)
    ? (await import('./banana-code/import.ts')).laterAdditions(imported, file.path)
    : [];
  const held = hold(directory, file.id, () => load(directory, file.id)) ?? (await fork(directory, file.id));

  return { ...held, notices: [...held.notices, ...additions] };
}

/** A new chat, a resumed one, or the one with exactly this `id`, which is begun if there is none. */
export async function holdChat(
  directory: string,
  resume?: string | LatestChat,
  id?: string,
  copyChat?: CopyChat,
): Promise<HeldChat> {
  if (id === undefined) {
    return resume === undefined ? createChat(directory) : resumeChat(directory, resume, copyChat);
  }

  if (chatFiles(directory).some((file) => file.id === id)) {
    return resumeChat(directory, id);
  }

  if (!/^[\w-]{1,200}$/.test(id)) {
    throw new BananaError(
      'invalid_input',
      'The id of a new chat may hold only letters, digits, "_" and "-".',
    );
  }

  return hold(directory, id, () => emptyChat(directory, id)) ?? createChat(directory);
}

/** Opens or begins the chat with exactly this id, and never a copy. With `midTurn`, open calls stay open. */
export async function holdAlone(directory: string, id: string, midTurn = false): Promise<HeldChat> {
  const held = midTurn
    ? hold(directory, id, () => load(directory, id, () => []))
    : await holdExactly(directory, id);

  if (!held) {
    throw new BananaError('busy', `The chat ${id} is open elsewhere. Use "banana send" or "banana attach".`);
  }

  return held;
}

async function holdExactly(directory: string, id: string): Promise<HeldChat | undefined> {
  const file = chatFiles(directory).find((each) => each.id === id);

  if (file?.format === 'banana-code') {
    return resumeBananaCodeChat(directory, file);
  }

  return hold(directory, id, () => (file ? load(directory, id) : emptyChat(directory, id)));
}
