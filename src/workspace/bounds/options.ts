import type { HostShell } from '../../protocol/client/options.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Isolation } from './isolation.ts';
import type { ProtectedPaths } from './protected-paths.ts';

export interface WorkspaceOptions {
  /** An existing directory, absolute and with symlinks resolved. */
  root: string;
  home: string;
  /** What commands inherit. */
  env: Environment;
  /** Where output too long for the model is kept, beside that of other chats and nothing else. Made on first use. */
  scratchDirectory: string;
  protectedPaths: ProtectedPaths;
  /** Set when `root` lies in a worktree. */
  worktree?: Isolation;
  /** Runs the model's commands in our place. */
  hostShell?: HostShell;
  /** Closing ends no command or terminal, and they outlive this process. */
  leaveRunning?: boolean;
  sandbox: {
    /** The user's additions to what confined commands may reach and write. */
    allowedHosts: readonly string[];
    writablePaths: readonly string[];
    /** Ours, and hidden from confined commands. */
    ownDirectories: readonly string[];
  };
}
