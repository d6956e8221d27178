/** Deletes a saved chat, with all that it left in the config and data directories. */

import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { logPathOf } from '../../../agent/log/files.ts';
import { readEntries, type TimedEntry } from '../../../agent/log/log-file.ts';
import { deleteChat } from '../../../agent/saved-chats/by-id.ts';
import { chatsDirectory } from '../../../agent/saved-chats/chat-store.ts';
import { forgetChats } from '../../../engine/checkpoints.ts';
import type { Configuration } from '../../../engine/configuration/configuration.ts';
import { productVariable } from '../../../platform/environment.ts';
import { loadLeftovers } from '../../attempts/index.ts';
import { childrenFolderOf, childrenOf } from './children.ts';
import { attemptReportsIn, withoutInherited } from './contents.ts';
import { removeFromHistory, removeFromTraces } from './shared-files.ts';

async function patchFoldersOf(
  configuration: Configuration,
  entries: readonly TimedEntry[],
): Promise<string[]> {
  const directory = (await loadLeftovers()).patchesDirectory(configuration);
  const reports = attemptReportsIn(entries);

  return (existsSync(directory) ? readdirSync(directory) : [])
    .map((name) => join(directory, name))
    .filter((folder) => reports.some((report) => report.includes(folder)));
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
