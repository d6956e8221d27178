import type { Workspace } from './workspace.ts';

/**
 * How a command is held in: not at all, by the sandbox, or by the sandbox with the workspace read-only.
 * `copy` only keeps its writes to a worktree, and leaves it the network and all that it can read.
 */
export type Confinement = 'none' | 'copy' | 'sandbox' | 'read-only';

/** `reason` is one line that names the cause and the cure. */
export type SandboxAvailability = { available: true } | { available: false; reason: string };

/** In a worktree, a command that the policy leaves free is still kept to the copy, unless a person let it out. */
export async function confinementOf(
  workspace: Workspace,
  granted: Confinement = 'none',
  isLetOut = false,
): Promise<Confinement> {
  const isKept = granted === 'none' && workspace.worktree && !isLetOut;

  return isKept && (await workspace.sandboxAvailability()).available ? 'copy' : granted;
}
