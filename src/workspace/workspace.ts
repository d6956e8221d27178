import type { Environment } from '../protocol/host.ts';

export interface WorkspaceOptions {
  /** An existing directory, absolute and with symlinks resolved. */
  root: string;
  home: string;
  /** What commands inherit. */
  env: Environment;
  /** Where output too long for the model is kept. Made on first use. */
  scratchDirectory: string;
}

/** A directory to work in, and the owner of every process started there. */
export interface Workspace extends Readonly<WorkspaceOptions> {
  /** Ends every command and terminal. */
  close(): Promise<void>;
}

export function createWorkspace(options: WorkspaceOptions): Workspace {
  return { ...options, close: async (): Promise<void> => {} };
}
