/** What `--resume` does about a chat that is running. */
import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { EngineOptions } from '../engine/configuration/options.ts';
import { plainText } from '../frontends/plain-text.ts';
import { findChatId } from '../link/background.ts';
import { findDirectories } from '../platform/environment.ts';
import { tryOr } from '../platform/fallback.ts';
import { listOpenChats } from '../platform/open-chats.ts';
import { BananaError } from '../protocol/errors.ts';

/** The whole id of the chat that `--resume` means. Undefined when it is bare, and the folder has none. */
export async function chatToResume(
  { host, workspace = '.' }: EngineOptions,
  resume: string | true,
): Promise<string | undefined> {
  if (resume !== true) {
    return findChatId(host, resume);
  }

  const { latestChatIn } = await import('../agent/saved-chats/latest.ts');
  const folder = resolve(host.cwd, workspace);

  return latestChatIn(join(findDirectories(host).config, 'chats'), [
    tryOr(() => realpathSync(folder), folder),
  ])?.id;
}

/** Resolves to the chat's id if it is running and the user would rather attach than have a copy. */
export async function offerToAttach(
  options: EngineOptions,
  resume: string | true,
): Promise<string | undefined> {
  const running = listOpenChats(findDirectories(options.host)).filter(({ socket }) => socket);
  // An id that fits no chat, or several, is the engine's to report.
  const chatId = running.length > 0 && (await chatToResume(options, resume).catch(() => undefined));
  const chat = running.find(({ id }) => id === chatId);

  if (!chat) {
    return undefined;
  }

  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: process.stdin, output: process.stdout });
  const where = chat.kind === 'background' ? 'in the background' : 'in another terminal';
  const question = `"${plainText(chat.title)}" is running ${where}.\nAttach to it? With n, you get a copy. [Y/n] `;
  const answer = await new Promise<string | undefined>((settle) => {
    lines.on('close', () => settle(undefined)).question(question, settle);
  });

  lines.close();

  if (answer === undefined) {
    throw new BananaError('stopped', 'Nothing was opened.');
  }

  return /^\s*n/i.test(answer) ? undefined : chat.id;
}
