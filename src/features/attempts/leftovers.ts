/** Clears away what earlier runs left, without deleting work that is nowhere else. */

import { rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { isDirectory, pathsIn } from '../../platform/paths.ts';
import { copyOverlays } from '../../workspace/sandbox/borrowing.ts';
import { planMerge, readWork } from '../../workspace/worktrees/work.ts';
import { hasNewHistory, removeWorktree, type Worktree } from '../../workspace/worktrees/worktree.ts';
import {
  applyCommand,
  claimWorktree,
  discardWorktree,
  findWorktree,
  ignoredWrites,
  savePatch,
  worktreeIds,
  worktreesDirectory,
} from './worktrees.ts';

const KEPT_MS = 7 * 24 * 60 * 60_000;

/** In a folder of patches: one of them was applied. In a worktree: the user was told where it is. */
const SETTLED = '.settled';

export function patchesDirectory({ directories }: Configuration): string {
  return join(directories.data, 'attempts');
}

export function markSettled(directory: string): void {
  writeFileSync(join(directory, SETTLED), '');
}

/** For a worktree that is left to the user, who may run anything in it. */
export async function keepWorktree(worktree: Worktree): Promise<void> {
  await copyOverlays(worktree, worktree.env);
  markSettled(worktree.directory);
}

/** Undefined for what was never settled. */
function ageOf(directory: string): number | undefined {
  const status = statSync(join(directory, SETTLED), { throwIfNoEntry: false });

  return status && Date.now() - status.mtimeMs;
}

async function clearWorktree(
  configuration: Configuration,
  worktree: Worktree,
  tell: (text: string) => void,
): Promise<void> {
  const { say } = configuration;
  const { directory, purpose, copy } = worktree;
  const age = ageOf(directory);

  // The user may be working in it by hand.
  if (age !== undefined && age < KEPT_MS) {
    return;
  }

  const work = await readWork(worktree);
  const { steps, conflicts } = await planMerge(worktree, work);
  const isMerged = steps.length + conflicts.length === 0;
  const fitsPatch =
    !(await hasNewHistory(worktree)) && (await ignoredWrites(configuration, worktree, work)).length === 0;

  if (!fitsPatch || (purpose === 'chat' && !isMerged)) {
    await keepWorktree(worktree);

    return tell(
      say('An earlier run left work in {0}. Delete {1} when you no longer need it.', copy, directory),
    );
  }

  if (!isMerged) {
    const patch = savePatch(
      join(patchesDirectory(configuration), `cut-short-${basename(directory)}.patch`),
      work,
    );

    tell(
      say('An earlier attempt was cut short. To apply what it had done: {0}', applyCommand(worktree, patch)),
    );
  }

  await discardWorktree(configuration, worktree);
}

/** Removes the copies that hold no work, as a proof's that a crash left. */
export async function clearUnfinished(configuration: Configuration): Promise<void> {
  for (const id of worktreeIds(configuration)) {
    const release = claimWorktree(configuration, id);

    if (release && !findWorktree(configuration, id)) {
      await removeWorktree(join(worktreesDirectory(configuration), id)).catch(() => {});
    }

    release?.();
  }
}

/** What cannot be read or removed stays, for a later run. */
export async function clearLeftovers(
  configuration: Configuration,
  tell: (text: string) => void,
): Promise<void> {
  const patches = patchesDirectory(configuration);

  for (const folder of pathsIn(patches).filter(isDirectory)) {
    if ((ageOf(folder) ?? 0) > KEPT_MS) {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  async function clear(id: string): Promise<void> {
    const worktree = findWorktree(configuration, id);

    await (worktree
      ? clearWorktree(configuration, worktree, tell)
      : removeWorktree(join(worktreesDirectory(configuration), id)));
  }

  for (const id of worktreeIds(configuration)) {
    const release = claimWorktree(configuration, id);

    await (release &&
      clear(id)
        .catch(() => {})
        .finally(release));
  }
}
