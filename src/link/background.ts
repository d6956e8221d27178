/** Reaches a chat by its id, in whichever process it is open, and brings back one that is not. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readSetup, type Setup, startBackgroundChat } from '../platform/background-chats.ts';
import { findDirectories } from '../platform/environment.ts';
import { listOpenChats } from '../platform/open-chats.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
import type { Host } from '../protocol/host.ts';
import type { OpenChat } from '../protocol/open-chats.ts';
import { type Attachment, attachTo } from './attach.ts';

/** For a chat that another process is just opening or closing. */
const PATIENCE_MS = 15_000;
const RETRY_MS = 100;

export interface Revival {
  /** Take the place of the saved flags of the same names. */
  flags?: object;
  /** Hears what the chat printed as it came back. */
  onRevived?(said: string): void;
}

function savedChatsOf(host: Host): string {
  return join(findDirectories(host).config, 'chats');
}

/** The whole id of the open or saved chat whose id starts with `wanted`. */
export async function findChatId(host: Host, wanted: string): Promise<string> {
  const start = wanted.trim().toLowerCase();
  const open = listOpenChats(findDirectories(host)).map(({ id }) => id);

  if (open.includes(wanted)) {
    return wanted;
  }

  const saved = (await import('../agent/log/files.ts')).chatFiles(savedChatsOf(host)).map(({ id }) => id);
  const matches = [...new Set([...open, ...saved])].filter(
    (id) => start && id.toLowerCase().startsWith(start),
  );
  const [id, another] = saved.includes(wanted) ? [wanted] : matches;

  if (id === undefined) {
    throw new BananaError(
      'not_found',
      `No chat has an id that starts with "${wanted}". "banana ps" lists the open ones.`,
    );
  }

  if (another) {
    throw new BananaError(
      'invalid_input',
      `${matches.length} chats have an id that starts with "${start}". Give more of it.`,
    );
  }

  return id;
}

export function findOpenChat(host: Host, chatId: string): OpenChat | undefined {
  return listOpenChats(findDirectories(host)).find(({ id }) => id === chatId);
}

/** A chat that has never been in the background goes there in its own folder, with no flags. */
async function firstSetup(host: Host, chatId: string): Promise<Setup> {
  const { listChats } = await import('../agent/saved-chats/list.ts');
  const { workspace = host.cwd, origin } =
    listChats(savedChatsOf(host)).find(({ id }) => id === chatId) ?? {};

  return origin && origin !== workspace ? { cwd: origin, flags: { worktree: true } } : { cwd: workspace };
}

async function revive(host: Host, chatId: string, { flags, onRevived }: Revival): Promise<void> {
  const setup = readSetup(findDirectories(host), chatId) ?? (await firstSetup(host, chatId));
  const { said } = await startBackgroundChat(host, { ...setup, chatId, flags: { ...setup.flags, ...flags } });

  onRevived?.(said);
}

/** `chatId` is a whole id. */
export async function reachChat(
  host: Host,
  chatId: string,
  revival: Revival = {},
): Promise<Attachment & { chat: OpenChat }> {
  const deadline = Date.now() + PATIENCE_MS;

  for (;;) {
    const chat = findOpenChat(host, chatId);

    try {
      if (chat) {
        return { ...(await attachTo(chat)), chat };
      }

      await revive(host, chatId, revival);
    } catch (error) {
      if (failureOf(error).code !== (chat ? 'closed' : 'busy') || Date.now() > deadline) {
        throw error;
      }

      await sleep(RETRY_MS);
    }
  }
}
