/** How a command is held in: not at all, by the sandbox, or by the sandbox with the workspace read-only. */
export type Confinement = 'none' | 'sandbox' | 'read-only';

/** `reason` is one line that names the cause and the cure. */
export type SandboxAvailability = { available: true } | { available: false; reason: string };
