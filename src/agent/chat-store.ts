/** The directory of saved chats. Nothing here ever deletes one. */

import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Directories } from '../config/environment.ts';
import { BananaError, messageOf } from '../protocol/errors.ts';
import { LOG_VERSION } from '../protocol/log.ts';
import { Chat } from './chat.ts';
import { claimChat } from './chat-claim.ts';
import { encodeEntry, LogFile } from './log-file.ts';
import { recover } from './recovery.ts';

const EXTENSION = '.jsonl';

/** A chat that this process alone may write, until `release`. */
export interface HeldChat {
  chat: Chat;
  notices: string[];
  release(): void;
}

function pathOf(directory: string, id: string): string {
  return join(directory, id + EXTENSION);
}

function header(id: string, forkedFrom?: string): string {
  return encodeEntry({ type: 'header', version: LOG_VERSION, id, forkedFrom });
}

/** Runs `open` under the chat's claim. Returns undefined when another writer has it. */
function hold(directory: string, id: string, open: () => Omit<HeldChat, 'release'>): HeldChat | undefined {
  let releaseClaim: (() => void) | undefined;

  try {
    releaseClaim = claimChat(join(directory, '.in-use'), id);

    if (!releaseClaim) {
      return undefined;
    }

    const { chat, notices } = open();

    return {
      chat,
      notices,
      release(): void {
        chat.file.close();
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

function holdNew(directory: string, open: (id: string) => Omit<HeldChat, 'release'>): HeldChat {
  const id = randomUUID();

  return hold(directory, id, () => open(id)) ?? holdNew(directory, open);
}

function readLines(path: string): string[] {
  return new TextDecoder().decode(readFileSync(path)).split('\n');
}

function load(directory: string, id: string): Omit<HeldChat, 'release'> {
  const path = pathOf(directory, id);
  const lines = readLines(path);
  const chat = new Chat(id, new LogFile(path, lines.at(-1) === '' ? '' : '\n'));

  return { chat, notices: recover(chat, lines) };
}

function fork(directory: string, id: string): HeldChat {
  return holdNew(directory, (copyId) => {
    // The last piece is empty, or a line that the other process is still writing.
    const lines = readLines(pathOf(directory, id)).slice(0, -1);
    const copied = lines.map((line) => `${line}\n`).join('');

    writeFileSync(pathOf(directory, copyId), header(copyId, id) + copied, { mode: 0o600 });

    const { chat, notices } = load(directory, copyId);

    return {
      chat,
      notices: [`Chat ${id} is open elsewhere, so this is a copy of it: ${copyId}.`, ...notices],
    };
  });
}

function savedIds(directory: string): string[] {
  return (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => name.endsWith(EXTENSION))
    .map((name) => name.slice(0, -EXTENSION.length));
}

/** `wanted` is only ever compared with the directory's own names, so it cannot name a path. */
function findChat(directory: string, wanted: string | true): string | undefined {
  const ids = savedIds(directory);

  if (wanted === true) {
    const updated = ids.map((id) => ({ id, at: statSync(pathOf(directory, id)).mtimeMs }));

    return updated.sort((first, second) => second.at - first.at)[0]?.id;
  }

  const start = wanted.trim().toLowerCase();
  const matches = start === '' ? [] : ids.filter((id) => id.startsWith(start));

  if (matches.length > 1) {
    throw new BananaError(
      'config',
      `${matches.length} chats have an id that starts with "${start}". Give more of it.`,
    );
  }

  return matches[0];
}

export function chatsDirectory(directories: Directories): string {
  return join(directories.config, 'chats');
}

export function savedChatPaths(directory: string): string[] {
  return savedIds(directory).map((id) => pathOf(directory, id));
}

export function createChat(directory: string): HeldChat {
  return holdNew(directory, (id) => ({
    chat: new Chat(id, new LogFile(pathOf(directory, id), header(id))),
    notices: [],
  }));
}

/** Opens the chat whose id starts with `wanted`, or for `true` the latest. With no match, opens a new one. */
export function resumeChat(directory: string, wanted: string | true): HeldChat {
  const id = findChat(directory, wanted);

  if (id === undefined) {
    const missing = wanted === true ? 'There is no saved chat' : `No saved chat matches "${wanted}"`;

    return { ...createChat(directory), notices: [`${missing}. Starting a new one.`] };
  }

  return hold(directory, id, () => load(directory, id)) ?? fork(directory, id);
}
