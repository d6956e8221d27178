/**
 * How a command is held in: not at all, by the sandbox, or by the sandbox with the workspace read-only.
 * `copy` only keeps its writes to a worktree, and leaves it the network and all that it can read.
 */
export type Confinement = 'none' | 'copy' | 'sandbox' | 'read-only';

/** `reason` is one line that names the cause and the cure. */
export type SandboxAvailability = { available: true } | { available: false; reason: string };
