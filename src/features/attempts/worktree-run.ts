/** `--worktree`: an ordinary run, in a copy of the checkout. */

import { join, relative, sep } from 'node:path';
import { chatsDirectory } from '../../agent/saved-chats/chat-store.ts';
import { type Configuration, loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { forShell } from '../../platform/shell-word.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { readWork } from '../../workspace/worktrees/work.ts';
import { hasNewHistory, type Worktree } from '../../workspace/worktrees/worktree.ts';
import { clearLeftovers, markSettled } from './leftovers.ts';
import {
  applyCommand,
  claimWorktree,
  discardWorktree,
  findWorktree,
  type HeldWorktree,
  ignoredWrites,
  isolationOf,
  newWorktree,
  savePatch,
  warningsAbout,
  worktreeIds,
  worktreesDirectory,
} from './worktrees.ts';

/** Undefined when the chat had no worktree, or that is gone. */
async function worktreeOfChat(
  configuration: Configuration,
  resume: string | true,
): Promise<HeldWorktree | undefined> {
  const { directories, root, say } = configuration;
  const { listChats } = await import('../../agent/saved-chats/list.ts');
  const { latestChatIn } = await import('../../agent/saved-chats/latest.ts');
  const directory = chatsDirectory(directories);
  // Version 0.1.0 logged only the copy.
  const copies = worktreeIds(configuration)
    .flatMap((id) => findWorktree(configuration, id) ?? [])
    .filter(({ original, folder }) => join(original, folder) === root)
    .map(({ copy, folder }) => join(copy, folder));
  const chat =
    resume === true
      ? latestChatIn(directory, [root, ...copies])
      : listChats(directory).find(({ id }) => id.toLowerCase().startsWith(resume.trim().toLowerCase()));
  const [id = '..'] = chat?.workspace
    ? relative(worktreesDirectory(configuration), chat.workspace).split(sep)
    : [];
  const worktree = id === '..' ? undefined : findWorktree(configuration, id);

  if (!worktree) {
    return undefined;
  }

  const origin = join(worktree.original, worktree.folder);

  if (origin !== root) {
    throw new BananaError(
      'invalid_input',
      say("That chat's worktree is a copy of {0}. Resume it from there.", origin),
    );
  }

  const release = claimWorktree(configuration, id);

  if (!release) {
    throw new BananaError(
      'busy',
      say("Another Banana is working in that chat's worktree, {0}. Close it first.", worktree.copy),
    );
  }

  return { worktree, release };
}

/** Removes a worktree that holds no work. Returns what the user should know. */
async function leave(configuration: Configuration, worktree: Worktree): Promise<string> {
  const { say, options } = configuration;
  const { directory, original, copy, gitDirectories } = worktree;
  const work = await readWork(worktree);
  const hasCommits = await hasNewHistory(worktree);
  const ignored = await ignoredWrites(configuration, worktree, work);

  if (work.files.length + ignored.length === 0 && !hasCommits) {
    await discardWorktree(configuration, worktree);

    return say('The worktree was unchanged, and has been removed.');
  }

  const patch = savePatch(join(directory, 'changes.patch'), work);
  const fetch = `git -C ${forShell(original)} fetch ${forShell(copy)} HEAD`;

  markSettled(directory);

  return [
    say('The work is kept in {0}', copy),
    work.patch.length > 0 && say('To bring all its changes back: {0}', applyCommand(worktree, patch)),
    hasCommits && gitDirectories.length > 0 && say('To get its commits instead, as FETCH_HEAD: {0}', fetch),
    ignored.length > 0 &&
      say('Copy these yourself, as they are ignored or protected: {0}', ignored.join(', ')),
    say('To go on there: {0} --worktree --resume', options.commandName ?? 'banana'),
    say('To throw it away: rm -rf {0}', forShell(directory)),
  ]
    .filter(Boolean)
    .join('\n  ');
}

/**
 * `work` never runs in the checkout itself: when no worktree can be had, this throws. A worktree that
 * `isHandedOn` to another process is left as it is.
 */
export async function inWorktree(
  options: EngineOptions,
  tell: (text: string) => void,
  work: (options: EngineOptions) => Promise<number>,
  resume?: string | true,
  isHandedOn: () => boolean = () => false,
): Promise<number> {
  // The engine loads the settings again, and gives their warnings then.
  const configuration = await loadWithoutAsking(options, () => {});
  const { say } = configuration;
  const resumed = resume === undefined ? undefined : await worktreeOfChat(configuration, resume);

  await clearLeftovers(configuration, tell).catch(() => {});

  const { worktree, release } = resumed ?? (await newWorktree(configuration, 'chat'));
  const workspace = join(worktree.copy, worktree.folder);

  [say('Working in the worktree {0}', workspace), ...warningsAbout(configuration, worktree)].forEach(tell);

  try {
    return await work({ ...options, workspace, worktree: isolationOf(configuration, worktree) });
  } finally {
    if (!isHandedOn()) {
      tell(
        await leave(configuration, worktree).catch((error: unknown) =>
          say(
            'The worktree stays in {0}, as it could not be read or removed: {1}',
            worktree.copy,
            messageOf(error),
          ),
        ),
      );
    }

    release();
  }
}
