/** Starts background chats, and keeps what is needed to bring one back. */
import { randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Prompt } from '../protocol/chat.ts';
import { BananaError, messageOf } from '../protocol/errors.ts';
import type { Host } from '../protocol/host.ts';
import { BACKGROUND_ARGUMENT, type LaunchReply, type MovedChat } from '../protocol/open-chats.ts';
import type { TaskReviewOptions } from '../protocol/review.ts';
import { startDetached } from './detached.ts';
import { type Directories, findDirectories, productVariable } from './environment.ts';
import { tryJson } from './fallback.ts';
import { readIfPresent, statusOf, writeAtomically } from './files.ts';
import { isDirectory } from './paths.ts';

/** How a background chat runs. It is saved, less any key, so that the same caps hold when the chat comes back. */
export interface Setup {
  /** `banana` unless given. */
  commandName?: string;
  /** The folder that it is started in. */
  cwd: string;
  /** As the command line's parser gives them. With none, every request waits for a person, and no time is limited. */
  flags?: object;
  /** Why the last turn stopped short, if it did. */
  problem?: string;
}

export interface Launch extends Setup {
  /** The whole id of a saved chat to go on with. Absent begins a new one. */
  chatId?: string;
  /** The first message. With `review` it is done as `banana run` does a task. */
  task?: { prompt: Prompt; review?: TaskReviewOptions };
  moved?: MovedChat;
}

/** What the process is sent. */
export type Order = Launch & { chatId: string; isNew: boolean };

/** The chat's setup, and what its process wrote to stderr. */
export function backgroundFiles({ config }: Directories, chatId: string): { setup: string; log: string } {
  const stem = join(config, 'chats', '.background', chatId);

  return { setup: `${stem}.json`, log: `${stem}.log` };
}

export function saveSetup(directories: Directories, chatId: string, setup: Setup): void {
  writeAtomically(backgroundFiles(directories, chatId).setup, JSON.stringify(setup));
}

/** Undefined for a chat that has never been in the background. */
export function readSetup(directories: Directories, chatId: string): Setup | undefined {
  const path = backgroundFiles(directories, chatId).setup;
  const text = readIfPresent(path);
  const setup = text === undefined ? undefined : tryJson<Setup>(text);

  if (text !== undefined && typeof setup?.cwd !== 'string') {
    throw new BananaError(
      'storage',
      `${path} is damaged. Delete it to go on without the chat's flags and caps.`,
    );
  }

  return setup;
}

/** For a chat that has taken another's place in its process, whose stderr is then its own. */
export function shareLog(directories: Directories, fromId: string, toId: string): void {
  const [from, to] = [backgroundFiles(directories, fromId).log, backgroundFiles(directories, toId).log];

  if (from !== to && statusOf(from)?.ino !== statusOf(to)?.ino) {
    rmSync(to, { force: true });
    linkSync(from, to);
  }
}

/** Returns the way to read what is added to a chat's log from now on. */
export function followLog(directories: Directories, chatId: string): () => string {
  const { log } = backgroundFiles(directories, chatId);
  const start = statusOf(log)?.size ?? 0;

  return () =>
    Buffer.from(readIfPresent(log) ?? '')
      .subarray(start)
      .toString();
}

/**
 * Resolves once the chat is listed among the open ones, and its first message is saved. `said` is what it has
 * printed so far, such as warnings. Rejects with the code `busy` for a chat that is open already.
 */
export async function startBackgroundChat(
  host: Host,
  launch: Launch,
): Promise<{ chatId: string; said: string }> {
  const { cwd, chatId = randomUUID() } = launch;
  const directories = findDirectories(host);
  const { log } = backgroundFiles(directories, chatId);
  const order: Order = { ...launch, chatId, isNew: launch.chatId === undefined };
  // A relative path would lead elsewhere from the chat's folder.
  const env = {
    ...host.env,
    ...(productVariable(host.env, 'CONFIG_DIR') && { BANANA_CONFIG_DIR: directories.config }),
    ...(productVariable(host.env, 'DATA_DIR') && { BANANA_DATA_DIR: directories.data }),
  };

  if (!isDirectory(cwd)) {
    throw new BananaError('not_found', `The chat's folder ${cwd} is gone. Use --resume from another one.`);
  }

  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });

  const readLog = followLog(directories, chatId);
  const reply = await startDetached<LaunchReply>(BACKGROUND_ARGUMENT, order, { env, cwd }, log).catch(
    (error: unknown) => {
      throw new BananaError(
        'start_failed',
        `The background chat did not start. ${messageOf(error)}\n${readLog()}`.trim(),
      );
    },
  );

  if ('failure' in reply) {
    throw new BananaError(reply.failure.code, reply.failure.message);
  }

  return { chatId: reply.chatId, said: readLog() };
}
