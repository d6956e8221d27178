/** How a command is held in: not at all, by the sandbox, or by the sandbox with the workspace read-only. */
export type Confinement = 'none' | 'sandbox' | 'read-only';
