/** Deletes a saved chat, with the logs of its sub-agents and attempts and all else that it left behind. */

import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type ChatFile, chatFiles, logPathOf } from '../../../agent/log/files.ts';
import { startsTurn } from '../../../agent/log/history.ts';
import { readEntries, type TimedEntry } from '../../../agent/log/log-file.ts';
import { deleteChat } from '../../../agent/saved-chats/by-id.ts';
import { chatsDirectory } from '../../../agent/saved-chats/chat-store.ts';
import { forgetChats } from '../../../engine/checkpoints.ts';
import type { Configuration } from '../../../engine/configuration/configuration.ts';
import { backgroundFiles } from '../../../platform/background-chats.ts';
import { productVariable } from '../../../platform/environment.ts';
import { pathsIn } from '../../../platform/paths.ts';
import { argumentsOf, callsOf, type Message, typedTextOf } from '../../../protocol/messages.ts';
import { loadLeftovers } from '../../attempts/index.ts';
import { attemptReportsIn, promptsIn, requestsIn, withoutInherited } from './contents.ts';
import { removeFromHistory, removeFromTraces } from './shared-files.ts';

/** How long after a log's last entry a child may still have begun, while its copy of the checkout was made. */
const LONGEST_START_MS = 10 * 60_000;

/** Whether a child with this prompt, begun at this time, is one that the chat started. */
type Claim = (prompt: string, began: number) => boolean;

/** A sub-agent's prompt starts with its task, and an attempt's ends with the user's. */
function gives(message: Message, prompt: string): boolean {
  if (message.role !== 'assistant') {
    return startsTurn(message) && prompt.endsWith(typedTextOf(message));
  }

  return callsOf(message).some(
    (call) => call.name === 'delegate_task' && prompt.startsWith(String(argumentsOf(call)?.task)),
  );
}

function claimsOf(entries: readonly TimedEntry[]): Claim[] {
  const said = entries.flatMap((entry) =>
    entry.type === 'message' && (entry.message.role === 'assistant' || startsTurn(entry.message))
      ? { message: entry.message, at: Date.parse(entry.at) }
      : [],
  );
  const end = Date.parse(entries.at(-1)?.at ?? '') + LONGEST_START_MS;

  return said.map(
    ({ message, at }, index): Claim =>
      (prompt, began) =>
        at <= began && began <= (said[index + 1]?.at ?? end) && gives(message, prompt),
  );
}

/**
 * Version 0.1.0 kept all children in one folder, and logged no parent. But each request of a child is in its
 * parent's log too. One that finished none is known by its prompt and the time at which it began.
 */
function unfiledChildren(folder: string, parent: readonly TimedEntry[]): ChatFile[] {
  const paid = new Set(requestsIn(parent));
  const claims = claimsOf(parent);
  const billed: ChatFile[] = [];
  const unbilled: { file: ChatFile; prompt: string; began: number }[] = [];

  for (const file of chatFiles(folder)) {
    const entries = readEntries(file.path);
    const requests = requestsIn(entries);

    if (requests.some((request) => paid.has(request))) {
      billed.push(file);
      claims.push(...claimsOf(entries));
    } else if (requests.length === 0) {
      const began = Date.parse(entries[0]?.at ?? '');

      unbilled.push({ file, prompt: promptsIn(entries)[0] ?? '', began });
    }
  }

  const claimed = unbilled.filter(({ prompt, began }) => claims.some((claim) => claim(prompt, began)));

  return [...billed, ...claimed.map(({ file }) => file)];
}

function childrenFolderOf(chatsDirectory: string, chatId: string): string {
  return join(chatsDirectory, 'children', chatId);
}

function childrenOf(chatsDirectory: string, chatId: string, entries: readonly TimedEntry[]): ChatFile[] {
  return [
    ...chatFiles(childrenFolderOf(chatsDirectory, chatId)),
    ...unfiledChildren(join(chatsDirectory, 'children'), entries),
  ];
}

async function patchFoldersOf(
  configuration: Configuration,
  entries: readonly TimedEntry[],
): Promise<string[]> {
  const directory = (await loadLeftovers()).patchesDirectory(configuration);
  const reports = attemptReportsIn(entries);

  return pathsIn(directory).filter((folder) => reports.some((report) => report.includes(folder)));
}

/** The logs go last: they say where the rest is, so a deletion that fails can be tried again. */
async function removeBelongings(configuration: Configuration, id: string): Promise<void> {
  const { directories, options, preferences } = configuration;
  const directory = chatsDirectory(directories);
  const log = logPathOf(directory, id);
  const own = existsSync(log) ? withoutInherited(readEntries(log)) : [];
  const children = childrenOf(directory, id, own);
  const ids = [id, ...children.map((child) => child.id)];
  const traces = productVariable(options.host.env, 'LLM_TRACE_PATH');

  await forgetChats(configuration, ids);
  await removeFromHistory(preferences.historyPath, { ids, entries: own });

  if (traces) {
    const entries = [...own, ...children.flatMap(({ path }) => readEntries(path))];

    await removeFromTraces(resolve(options.host.cwd, traces), { ids, entries });
  }

  for (const path of [
    ...ids.map((each) => join(directories.data, 'output', each)),
    ...(await patchFoldersOf(configuration, own)),
    ...children.map((child) => child.path),
    childrenFolderOf(directory, id),
    ...Object.values(backgroundFiles(directories, id)),
  ]) {
    rmSync(path, { recursive: true, force: true });
  }
}

/** Returns what the user should know. */
export async function deleteWholeChat(configuration: Configuration, id: string): Promise<string[]> {
  const { directories, say } = configuration;
  const kept = await deleteChat(chatsDirectory(directories), id, () => removeBelongings(configuration, id));

  return kept ? [say("Banana Code's own file of this chat stays. To erase it too, delete {0}.", kept)] : [];
}
