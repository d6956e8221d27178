/** Gives an attempt a real copy of the dependencies that it borrows, once it works on them. */
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import { copyOverlays, hasChangedPackages } from '../../workspace/sandbox/borrowing.ts';

/** A folder with a mount on it cannot be removed or renamed. */
const REMOVES_FOLDER = /\b(rm|mv|rimraf)\b.*node_modules|\bgit\b.* clean\b/;

export async function beforeCall({ workspace }: Turn, { prepared }: WatchedCall): Promise<void> {
  const removes = prepared.effects.some(
    (effect) => effect.kind === 'command' && REMOVES_FOLDER.test(effect.command),
  );

  if (workspace.worktree && removes) {
    await copyOverlays(workspace.worktree, workspace.env);
  }
}

/** File tools and language servers must see what was installed. A job may still be installing. */
export async function afterCall({ workspace }: Turn): Promise<void> {
  const { worktree, env } = workspace;

  if (worktree && hasChangedPackages(worktree) && !(await workspace.processes()).hasBackgroundWork()) {
    await copyOverlays(worktree, env);
  }
}
