/** The list of open chats. Each process keeps a file for each of its own, so there is no daemon to ask. */
import { chmodSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import type { OpenChat } from '../protocol/open-chats.ts';
import { removeAddress } from './detached.ts';
import type { Directories } from './environment.ts';
import { tryOr } from './fallback.ts';
import { writeAtomically } from './files.ts';
import { isRunning } from './liveness.ts';
import { namesIn } from './paths.ts';

/** It lies in the config directory, which tools and sandboxed commands cannot reach. */
function directoryOf({ config }: Directories): string {
  return join(config, 'chats', '.open');
}

function pathOf(directories: Directories, { id, pid }: Pick<OpenChat, 'id' | 'pid'>): string {
  return join(directoryOf(directories), `${id}.${pid}.json`);
}

/** Returns the folder of the entries and the sockets, which only its owner can enter. */
export function prepareOpenChats(directories: Directories): string {
  const directory = directoryOf(directories);

  mkdirSync(directory, { recursive: true, mode: 0o700 });
  chmodSync(directory, 0o700);

  return directory;
}

export function writeOpenChat(directories: Directories, chat: OpenChat): void {
  writeAtomically(pathOf(directories, chat), JSON.stringify(chat), { flush: false });
}

export function removeOpenChat(directories: Directories, chat: Pick<OpenChat, 'id' | 'pid'>): void {
  rmSync(pathOf(directories, chat), { force: true });
}

/** Where a process has no known birth, the machine's start tells at least that its id has been given out anew. */
function isAlive({ pid, birth, openedAt }: OpenChat): boolean {
  return isRunning(pid, birth) && (birth !== '' || Date.parse(openedAt) > Date.now() - uptime() * 1000);
}

/** Oldest first. What a killed process left behind is removed on the way. */
export function listOpenChats(directories: Directories): OpenChat[] {
  const directory = directoryOf(directories);
  const chats: OpenChat[] = [];

  for (const name of namesIn(directory).filter((each) => each.endsWith('.json'))) {
    const path = join(directory, name);
    const chat = tryOr((): OpenChat | undefined => JSON.parse(readFileSync(path, 'utf8')), undefined);

    if (!chat?.pid) {
      continue;
    }

    if (isAlive(chat)) {
      chats.push(chat);
    } else {
      tryOr(() => rmSync(path, { force: true }), undefined);
      tryOr(() => chat.socket && removeAddress(chat.socket.address), undefined);
    }
  }

  return chats.sort((first, second) => first.openedAt.localeCompare(second.openedAt));
}
