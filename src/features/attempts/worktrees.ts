/** Where worktrees are kept, who holds them, and what they leave behind. */

import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { claimChat } from '../../agent/log/chat-claim.ts';
import { HOOK_EVENTS } from '../../config/hook-settings.ts';
import { openStore } from '../../engine/checkpoints.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { commandEnvironment } from '../../engine/configuration/keys.ts';
import { openWorkspace } from '../../engine/configuration/workspace.ts';
import { isWithin } from '../../platform/paths.ts';
import { forShell } from '../../platform/shell-word.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Isolation } from '../../workspace/bounds/isolation.ts';
import { hasContent, statusAt } from '../../workspace/checkpoints/entries.ts';
import { readable } from '../../workspace/checkpoints/names.ts';
import { listTree } from '../../workspace/checkpoints/objects.ts';
import { readHistory } from '../../workspace/checkpoints/restoring.ts';
import type { Work } from '../../workspace/worktrees/work.ts';
import {
  createWorktree,
  readWorktree,
  removeWorktree,
  type Site,
  type Worktree,
} from '../../workspace/worktrees/worktree.ts';

/** No other process removes a worktree between these two. */
export interface HeldWorktree {
  worktree: Worktree;
  release(): void;
}

function siteOf(configuration: Configuration): Site {
  const { directories, options } = configuration;
  const { protectedPaths } = openWorkspace(configuration, '');

  return {
    env: commandEnvironment(configuration),
    home: options.host.home,
    ownDirectories: [directories.config, directories.data],
    claim: claimChat,
    isProtected: protectedPaths.covers,
  };
}

export function worktreesDirectory({ directories }: Configuration): string {
  const path = join(directories.data, 'worktrees');

  mkdirSync(path, { recursive: true, mode: 0o700 });

  return realpathSync(path);
}

export function worktreeIds(configuration: Configuration): string[] {
  return readdirSync(worktreesDirectory(configuration)).filter((name) => !name.startsWith('.'));
}

/** Undefined while another process holds it. */
export function claimWorktree(configuration: Configuration, id: string): (() => void) | undefined {
  return claimChat(join(worktreesDirectory(configuration), '.in-use'), id);
}

export function findWorktree(configuration: Configuration, id: string): Worktree | undefined {
  return readWorktree(join(worktreesDirectory(configuration), id), siteOf(configuration));
}

export function isolationOf({ options }: Configuration, worktree: Worktree): Isolation {
  const { purpose, original, copy, folder, gitDirectories, overlays } = worktree;

  return { purpose, original, copy, folder, gitDirectories, overlays, outer: options.worktree };
}

/** A user works in a chat's copy by hand, and an attempt's hooks run outside the sandbox. */
async function mayMount(configuration: Configuration, purpose: Worktree['purpose']): Promise<boolean> {
  const hasHooks = HOOK_EVENTS.some((event) => configuration.hooksFor(event).length > 0);

  return purpose === 'attempt'
    ? !hasHooks && (await openWorkspace(configuration, '').sandboxAvailability()).available
    : purpose === 'proof';
}

/** Throws, leaving nothing behind, when it cannot be made. */
export async function newWorktree(
  configuration: Configuration,
  purpose: Worktree['purpose'],
  signal?: AbortSignal,
): Promise<HeldWorktree> {
  const { root, say } = configuration;
  const id = crypto.randomUUID().slice(0, 8);
  let directory: string | undefined;
  let release = (): void => {};

  try {
    release = claimWorktree(configuration, id) ?? release;
    mkdirSync(join(worktreesDirectory(configuration), id));
    directory = join(worktreesDirectory(configuration), id);

    const order = { root, directory, purpose, mayMount: await mayMount(configuration, purpose) };

    return {
      worktree: await createWorktree(order, siteOf(configuration), signal),
      release,
    };
  } catch (error) {
    await (directory && removeWorktree(directory).catch(() => {}));
    release();

    throw new BananaError(
      'storage',
      say(
        'Cannot make a worktree of {0}, so nothing was run: {1}.',
        root,
        messageOf(error).replace(/\.$/, ''),
      ),
    );
  }
}

/** Where the copy differs from the checkout in a way that may change what a check says. */
export function warningsAbout({ say }: Configuration, { leftOut, original, env }: Worktree): string[] {
  const shared = env.VIRTUAL_ENV && !isWithin(original, env.VIRTUAL_ENV) ? env.VIRTUAL_ENV : undefined;

  return [
    ...(leftOut.length > 0
      ? [say('Not copied, being ignored by git and too large: {0}.', leftOut.map(readable).join(', '))]
      : []),
    ...(shared
      ? [
          say(
            'The Python environment {0} lies outside the project, so it is not copied. An install changes it, and an editable install in it runs your own files.',
            shared,
          ),
        ]
      : []),
  ];
}

/** Removes it with the checkpoints that were taken in it. */
export async function discardWorktree(configuration: Configuration, worktree: Worktree): Promise<void> {
  rmSync((await openStore(configuration.at(worktree))).path(), { recursive: true, force: true });
  await removeWorktree(worktree.directory);
}

/** What was written there that no patch holds: protected files, and ignored ones that a file tool wrote. */
export async function ignoredWrites(
  configuration: Configuration,
  worktree: Worktree,
  work: Work,
): Promise<string[]> {
  const store = await openStore(configuration.at(worktree));
  const { turns } = existsSync(store.path()) ? await readHistory(store) : { turns: [] };
  const names = turns.flatMap(({ undone, changes }) =>
    changes
      .filter(({ name, after }) => !undone && hasContent(after) && statusAt(store.root, name))
      .map(({ name }) => name),
  );
  const fromTop = [...new Set(names)].map((name) => join(worktree.folder, readable(name)));
  const inPatch = new Set([...(await listTree(worktree.store, work.tree)).keys()].map(readable));

  const withheld = work.withheld.flatMap(({ path, change }) => (change === 'deleted' ? [] : path));

  return [...fromTop.filter((path) => !inPatch.has(path)), ...withheld];
}

export function savePatch(path: string, { patch }: Work): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, patch, { mode: 0o600 });

  return path;
}

/** Below the top of a repository that is not its own, git would pass over every file of the patch. */
export function applyCommand({ original, gitDirectories }: Worktree, patch: string): string {
  const apart = gitDirectories.length > 0 ? '' : ' --git-dir=/dev/null';

  return `git -C ${forShell(original)}${apart} apply ${forShell(patch)}`;
}
